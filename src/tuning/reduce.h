/* Policies for reductions. Those for values of more than 16 bytes are estimates. */
#ifndef CPRIM_TUNING_REDUCE_H
#define CPRIM_TUNING_REDUCE_H

#include "tuning/tiles.h"

/* clang-format off */
static const struct tile_policy whole_rows[] = {
    /* bytes  threads  items  rounds  blocks */
    {      1,     256,    32,      1,      6},
    {      2,     256,    24,      1,      6},
    {      4,     256,    20,      1,      4},
    {      8,     256,    10,      1,      4},
    {     16,     256,     5,      1,      4},
    {     64,     128,     3,      1,      4},
    {    256,      64,     1,      1,      4},
};

static const struct tile_policy whole_rows_sm80[] = {
    /* bytes  threads  items  rounds  blocks */
    {      1,     256,    32,      1,      6},
    {      2,     256,    24,      1,      6},
    {      4,     256,    12,      1,      6},
    {      8,     256,     6,      1,      6},
    {     16,     256,     3,      1,      6},
    {     64,     128,     3,      1,      3},
    {    256,      64,     1,      1,      4},
};

static const struct tile_tuning whole_sm80 = {
    .small = whole_rows_sm80, .large = whole_rows_sm80};
static const struct tile_tuning whole_portable = {
    .small = whole_rows, .large = whole_rows};

static const struct tuned_gpu whole_tunings[] = {
    {        90, &whole_portable, "H100 80GB HBM3"},
    {        80, &whole_sm80,     nullptr},
    {OTHER_GPUS, &whole_portable, nullptr},
};

/* A block for each segment. They take the place of the rows for small inputs. */
static const struct tile_policy few_segments[] = {
    /* bytes  threads  items  rounds  blocks */
    {      1,     128,    32,      1,     12},
    {      2,     128,    24,      1,     12},
    {      4,     128,    12,      1,     12},
    {      8,     128,     6,      1,     12},
    {     16,     128,     3,      1,      8},
    {    256,      64,     1,      1,      4},
};

static const struct tile_policy many_segments[] = {
    /* bytes  threads  items  rounds  blocks */
    {      1,     256,    32,      1,      3},
    {      4,     256,    28,      1,      3},
    {      8,     256,    14,      1,      3},
    {     16,     256,     7,      1,      3},
    {     32,     256,     3,      1,      3},
    {     64,     128,     3,      1,      4},
    {    256,      64,     1,      1,      4},
};

static const struct tile_policy many_segments_sm80[] = {
    /* bytes  threads  items  rounds  blocks */
    {      1,     256,    32,      1,      4},
    {      2,     256,    24,      1,      4},
    {      4,     256,    20,      1,      3},
    {      8,     256,    10,      1,      3},
    {     16,     256,     5,      1,      3},
    {     32,     256,     3,      1,      3},
    {     64,     128,     3,      1,      3},
    {    256,      64,     1,      1,      4},
};

static const struct tile_tuning segments_sm80 = {
    .small = few_segments, .large = many_segments_sm80};
static const struct tile_tuning segments_portable = {
    .small = few_segments, .large = many_segments};

static const struct tuned_gpu segments_tunings[] = {
    {        90, &segments_portable, "H100 80GB HBM3"},
    {        80, &segments_sm80,     nullptr},
    {OTHER_GPUS, &segments_portable, nullptr},
};
/* clang-format on */

enum {
    WHOLE_WAVES = 2,   /* how often the blocks fill the GPU */
    SEGMENT_WAVES = 1, /* each of which starts with a search */
    OFFSETS_AHEAD = 128,
    ANY_ORDER_NARROW_ITEMS = 1 << 16, /* of 1 or 2 bytes: more are staged, since that loads whole vectors */

    /* Within these limits a block for each segment is done before balanced pieces are found. The first bounds the loss
     * if one segment turns out to have nearly all items. */
    FEW_SEGMENTS_INPUT_BYTES = 16 << 20,
    FEW_SEGMENTS_MEAN_BYTES = 32 << 10,
    FEW_SEGMENTS = 6144
};

#endif
