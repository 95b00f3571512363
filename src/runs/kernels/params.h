/* What the host passes to the kernels for runs. */
#ifndef CPRIM_RUNS_KERNELS_PARAMS_H
#define CPRIM_RUNS_KERNELS_PARAMS_H

#include "simt/tiles.h"

struct runs_params {
    struct tiles tiles;
    const void *keys, *values;
    i64 count;
    void *starts;  /* each run's first key, or its offset */
    void *results; /* its aggregate or its length */
    i64 max_runs;
    i64 *run_count;
};

#endif
