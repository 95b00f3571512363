/* Tuning and checking whole algorithms on the first GPU. docs/tuning.md is the manual. */
#ifndef CPRIM_TUNE_TUNE_H
#define CPRIM_TUNE_TUNE_H

#include "algorithm.h"

struct tuning_job {
    const struct algorithm *const *algorithms; /* it ends with null */
    const char *headers;
    double seconds;  /* for all of them; 0 for the default */
    double patience; /* seconds, for a candidate on one workload */
};

/* Both return the command's exit status. This process must not have started CUDA. */
int tune_algorithms(const struct tuning_job *job);
int check_algorithms(const struct tuning_job *job);

#endif
