/* The subcommands. Each returns only on success. */
#ifndef CPRIM_CLI_COMMANDS_H
#define CPRIM_CLI_COMMANDS_H

#include <stdint.h>

struct topk_options {
    const char *input, *values, *indices; /* the outputs may be null */
    int64_t k;
    bool smallest, bfloat16;
    enum { BEST_DEVICE, ONLY_CPU, ONLY_GPU } device;
};

enum { MAX_NAMED_ALGORITHMS = 32 };

struct tune_options {
    const char *names[MAX_NAMED_ALGORITHMS + 1]; /* it ends with null; none means all */
    const char *headers;
    double seconds; /* 0: the default */
    bool only_checks;
};

void run_info();
void run_tune(const struct tune_options *options);
void run_topk(const struct topk_options *options);

#endif
