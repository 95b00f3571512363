/* Policies for reductions. Measured on an H100 80GB HBM3, up to 16 bytes a value. */
#ifndef CPRIM_TUNING_REDUCE_H
#define CPRIM_TUNING_REDUCE_H

#include "tuning/tiles.h"

/* clang-format off */
static const struct tile_policy whole_policies[] = {
    /* bytes  threads  items  rounds  blocks */
    {      1,     256,    32,      1,      6},
    {      2,     256,    24,      1,      6},
    {      4,     256,    20,      1,      4},
    {      8,     256,    10,      1,      4},
    {     16,     256,     5,      1,      4},
    {     64,     128,     3,      1,      4},
    {    256,      64,     1,      1,      4},
};

/* A block for each segment. */
static const struct tile_policy few_segments_policies[] = {
    /* bytes  threads  items  rounds  blocks */
    {      1,     128,    32,      1,     12},
    {      2,     128,    24,      1,     12},
    {      4,     128,    12,      1,     12},
    {      8,     128,     6,      1,     12},
    {     16,     128,     3,      1,      8},
    {    256,      64,     1,      1,      4},
};

static const struct tile_policy segments_policies[] = {
    /* bytes  threads  items  rounds  blocks */
    {      1,     256,    32,      1,      3},
    {      4,     256,    28,      1,      3},
    {      8,     256,    14,      1,      3},
    {     16,     256,     7,      1,      3},
    {     32,     256,     3,      1,      3},
    {     64,     128,     3,      1,      4},
    {    256,      64,     1,      1,      4},
};
/* clang-format on */

/* These stream through their input, and need no more shared memory than any GPU has. */
static const struct tile_tuning whole_tuning = {whole_policies, whole_policies, 0, 0};
static const struct tile_tuning few_segments_tuning = {few_segments_policies, few_segments_policies, 0, 0};
static const struct tile_tuning segments_tuning = {segments_policies, segments_policies, 0, 0};

enum {
    WHOLE_WAVES = 2,   /* how often the blocks fill the GPU */
    SEGMENT_WAVES = 1, /* each of which starts with a search */
    OFFSETS_AHEAD = 128,

    /* Within these limits a block for each segment is done before balanced pieces are found. The first bounds the loss
     * if one segment turns out to have nearly all items. */
    FEW_SEGMENTS_INPUT_BYTES = 16 << 20,
    FEW_SEGMENTS_MEAN_BYTES = 32 << 10,
    FEW_SEGMENTS = 6144
};

#endif
