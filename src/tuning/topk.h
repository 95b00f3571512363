/* Top-k's GPU policies. A problem goes to the count kernel if a row of its table suits it; else to the first row of the
 * filter table that suits it and that the GPU can run; else to the radix kernel. On sm_90, at one type and k, batches
 * of up to 1024 rows of up to 2^20 items must meet no more than a dozen kernels. */
#ifndef CPRIM_TUNING_TOPK_H
#define CPRIM_TUNING_TOPK_H

#include "tuning/form.h"

struct count_policy {
    i64 max_cols, max_rows, min_k;
    u32 threads; /* at least max_cols */
    u32 min_blocks;
};

enum filter_trait {
    FILTER_ONE_TILE = 1, /* takes only slices that fit one tile of each member, and so needs no loop */
    FILTER_DENSE = 2,    /* many items pass the bound: store them from registers, rather than fetch each again */
    FILTER_PREFETCH = 4, /* of the second tile and of a later row, where selecting takes as long as reading */
    FILTER_ORDERED = 8,  /* takes only ordered output, for which it has more threads */
    FILTER_SPARSE = 16,  /* takes only rows with two vectors for each winner, as it would find no bound in others */
    FILTER_BUNDLED = 32, /* takes only rows that lie side by side, which its warps read for each other */
    FILTER_RAGGED =
        64 /* takes only rows with bounds, and leaves those that its cluster cannot hold to the radix kernel */
};

/* One compiled form of the filter kernel or, without loads, of the direct kernel, which takes only slices that it can
 * hold. For 64-bit items max_k and capacity halve, and for bytes loads are a quarter.
 * Shared memory comes out of the L1 cache, so a larger capacity than needed slows the loads. */
struct filter_shape {
    u32 team;       /* threads on one slice: 32, or the whole block */
    u32 threads;    /* in a block */
    u32 min_blocks; /* resident on a multiprocessor, which caps the registers */
    u32 loads;      /* 16-byte vectors per thread and tile; a power of two */
    u32 groups;     /* maxima per thread, for the first bound; a power of two */
    u32 max_k;
    u32 capacity;   /* candidates */
    u32 edge;       /* so many ranks are ordered by comparing each with all */
    u32 held;       /* items per thread of a slice that is selected from directly; a power of two up to 32 */
    u32 digit_bits; /* of its histograms, which have at least one bin per thread */
    u32 traits;
};

struct filter_policy {
    i64 max_k, max_rows, max_row_bytes; /* an 8- or 64-bit item counts as 4 bytes, and a k of the latter double */
    const struct filter_shape *shape;
    u32 cluster; /* the most blocks on one slice; 1 for a kernel without clusters */
    u32 slices;  /* rows are cut into parts, for a second launch to merge, until there are about so many; or 0 */
};

struct radix_policy {
    u32 threads, min_blocks;
    u32 loads;                     /* items per thread at a time; a power of two up to 32 */
    u32 blocks_per_multiprocessor; /* rows are cut into parts until there are so many */
    u32 min_part_items;
    u32 min_crowded_items; /* in a part that shares its multiprocessor */
    u32 min_guessed_items; /* in a part, for the search to start from a sample */
    u32 max_narrow_items;  /* in a row that is counted in 32 bits */
};

/* The dense problems that skip the filter table, since each member of a cluster would collect a whole k. */
struct few_rows_policy {
    u32 max_rows, min_k, min_row_items, min_items;
};

/* Where rows have bounds, those far longer than the usual one are left to another launch with larger crews. A
 * giant has a larger share of the batch than one of those should take, and is cut into parts for several. */
struct ragged_policy {
    u32 many_rows, usual_row_bytes; /* so many rows are taken to be no longer, however wide their buffer is */
    u32 long_tiles, long_factor;    /* a long row has more tiles, and so many times a crew's share of all items */
    u32 long_crews;                 /* in their launch, which takes the policy for so many very long rows */
    u32 giant_bytes, cell_bytes;    /* the least in a giant, and in each of its parts; counted as in a filter policy */
    u32 uneven_row_bytes;           /* from here on, crews are chosen as if for half as many rows */
};

