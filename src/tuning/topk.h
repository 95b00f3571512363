/* Top-k's GPU policies. The first row that a problem fits, and whose shared memory the GPU has, runs it on the filter
 * kernel. What no row takes goes to the radix kernel. */
#ifndef CPRIM_TUNING_TOPK_H
#define CPRIM_TUNING_TOPK_H

#include "simt/base.h"

#define UNLIMITED 0x7fffffffffffffff

/* One compiled form of the filter kernel. Counts of ranks are for 8-byte ranks, and halve for 64-bit items. */
struct filter_shape {
    u32 team;       /* threads on one slice: 32, or the whole block */
    u32 threads;    /* in a block */
    u32 min_blocks; /* resident on a multiprocessor, which caps the registers */
    u32 loads;      /* 16-byte vectors per thread and tile; a power of two */
    u32 groups;     /* maxima per thread, for the first bound; a power of two */
    u32 max_k;
    u32 capacity;  /* candidates */
    u32 edge;      /* so many ranks are ordered by comparing each with all */
    bool dense;    /* many items pass the bound: store them from registers, rather than fetch each again */
    bool prefetch; /* of the second tile and of a later row, where selecting takes as long as reading */
};

struct filter_policy {
    i64 max_rows, max_row_bytes;
    const struct filter_shape *shape;
    u32 cluster; /* the most blocks on one slice; 1 for a kernel without clusters */
    u32 slices;  /* rows are cut into parts, for a second launch to merge, until there are about so many; or 0 */
};

struct radix_policy {
    u32 threads, min_blocks, loads;
    u32 blocks_per_multiprocessor; /* rows are cut into parts until there are so many */
    u32 min_part_items;
    u32 order_threads, order_run; /* a block of order.c sorts a run in shared memory */
};

struct topk_tuning {
    const struct filter_policy *filters; /* ends with a row that has no shape */
    u32 min_part_bytes;
    struct radix_policy radix;
};

/* clang-format off */

/*                                                     team threads blocks loads groups  max k capacity edge */
static const struct filter_shape warp_tiny       = {   32,    128,    12,    2,     1,    16,      96,  32, false, false};
static const struct filter_shape warp_short      = {   32,    128,     8,    8,     4,    64,     256,  64, false, false};
static const struct filter_shape block_small_k   = {  256,    256,     4,    8,     1,   128,    2048, 128, false, false};
static const struct filter_shape block_large_k   = {  512,    512,     2,    8,     8,  2048,    8192, 128, false, false};
static const struct filter_shape block_largest_k = { 1024,   1024,     1,    8,     8,  4096,   16384, 128, false, false};
static const struct filter_shape block_frugal    = {  512,    512,     1,    8,     8,  2048,    4096, 128, false, false};

static const struct filter_policy topk_filters_sm90[] = {
    /* max rows  max row bytes  shape              cluster  slices */
    { UNLIMITED,          1024, &warp_tiny,              1,      0},
    { UNLIMITED,          4096, &warp_short,             1,      0},
    {        32,       4 << 20, &block_small_k,         16,      0},
    {        32,       4 << 20, &block_large_k,         16,      0},
    { UNLIMITED,     UNLIMITED, &block_small_k,          1,    528},
    { UNLIMITED,     UNLIMITED, &block_large_k,          1,    264},
    { UNLIMITED,     UNLIMITED, &block_largest_k,        1,    132},
    {0},
};

static const struct filter_policy topk_filters_portable[] = {
    /* max rows  max row bytes  shape              cluster  slices */
    { UNLIMITED,          1024, &warp_tiny,              1,      0},
    { UNLIMITED,          4096, &warp_short,             1,      0},
    { UNLIMITED,     UNLIMITED, &block_small_k,          1,    400},
    { UNLIMITED,     UNLIMITED, &block_large_k,          1,    200},
    { UNLIMITED,     UNLIMITED, &block_frugal,           1,    200},
    {0},
};

static const struct topk_tuning topk_sm90     = {topk_filters_sm90,     128 << 10, {512, 3, 8, 3, 16384, 1024, 2048}};
static const struct topk_tuning topk_portable = {topk_filters_portable, 128 << 10, {512, 2, 8, 2, 16384, 1024, 2048}};

/* clang-format on */

static inline const struct topk_tuning *topk_tuning_for(int architecture) {
    return architecture == 90 ? &topk_sm90 : &topk_portable;
}

#endif
