/* The policies of the merge and the merge sort. A call takes the first row that suits it. */
#ifndef CPRIM_TUNING_MERGE_H
#define CPRIM_TUNING_MERGE_H

#include "tuning/form.h"

/* Threads are a power of two, and halve until the tile fits the GPU's shared memory. Each takes the odd number of
 * items nearest to `bytes`, where an item counts as at least 4 bytes and a value as 2 more than it has. */
struct merge_shape {
    u32 threads, min_blocks, bytes;
};

struct merge_policy {
    i64 max_bytes;            /* of all items, counted in the same way */
    struct merge_shape first; /* of the sort's first pass */
    struct merge_shape merge; /* of the others */
    u32 ways;                 /* at most; a power of two */
    u32 listed;               /* whether cuts.c finds the cuts ahead; if not, merging blocks search */
    u32 search_width;         /* of two runs, the lanes in cuts.c; of more, half the parts of a step, at least 2 */
    u32 slack_percent;        /* of a tile, by which cuts of more than two runs may fall short to end their search */
};

struct merge_tuning {
    const struct merge_policy *merges, *sorts; /* the last row takes any size */
    u32 max_many_way_key_bytes;                /* wider keys are merged two ways at a time, and never take few.c */
    u32 cut_threads;
    u32 lead_bytes;     /* how far ahead a pass with cuts.c prefetches */
    u32 least_searched; /* longer sorts take few.c, if a block on each multiprocessor has at most max_own_keys */
    u32 max_own_keys, search_threads, check_threads;
    i64 max_narrow_offset; /* longer inputs take 64-bit offsets */
};

/* clang-format off */
#define ALL_BYTES (1LL << 62)

static const struct parameter merge_policy_parameters[] = {
    FIXED(merge_policy, max_bytes),
    TUNED(merge_policy, first.threads, 64, 128, 256, 512, 1024),
    TUNED(merge_policy, first.min_blocks, 1, 2, 3, 4, 6, 8),
    TUNED(merge_policy, first.bytes, 20, 28, 36, 44, 52, 68, 84, 100, 124, 132, 156, 188),
    TUNED(merge_policy, merge.threads, 64, 128, 256, 512, 1024),
    TUNED(merge_policy, merge.min_blocks, 1, 2, 3, 4, 6, 8),
    TUNED(merge_policy, merge.bytes, 20, 28, 36, 44, 60, 76, 92, 100, 124, 132, 156, 180, 188, 204, 252),
    TUNED(merge_policy, ways, 2, 4, 8, 16, 32),
    TUNED(merge_policy, listed, 0, 1),
    TUNED(merge_policy, search_width, 1, 2, 4),
    TUNED(merge_policy, slack_percent, 0, 1, 2, 4, 6, 10, 12, 20, 30, 45),
    {},
};

static const struct parameter merge_parameters[] = {
    TABLE(merge_tuning, merges, merge_policy_parameters),
    TABLE(merge_tuning, sorts, merge_policy_parameters),
    TUNED(merge_tuning, cut_threads, 64, 128, 256),
    TUNED(merge_tuning, lead_bytes, 1 << 20, 2 << 20, 4 << 20, 8 << 20, 16 << 20),
    {},
};

static const struct merge_policy merge_rows[] = {
    /*  max bytes  first pass      other passes    ways listed width slack */
    {    8 << 20, {  0, 0,   0},  {128, 6,  44},     2,    0,    1,    0},
    {   64 << 20, {  0, 0,   0},  {256, 4, 124},     2,    0,    1,    0},
    {  512 << 20, {  0, 0,   0},  {256, 4, 124},     2,    1,    2,    0},
    {  ALL_BYTES, {  0, 0,   0},  {256, 4, 124},     2,    1,    1,    0},
};

static const struct merge_policy merge_sort_rows[] = {
    /*  max bytes  first pass      other passes    ways listed width slack */
    {  288 << 10, {256, 1,  36},  {256, 1,  28},    32,    0,    4,   45},
    { 1088 << 10, {512, 1,  68},  {256, 2,  44},    32,    0,    4,   45},
    { 4352 << 10, {512, 1,  68},  {512, 1,  76},    16,    0,    4,   12},
    {   24 << 20, {256, 4, 132},  {256, 4,  92},    32,    0,    2,   10},
    {  132 << 20, {256, 4, 132},  {256, 4, 180},    16,    0,    2,    4},
    {  ALL_BYTES, {512, 2, 132},  {256, 3, 252},    16,    1,    2,    1},
};

static const struct merge_policy merge_rows_sm80[] = {
    /*  max bytes  first pass      other passes    ways listed width slack */
    {    6 << 20, {  0, 0,   0},  {256, 4,  44},     2,    0,    1,    0},
    {   48 << 20, {  0, 0,   0},  {256, 4, 100},     2,    0,    1,    0},
    {  ALL_BYTES, {  0, 0,   0},  {256, 4, 100},     2,    1,    2,    0},
};

static const struct merge_policy merge_sort_rows_sm80[] = {
    /*  max bytes  first pass      other passes    ways listed width slack */
    {  288 << 10, {256, 1,  36},  {256, 1,  28},    32,    0,    4,   45},
    {    3 << 20, {512, 1,  68},  {512, 1,  76},    16,    0,    4,   12},
    {   64 << 20, {256, 4, 132},  {256, 4, 132},    16,    0,    2,    6},
    {  ALL_BYTES, {512, 2, 132},  {256, 3, 188},    16,    1,    2,    1},
};

static const struct merge_tuning merge_sm80 = {
    .merges = merge_rows_sm80, .sorts = merge_sort_rows_sm80, .max_many_way_key_bytes = 16, .cut_threads = 128, .lead_bytes = 4 << 20,
    .least_searched = 64, .max_own_keys = 128, .search_threads = 512, .check_threads = 32, .max_narrow_offset = 0x7fff0000};
static const struct merge_tuning merge_portable = {
    .merges = merge_rows, .sorts = merge_sort_rows, .max_many_way_key_bytes = 16, .cut_threads = 128, .lead_bytes = 4 << 20,
    .least_searched = 64, .max_own_keys = 128, .search_threads = 512, .check_threads = 32, .max_narrow_offset = 0x7fff0000};

static const struct tuned_gpu merge_tunings[] = {
    {        90, &merge_portable, "H100 80GB HBM3"},
    {        80, &merge_sm80,     nullptr},
    {OTHER_GPUS, &merge_portable, nullptr},
};
/* clang-format on */

/* The CPU's crossovers, in items. */
enum {
    MERGE_CPU_INSERTION = 4, /* the length of the first runs */
    MERGE_CPU_HALVES = 64,   /* from so many in each input on, a thread merges two halves at once */
    MERGE_CPU_STEPS = 64,    /* after each so many, if there are more, it looks at how the inputs shared them: */
    MERGE_CPU_LOPSIDED = 6,  /* if one had at most this fraction, it leaps through the other */
    MERGE_CPU_LEAPS = 16,    /* so many times, */
    MERGE_CPU_STREAK = 24,   /* and below this fraction, it copies whole streaks of the other */
    MERGE_CPU_PROBED = 200,  /* with so many of each input, it first looks for a pattern in their turns, */
    MERGE_CPU_SURPRISES = 5, /* which may have so many exceptions in 64 */
    MERGE_CPU_PART = 1 << 13 /* so many are worth a thread */
};

#endif