/* The strided rows that go to bundled shapes. */
struct bundle_policy {
    i64 max_step, min_rows;         /* so many rows follow each other, at most so many items apart */
    u32 min_items, min_items_per_k; /* in the batch: the first, plus k times the second */
    u32 many_rows, short_row_items; /* or else so many rows, no longer than this */
};

/* Up to max_k, winners are sorted by one of two policies of the sort: those that it has for these counts. */
struct order_policy {
    u32 max_k, small_count, large_count;
};

struct topk_tuning {
    const struct count_policy *counts;   /* ends with a row that has no threads */
    const struct filter_policy *filters; /* ends with a row that has no shape */
    struct ragged_policy ragged;
    struct radix_policy radix;
    struct bundle_policy bundle;
    struct few_rows_policy few_rows;
    struct order_policy order;
};

#define KIB (1LL << 10)
#define MIB (1LL << 20)
#define ANY 0x7fffffffffffffff

/* clang-format off */

static const struct parameter count_policy_parameters[] = {
    FIXED(count_policy, max_cols),
    FIXED(count_policy, max_rows),
    FIXED(count_policy, min_k),
    TUNED(count_policy, threads, 64, 128, 256, 512),
    TUNED(count_policy, min_blocks, 2, 4, 6, 8),
    {},
};

static const struct parameter filter_shape_parameters[] = {
    FIXED(filter_shape, team),
    FIXED(filter_shape, threads),
    TUNED(filter_shape, min_blocks, 1, 2, 3, 4, 5, 6, 8, 10, 12, 16),
    TUNED(filter_shape, loads, 2, 4, 8, 16),
    TUNED(filter_shape, groups, 1, 2, 4, 8, 16),
    FIXED(filter_shape, max_k),
    TUNED(filter_shape, capacity, 192, 264, 512, 1024, 1792, 2560, 3584, 4096, 5120, 6144, 7168, 8200, 10240, 12288, 18432),
    TUNED(filter_shape, edge, 32, 64, 128, 256),
    FIXED(filter_shape, held),
    TUNED(filter_shape, digit_bits, 7, 8, 9, 10, 11),
    {},
};

static const struct parameter filter_policy_parameters[] = {
    FIXED(filter_policy, max_k),
    FIXED(filter_policy, max_rows),
    FIXED(filter_policy, max_row_bytes),
    TABLE(filter_policy, shape, filter_shape_parameters),
    TUNED(filter_policy, cluster, 1, 2, 4, 8, 16),
    TUNED(filter_policy, slices, 15, 30, 54, 80, 108, 132, 148, 216, 264, 296),
    {},
};

static const struct parameter topk_parameters[] = {
    TABLE(topk_tuning, counts, count_policy_parameters),
    TABLE(topk_tuning, filters, filter_policy_parameters),
    TUNED(topk_tuning, radix.threads, 256, 512, 1024),
    TUNED(topk_tuning, radix.min_blocks, 1, 2, 3, 4),
    TUNED(topk_tuning, radix.loads, 4, 8, 16, 32),
    TUNED(topk_tuning, radix.blocks_per_multiprocessor, 1, 2, 3, 4),
    {},
};

