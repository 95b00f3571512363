/* Policies for runs. */
#ifndef CPRIM_TUNING_RUNS_H
#define CPRIM_TUNING_RUNS_H

#include "tuning/tiles.h"

/* clang-format off */
static const struct tile_policy by_key_small[] = {
    /* bytes  threads  items  rounds  blocks */
    {      4,     256,    28,      1,      4},
    {      8,     256,    12,      1,      4},
    {     12,     256,    10,      1,      4},
    {     20,     256,     6,      1,      4},
    {     32,     256,     5,      1,      4},
    {     96,     128,     3,      1,      4},
};

static const struct tile_policy by_key_large_sm90[] = {
    /* bytes  threads  items  rounds  blocks */
    {      2,     256,    28,      3,      5},
    {      3,     256,    28,      2,      5},
    {      4,     384,    28,      1,      4},
    {      5,     384,    28,      2,      2},
    {      6,     256,    18,      2,      4},
    {      8,     512,    14,      2,      2},
    {      9,     256,    12,      2,      4},
    {     10,     512,    10,      2,      2},
    {     12,     512,     6,      3,      2},
    {     16,     512,     7,      2,      2},
    {     20,     256,     7,      2,      3},
    {     24,     512,     3,      3,      2},
    {     32,     256,     7,      1,      4},
    {     48,     128,     3,      3,      4},
    {     96,     128,     3,      2,      3},
};

static const struct tile_policy by_key_small_sm90[] = {
    /* bytes  threads  items  rounds  blocks */
    {      4,     256,    28,      1,      6},
    {      8,     256,    12,      1,      4},
    {     12,     256,    10,      1,      4},
    {     20,     256,     6,      1,      4},
    {     32,     256,     5,      1,      4},
    {     96,     128,     3,      1,      4},
};

static const struct tile_policy by_key_large_sm80[] = {
    /* bytes  threads  items  rounds  blocks */
    {      2,     256,    28,      2,      5},
    {      3,     256,    28,      2,      3},
    {      4,     256,    12,      3,      4},
    {      6,     256,    12,      2,      4},
    {      8,     256,    12,      2,      3},
    {     10,     256,    10,      2,      3},
    {     12,     512,     6,      2,      2},
    {     16,     256,     6,      2,      3},
    {     20,     256,     5,      2,      3},
    {     24,     512,     3,      2,      2},
    {     32,     256,     3,      2,      3},
    {     48,     128,     3,      2,      4},
    {     96,     128,     3,      1,      4},
};

static const struct tile_tuning by_key_sm90 = {
    .small = by_key_small_sm90, .large = by_key_large_sm90, .small_bytes = 128 << 20, .lookahead_bytes = 4 << 20};
static const struct tile_tuning by_key_sm80 = {
    .small = by_key_small, .large = by_key_large_sm80, .small_bytes = 16 << 20, .lookahead_bytes = 4 << 20};
static const struct tile_tuning by_key_portable = {
    .small = by_key_small, .large = by_key_small, .small_bytes = 16 << 20, .lookahead_bytes = 4 << 20};

static const struct tuned_gpu by_key_tunings[] = {
    {        90, &by_key_sm90,     "H100 80GB HBM3"},
    {        80, &by_key_sm80,     nullptr},
    {OTHER_GPUS, &by_key_portable, nullptr},
};

/* Run-length encoding and non-trivial runs. */
static const struct tile_policy lengths_small[] = {
    /* bytes  threads  items  rounds  blocks */
    {      2,     256,    28,      1,      5},
    {      4,     256,    28,      1,      5},
    {      8,     256,    14,      1,      5},
    {     16,     256,     7,      1,      5},
};

static const struct tile_policy lengths_large_sm90[] = {
    /* bytes  threads  items  rounds  blocks */
    {      2,     128,    28,      2,     10},
    {      4,     512,    28,      2,      2},
    {      8,     512,    14,      2,      2},
    {     16,     512,     7,      2,      2},
};

static const struct tile_policy lengths_large_sm80[] = {
    /* bytes  threads  items  rounds  blocks */
    {      2,     128,    28,      2,     10},
    {      4,     256,    12,      3,      4},
    {      8,     256,     6,      3,      4},
    {     16,     256,     3,      3,      4},
};

static const struct tile_tuning lengths_sm90 = {
    .small = lengths_small, .large = lengths_large_sm90, .small_bytes = 64 << 20, .lookahead_bytes = 4 << 20};
static const struct tile_tuning lengths_sm80 = {
    .small = lengths_small, .large = lengths_large_sm80, .small_bytes = 8 << 20, .lookahead_bytes = 4 << 20};
static const struct tile_tuning lengths_portable = {
    .small = lengths_small, .large = lengths_small, .small_bytes = 8 << 20, .lookahead_bytes = 4 << 20};

static const struct tuned_gpu lengths_tunings[] = {
    {        90, &lengths_sm90,     "H100 80GB HBM3"},
    {        80, &lengths_sm80,     nullptr},
    {OTHER_GPUS, &lengths_portable, nullptr},
};
/* clang-format on */

enum { DENSE_PERCENT = 25 }; /* of a warp's items that are marks, from which on it tests each to list them */

#endif
