/* The policies of the merge and the merge sort. A call takes the first row that suits it. */
#ifndef CPRIM_TUNING_MERGE_H
#define CPRIM_TUNING_MERGE_H

#include "simt/base.h"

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
    u32 search_lanes;         /* for one cut of two runs in cuts.c; 0 leaves the search to the merging block */
};

struct merge_tuning {
    const struct merge_policy *merges, *sorts; /* the last row takes any size */
    u32 max_many_way_key_bytes;                /* wider keys are merged two ways at a time */
    u32 cut_threads;
    u32 lead_bytes; /* how far ahead a pass with cuts.c prefetches */
};

/* clang-format off */
#define ALL_BYTES (1LL << 62)

static const struct merge_policy merges_sm90[] = {
    /*  max bytes  first pass      other passes    ways lanes   measured on an H100 80GB HBM3 */
    {    8 << 20, {  0, 0,   0},  {256, 4,  44},     2,   0},
    {   64 << 20, {  0, 0,   0},  {256, 4, 124},     2,   0},
    {  512 << 20, {  0, 0,   0},  {256, 4, 124},     2,   2},
    {  ALL_BYTES, {  0, 0,   0},  {256, 4, 124},     2,   1},
};

static const struct merge_policy merge_sorts_sm90[] = {
    {    1 << 20, {512, 1,  36},  {128, 4,  20},     2,   0},
    {    6 << 20, {512, 1,  68},  {256, 4,  36},     2,   0},
    {   80 << 20, {512, 2, 132},  {256, 4, 132},     2,   0},
    {  ALL_BYTES, {512, 2, 132},  {256, 4, 132},     8,   1},
};

static const struct merge_tuning merge_sm90 = {merges_sm90, merge_sorts_sm90, 16, 128, 4 << 20};
/* clang-format on */

/* These policies need nothing that other GPUs lack, but are measured on none of them. */
static inline const struct merge_tuning *merge_tuning_for([[maybe_unused]] int architecture) { return &merge_sm90; }

/* The CPU's crossovers, in items. */
enum {
    MERGE_CPU_INSERTION = 4, /* the length of the first runs */
    MERGE_CPU_HALVES = 128,  /* from so many on, a thread merges two halves at once */
    MERGE_CPU_LOPSIDED = 48, /* one input has at most this fraction of the items */
    MERGE_CPU_PART = 1 << 13 /* so many are worth a thread */
};

#endif