/*                                               team threads blocks loads groups  max k capacity edge  held digit  traits */
static const struct filter_shape held_32x2     = {  32,   128,    12,    0,     0,    64,      0,   64,    2,    7, 0};
static const struct filter_shape held_32x4     = {  32,   128,    12,    0,     0,   128,      0,   64,    4,    7, 0};
static const struct filter_shape held_32x8     = {  32,   128,    12,    0,     0,   256,      0,   64,    8,    7, 0};
static const struct filter_shape held_32x16    = {  32,   128,     8,    0,     0,   512,      0,   64,   16,    7, 0};
static const struct filter_shape held_64x16    = {  64,    64,    16,    0,     0,   256,      0,   64,   16,    8, 0};
static const struct filter_shape held_128x8    = { 128,   128,    12,    0,     0,  1024,      0,  128,    8,    8, 0};
static const struct filter_shape held_128x16   = { 128,   128,     8,    0,     0,  1024,      0,  128,   16,    9, 0};
static const struct filter_shape held_256x1    = { 256,   256,     6,    0,     0,   256,      0,  128,    1,    8, 0};
static const struct filter_shape held_256x4    = { 256,   256,     6,    0,     0,  1024,      0,  128,    4,    8, 0};
static const struct filter_shape held_256x8    = { 256,   256,     6,    0,     0,  1024,      0,  128,    8,    9, 0};
static const struct filter_shape held_256x16   = { 256,   256,     4,    0,     0,  2048,      0,  128,   16,   10, 0};
static const struct filter_shape held_256x32   = { 256,   256,     4,    0,     0,  2048,      0,  128,   32,   10, 0};
static const struct filter_shape held_512x16   = { 512,   512,     2,    0,     0,  2048,      0,  128,   16,   10, 0};
static const struct filter_shape held_512x32   = { 512,   512,     2,    0,     0,  2048,      0,  128,   32,   11, 0};
static const struct filter_shape held_1024x32  = {1024,  1024,     1,    0,     0,  2048,      0,  128,   32,   11, 0};
static const struct filter_shape held_huge     = { 512,   512,     2,    0,     0,  8192,      0,  128,   16,   11, 0};
static const struct filter_shape held_huger    = {1024,  1024,     1,    0,     0,  8192,      0,  128,   32,   11, 0};
static const struct filter_shape held_all      = {1024,  1024,     1,    0,     0, 32768,      0,  128,   32,   11, 0};
static const struct filter_shape spread_256    = { 256,   256,     4,    0,     0, 1 << 20,    0,  128,   32,   10, 0};
static const struct filter_shape spread_512    = { 512,   512,     2,    0,     0, 1 << 20,    0,  128,   32,   11, 0};
static const struct filter_shape spread_1024   = {1024,  1024,     1,    0,     0, 1 << 20,    0,  128,   32,   11, 0};
static const struct filter_shape spread_ragged = { 512,   512,     2,    0,     0, 1 << 20,    0,  128,   32,   11, FILTER_RAGGED};

static const struct filter_shape warp_tiny     = {  32,   128,    12,    2,     1,    32,    264,   32,    0,    0, FILTER_DENSE | FILTER_ONE_TILE | FILTER_SPARSE};
static const struct filter_shape warp_short    = {  32,   128,     8,    8,     2,    64,    192,   64,    8,    7, FILTER_DENSE};
static const struct filter_shape small_64      = {  64,    64,    16,    8,     2,   128,    512,   64,   16,    8, 0};
static const struct filter_shape small_128     = { 128,   128,     8,    8,     2,   128,   1024,  128,   16,    9, 0};
static const struct filter_shape small_256     = { 256,   256,     4,    8,     1,   128,   2560,  128,   16,   10, 0};
static const struct filter_shape small_shared  = { 256,   256,     3,    8,     2,   128,   2560,  128,   32,   10, 0};
static const struct filter_shape small_single  = { 256,   256,     3,    8,     1,   128,   2560,  128,   32,   10, FILTER_ONE_TILE};
static const struct filter_shape small_512     = { 512,   512,     2,    8,     1,   128,   3072,  128,   16,   11, 0};
static const struct filter_shape medium_128    = { 128,   128,     8,    8,     8,   512,   1792,  128,   16,    9, FILTER_DENSE | FILTER_PREFETCH};
static const struct filter_shape large_256     = { 256,   256,     4,    8,    16,  2048,   3584,  128,   32,   10, FILTER_DENSE | FILTER_PREFETCH};
static const struct filter_shape large_512     = { 512,   512,     2,    8,     8,  2048,   7168,  128,   32,   11, FILTER_DENSE | FILTER_PREFETCH};
static const struct filter_shape large_1024    = {1024,  1024,     1,    8,     4,  2048,  12288,  128,   16,   11, FILTER_DENSE | FILTER_PREFETCH};
static const struct filter_shape large_frugal  = { 512,   512,     1,    8,     8,  2048,   5120,  128,   32,   11, FILTER_DENSE};
static const struct filter_shape huge_1024     = {1024,  1024,     1,    8,    16,  8192,  18432,  128,   32,   11, FILTER_DENSE | FILTER_PREFETCH};
static const struct filter_shape shared_quick  = { 256,   256,     4,    2,     4,  2048,   2304,  128,   16,   10, FILTER_ONE_TILE};
static const struct filter_shape shared_sorter = { 512,   512,     2,    4,     4,  2048,   8200,  128,   16,   11, FILTER_ONE_TILE | FILTER_ORDERED};
static const struct filter_shape shared_single = { 256,   256,     2,    8,     4,  2048,   8200,  128,   32,   10, FILTER_ONE_TILE};
static const struct filter_shape shared_256    = { 256,   256,     3,    8,     4,  2048,   4096,  128,   32,   10, 0};
static const struct filter_shape shared_512    = { 512,   512,     2,    8,     4,  2048,   6144,  128,   32,   11, 0};
static const struct filter_shape shared_huge   = { 512,   512,     2,    8,     8,  8192,  10240,  128,   32,   11, FILTER_DENSE};

