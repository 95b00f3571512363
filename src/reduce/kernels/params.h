/* What the host passes to the kernels that reduce. */
#ifndef CPRIM_REDUCE_KERNELS_PARAMS_H
#define CPRIM_REDUCE_KERNELS_PARAMS_H

#include "simt/tiles.h"

#define MAX_WARP_STEPS (1 << 30) /* items and segments: a warp counts in 32 bits, with room to round up */

/* The values of LAYOUT in whole.c. */
#define BLOCK_PER_SEGMENT 0
#define ONE_LAUNCH 1 /* of a block or a cluster */
#define TWO_LAUNCHES 2

/* The items from `start` up to `end`. */
struct stretch {
    i64 start, end;
};

struct reduce_params {
    struct tiles tiles;
    const void *in;
    i64 count;
    struct int_array offsets;
    i64 segments;
    i64 block_items; /* without offsets: how many each block takes */
    void *out, *indices;
    bool wide_indices;
    struct any_item identity; /* as a result */
};

#endif
