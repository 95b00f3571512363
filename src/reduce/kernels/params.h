/* What the host passes to the kernels that reduce. */
#ifndef CPRIM_REDUCE_KERNELS_PARAMS_H
#define CPRIM_REDUCE_KERNELS_PARAMS_H

#include "simt/tiles.h"

#define MAX_WARP_STEPS (1 << 30) /* items and segments: a warp counts in 32 bits, with room to round up */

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
    i64 block_items;   /* how many a block takes of a stretch that several share */
    i64 lone_items;    /* the longest of few segments that one block takes alone */
    i64 guessed_items; /* fetched while the block of a chunk looks for a long segment; 0 if it takes one for granted */
    void *out, *indices;
    bool wide_indices, is_last_launch;
    struct any_item identity; /* as a result */
};

#endif