static const struct filter_shape bundle_2      = {  32,   256,     8,    0,     0,    64,      0,   32,    2,    7, FILTER_BUNDLED};
static const struct filter_shape bundle_8      = {  32,   256,     6,    0,     0,   256,      0,   64,    8,    7, FILTER_BUNDLED};
static const struct filter_shape bundle_32     = {  32,   256,     3,    0,     0,   256,      0,   64,   32,    7, FILTER_BUNDLED};
static const struct filter_shape bundle_small  = {  32,   256,     4,    4,     1,    16,    160,   32,    0,    0, FILTER_BUNDLED | FILTER_DENSE};
static const struct filter_shape bundle_medium = {  32,   256,     4,    4,     4,    64,    320,   64,    0,    0, FILTER_BUNDLED | FILTER_DENSE};
static const struct filter_shape bundle_large  = {  32,   256,     2,    8,    16,   256,    768,   64,    0,    0, FILTER_BUNDLED | FILTER_DENSE};

static const struct count_policy topk_counts[] = {
    /* cols   rows  min k  threads blocks */
    {    32,   ANY,     1,     256,     4},
    {0},
};

static const struct count_policy topk_counts_sm90[] = {
    /* cols   rows  min k  threads blocks */
    {    32,   ANY,     1,     128,     4},
    {0},
};

