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

void run_info();
void run_topk(const struct topk_options *options);

#endif
