/* Policies for reductions. Where items go straight to registers, a thread loads all of a row's rounds at once.
 * Where they are staged, it takes one at a time. */
#ifndef CPRIM_TUNING_REDUCE_H
#define CPRIM_TUNING_REDUCE_H

#include "tuning/tiles.h"

/* clang-format off */
static const struct tile_policy whole_rows_sm90[] = {
    /* bytes  threads  items  rounds  blocks */
    {      1,     256,    32,      2,      6},
    {      2,     256,    24,      1,      6},
    {      4,     256,    20,      1,      4},
    {      8,     256,    10,      1,      4},
    {     16,     256,     5,      1,      4},
    {     80,     128,     3,      1,      4},
};

/* Sized for sm_80, and small enough for any GPU. */
static const struct tile_policy whole_rows[] = {
    /* bytes  threads  items  rounds  blocks */
    {      1,     256,    32,      1,      6},
    {      2,     256,    24,      1,      6},
    {      4,     256,    12,      1,      6},
    {      8,     256,     6,      1,      6},
    {     16,     256,     3,      1,      6},
    {     80,     128,     3,      1,      3},
};

/* A small input takes one launch: of a cluster where there are any, and else of one block. */
static const struct tile_tuning whole_sm90 = {
    .small = whole_rows_sm90, .large = whole_rows_sm90, .small_bytes = 512 << 10};
static const struct tile_tuning whole_portable = {
    .small = whole_rows, .large = whole_rows, .small_bytes = 32 << 10};

static const struct tuned_gpu whole_tunings[] = {
    {        90, &whole_sm90,     "H100 80GB HBM3"},
    {        80, &whole_portable, nullptr},
    {OTHER_GPUS, &whole_portable, nullptr},
};

/* A block for each segment. They take the place of the rows for small inputs. */
static const struct tile_policy few_segments[] = {
    /* bytes  threads  items  rounds  blocks */
    {      1,     128,    32,      2,     12},
    {      2,     128,    24,      1,     12},
    {      4,     128,    12,      1,     12},
    {      8,     128,     6,      1,     12},
    {     16,     128,     3,      1,      8},
    {     80,      64,     1,      1,      4},
};

static const struct tile_policy many_segments[] = {
    /* bytes  threads  items  rounds  blocks */
    {      1,     256,    32,      1,      3},
    {      4,     256,    28,      1,      3},
    {      8,     256,    14,      1,      3},
    {     16,     256,     7,      1,      3},
    {     32,     256,     3,      1,      3},
    {     80,     128,     3,      1,      4},
};

static const struct tile_policy few_segments_sm90[] = {
    /* bytes  threads  items  rounds  blocks */
    {      1,     128,    32,      2,     12},
    {      2,     128,    20,      1,     10},
    {      4,     128,    12,      1,     12},
    {      8,     128,     6,      1,     12},
    {     16,     128,     3,      1,      8},
    {     80,      64,     1,      1,      4},
};

static const struct tile_policy many_segments_sm90[] = {
    /* bytes  threads  items  rounds  blocks */
    {      1,     256,    32,      1,      3},
    {      4,     256,    28,      1,      3},
    {      8,     256,    14,      1,      3},
    {     16,     256,     7,      1,      3},
    {     32,     256,     3,      1,      2},
    {     80,     128,     3,      1,      4},
};

static const struct tile_policy many_segments_sm80[] = {
    /* bytes  threads  items  rounds  blocks */
    {      1,     256,    32,      1,      4},
    {      2,     256,    24,      1,      4},
    {      4,     256,    20,      1,      3},
    {      8,     256,    10,      1,      3},
    {     16,     256,     5,      1,      3},
    {     32,     256,     3,      1,      3},
    {     80,     128,     3,      1,      3},
};

static const struct tile_tuning segments_sm80 = {
    .small = few_segments, .large = many_segments_sm80, .small_bytes = 16 << 20};
static const struct tile_tuning segments_portable = {
    .small = few_segments, .large = many_segments, .small_bytes = 16 << 20};

static const struct tile_tuning segments_sm90 = {
    .small = few_segments_sm90, .large = many_segments_sm90, .small_bytes = 16 << 20};

static const struct tuned_gpu segments_tunings[] = {
    {        90, &segments_sm90,     "H100 80GB HBM3"},
    {        80, &segments_sm80,     nullptr},
    {OTHER_GPUS, &segments_portable, nullptr},
};

/* Few segments take one launch within any of these limits. A second costs a microsecond, which short segments feel most.
 * Without it, a block may be alone with nearly all tiles. */
static const struct one_launch_limit {
    i64 tiles, segments_per_tile;
} one_launch_limits[] = {
    /* most tiles  fewest segments for each */
    {           6,                        0},
    {          48,                        2},
    {         176,                        8},
    {},
};
/* clang-format on */

enum {
    OFFSETS_AHEAD = 96,

    /* For a small input with few segments, a block for each is done before balanced pieces are found. */
    FEW_SEGMENTS = 6144,

    /* In one launch, the block of a long segment loads so many tiles at once. */
    LONE_DEPTH = 3,

    /* In two launches, a segment is long if it has more than a chunk, and so many tiles. */
    LONE_TILES = 4,
    CHUNK_TILES = 2,              /* at least, and they are fetched at once */
    CHUNKS_PER_MULTIPROCESSOR = 4 /* at most: more would hold up the blocks of the segments */
};

#endif