/* An H100's 132 multiprocessors hold 7 clusters of 16 blocks at one block each, 15 of 8, 30 of 4 and 66 of 2. */
static const struct filter_policy topk_filters_sm90[] = {
    /* max k  rows  row bytes  shape        cluster slices */
    {    64,   ANY,       ANY, &bundle_2,        1,     0},
    {   256,   ANY,       ANY, &bundle_8,        1,     0},
    {    16,  4096,       ANY, &bundle_32,       1,     0},
    {    16,   ANY,       ANY, &bundle_small,    1,  4224},
    {   256,   ANY,       ANY, &bundle_32,       1,     0},
    {    64,   ANY,       ANY, &bundle_medium,   1,  4224},
    {   256,   ANY,       ANY, &bundle_large,    1,  2112},

    {    12,   ANY,   1 * KIB, &warp_tiny,       1,     0},
    {   256,   264,       ANY, &held_256x1,      1,     0},
    {   128,  1024,       ANY, &held_32x8,       1,     0},
    {  1024,  1024,       ANY, &held_256x4,      1,     0},
    {   128,  1024,       ANY, &held_256x8,      1,     0},
    {   128,   264,       ANY, &held_256x16,     1,     0},
    {   128,  1024,  32 * KIB, &small_256,       1,     0},

    {    64,   ANY,       ANY, &held_32x2,       1,     0},
    {   128,   ANY,       ANY, &held_32x4,       1,     0},
    {   256,   ANY,       ANY, &held_32x8,       1,     0},
    {    32,   ANY,   4 * KIB, &warp_short,      1,     0},
    {   512,   ANY,       ANY, &held_32x16,      1,     0},
    {   128,   ANY,       ANY, &held_64x16,      1,     0},
    {  1024,   ANY,       ANY, &held_128x8,      1,     0},
    {    64,   ANY,   8 * KIB, &small_64,        1,     0},

    {   128,   ANY,       ANY, &held_128x16,     1,     0},
    {   128,   ANY,  32 * KIB, &small_128,       1,     0},
    {   128,   132,  64 * KIB, &small_512,       1,     0},
    {   128,    14, 512 * KIB, &small_single,   16,     0},
    {   128,    33, 256 * KIB, &small_single,    8,     0},
    {   128,    14,   1 * MIB, &small_shared,   16,     0},
    {   128,    33,   1 * MIB, &small_shared,    8,     0},
    {   128,    66,   1 * MIB, &small_shared,    4,     0},
    {   128,   132, 256 * KIB, &small_shared,    2,     0},
    {   128,   ANY, 128 * KIB, &small_256,       1,     0},
    {   128,     7,   4 * MIB, &small_512,      16,     0},
    {   128,     3,       ANY, &small_512,       1,   132},
    {   128,     7,       ANY, &small_512,      16,     0},
    {   128,    15,       ANY, &small_512,       8,     0},
    {   128,    44,       ANY, &small_512,       4,     0},
    {   128,    90,       ANY, &small_512,       2,     0},
    {   128,   ANY,       ANY, &small_512,       1,     0},

    {  1024,  1024,       ANY, &held_256x16,     1,     0},
    {  1024,   ANY,       ANY, &held_128x16,     1,     0},
    {  1024,   ANY,       ANY, &held_256x16,     1,     0},
    {  1024,   ANY,       ANY, &held_256x32,     1,     0},
    {  2048,  1024,       ANY, &held_512x16,     1,     0},
    {  2048,   ANY,       ANY, &held_256x16,     1,     0},
    {  2048,   ANY,       ANY, &held_256x32,     1,     0},
    {  2048,     7, 128 * KIB, &shared_quick,   16,     0},
    {  2048,   ANY,       ANY, &held_512x32,     1,     0},
    {   512,   ANY,  16 * KIB, &medium_128,      1,     0}, /* these two meet only ragged batches */
    {  2048,   ANY,  32 * KIB, &large_256,       1,     0},
    {  2048,     7, 512 * KIB, &shared_sorter,  16,     0},
    {  2048,    15, 256 * KIB, &shared_sorter,   8,     0},
    {  2048,     7, 512 * KIB, &shared_single,  16,     0},
    {  2048,    15, 256 * KIB, &shared_single,   8,     0},
    {  1024,    33, 512 * KIB, &shared_256,      8,     0},
    {  1024,    66, 256 * KIB, &shared_256,      4,     0},
    {  1024,   ANY, 256 * KIB, &large_512,       1,     0},
    {  2048,   132,       ANY, &held_1024x32,    1,     0},
    {  2048,    33, 512 * KIB, &shared_256,      8,     0},
    {  2048,    66, 256 * KIB, &shared_256,      4,     0},
    {  2048,     7,   6 * MIB, &shared_512,     16,     0},
    {  2048,     3,       ANY, &shared_512,      8,    15},
    {  2048,     7,       ANY, &shared_512,     16,     0},
    {  2048,    30,       ANY, &shared_512,      8,     0},
    {  2048,    62,       ANY, &shared_512,      4,     0},
    {  2048,    66,       ANY, &shared_512,      2,     0},
    {  1024,   ANY,       ANY, &large_512,       1,     0},
    {  2048,   132,       ANY, &large_1024,      1,     0},
    {  2048,   ANY, 128 * KIB, &large_512,       1,     0},
    {  2048,   ANY,       ANY, &large_1024,      1,     0},

    {  8192,   ANY,       ANY, &held_huge,       1,     0},
    {  8192,    64,       ANY, &spread_256,      8,     0},
    {  8192,   ANY,       ANY, &held_huger,      1,     0},
    {  8192,   ANY, 128 * KIB, &huge_1024,       1,     0},
    {  8192,    64,       ANY, &spread_512,     16,     0},
    {  8192,     7,   8 * MIB, &shared_huge,    16,     0},
    {  8192,     3,       ANY, &shared_huge,     8,    15},
    {  8192,     7,       ANY, &shared_huge,    16,     0},
    {  4096,    30,       ANY, &shared_huge,     8,     0},
    {  4096,    62,       ANY, &shared_huge,     4,     0},
    {  8192,    62,       ANY, &spread_1024,    16,     0},
    {  8192,    30,       ANY, &shared_huge,     8,     0},
    {  8192,    62,       ANY, &shared_huge,     4,     0},
    {  4096,   ANY,       ANY, &huge_1024,       1,     0},
    {  8192,   ANY,       ANY, &spread_256,      8,     0},
    {  8192,   ANY,       ANY, &huge_1024,       1,     0},
    { 32768,   ANY,       ANY, &held_all,        1,     0},
    {   ANY,   ANY,       ANY, &spread_256,      8,     0},
    {   ANY,   ANY,       ANY, &spread_512,     16,     0},
    {   ANY,    21,       ANY, &spread_1024,    16,     0},
    {   ANY,   ANY,       ANY, &spread_ragged,  16,     0},
    {0},
};

/* An A100 has 108 multiprocessors, 163 KiB of shared memory for a block, and no clusters. */
static const struct filter_policy topk_filters_sm80[] = {
    /* max k  rows  row bytes  shape        cluster slices */
    {    12,   ANY,   1 * KIB, &warp_tiny,       1,     0},
    {   256,   ANY,       ANY, &held_32x8,       1,     0},
    {    32,   ANY,   4 * KIB, &warp_short,      1,     0},
    {  1024,   ANY,       ANY, &held_128x8,      1,     0},
    {   128,   ANY,  32 * KIB, &small_128,       1,     0},
    {   128,   ANY, 128 * KIB, &small_256,       1,     0},
    {   128,   ANY,       ANY, &small_512,       1,   216},
    {  2048,   ANY,       ANY, &held_256x16,     1,     0},
    {  2048,   ANY,       ANY, &held_512x32,     1,     0},
    {  1024,   ANY,       ANY, &large_512,       1,   108},
    {  2048,   ANY,       ANY, &large_1024,      1,   108},
    {  8192,   ANY,       ANY, &held_huge,       1,     0},
    {  8192,   ANY,       ANY, &held_huger,      1,     0},
    {0},
};

/* Without clusters, and down to 64 KiB of shared memory. */
static const struct filter_policy topk_filters_portable[] = {
    /* max k  rows  row bytes  shape        cluster slices */
    {    12,   ANY,   1 * KIB, &warp_tiny,       1,     0},
    {   256,   ANY,       ANY, &held_32x8,       1,     0},
    {    32,   ANY,   4 * KIB, &warp_short,      1,     0},
    {  1024,   ANY,       ANY, &held_128x8,      1,     0},
    {   128,   ANY,  32 * KIB, &small_128,       1,     0},
    {   128,   ANY, 256 * KIB, &small_256,       1,     0},
    {   128,   ANY,       ANY, &small_512,       1,   160},
    {  2048,   ANY,       ANY, &held_256x16,     1,     0},
    {  2048,   ANY,       ANY, &held_512x32,     1,     0},
    {  2048,   ANY, 256 * KIB, &large_512,       1,     0},
    {  2048,   ANY, 256 * KIB, &large_frugal,    1,     0},
    {  2048,   ANY,       ANY, &large_frugal,    1,   108},
    {0},
};

static const struct topk_tuning topk_sm90 = {
    .counts = topk_counts_sm90, .filters = topk_filters_sm90, .ragged = {2048, 16 * KIB, 3, 3, 7, 10 * MIB, MIB, 512 * KIB}, .radix = {512, 2, 16, 2, 8192, 32768, 8192, 1u << 31},
    .bundle = {1, 4, 1 << 18, 1 << 15, 512, 1024}, .few_rows = {62, 4097, (1 << 19) + 1, 1 << 22}, .order = {1 << 20, 600000, 12000000}};
static const struct topk_tuning topk_sm80 = {
    .counts = topk_counts, .filters = topk_filters_sm80, .ragged = {2048, 16 * KIB, 5, 3, 64, 10 * MIB, 256 * KIB, 512 * KIB}, .radix = {512, 2, 16, 2, 8192, 32768, 8192, 1u << 31}};
static const struct topk_tuning topk_portable = {
    .counts = topk_counts, .filters = topk_filters_portable, .ragged = {2048, 16 * KIB, 5, 3, 64, 10 * MIB, 256 * KIB, 512 * KIB}, .radix = {512, 2, 16, 2, 8192, 32768, 8192, 1u << 31}};

static const struct tuned_gpu topk_tunings[] = {
    {        90, &topk_sm90,     "H100 80GB HBM3"},
    {        80, &topk_sm80,     nullptr},
    {OTHER_GPUS, &topk_portable, nullptr},
};

/* clang-format on */

#endif
