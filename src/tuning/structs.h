/* Policies for the structs that stay in shared memory, in reductions, scans and reduce-by-key. They have one round. */
#ifndef CPRIM_TUNING_STRUCTS_H
#define CPRIM_TUNING_STRUCTS_H

#include "tuning/tiles.h"

/* The largest structs that are held in registers. Code for the parts of words takes long to compile, in each copy. */
enum { MAX_HELD_BYTES = 80, MAX_HELD_BYTES_BELOW_WORDS = 32 };

/* clang-format off */
static const struct tile_policy struct_rows_small[] = {
    /* bytes  threads  items  rounds  blocks */
    {    292,     128,     1,      1,      4},
};

static const struct tile_policy struct_rows[] = {
    /* bytes  threads  items  rounds  blocks */
    {     48,     128,     7,      1,      4},
    {     88,     128,     5,      1,      4},
    {    152,      64,     5,      1,      4},
    {    292,      64,     2,      1,      4},
};

static const struct tile_policy struct_rows_sm90[] = {
    /* bytes  threads  items  rounds  blocks */
    {     48,     128,     9,      1,      4},
    {     88,     128,     5,      1,      4},
    {    152,     128,     5,      1,      2},
    {    292,      64,     5,      1,      2},
};

static const struct tile_tuning structs_sm90 = {
    .small = struct_rows_small, .large = struct_rows_sm90, .small_bytes = 1 << 20, .lookahead_bytes = 4 << 20};
static const struct tile_tuning structs_portable = {
    .small = struct_rows_small, .large = struct_rows, .small_bytes = 1 << 20, .lookahead_bytes = 4 << 20};

static const struct tuned_gpu struct_tunings[] = {
    {        90, &structs_sm90,     "H200"},
    {        80, &structs_portable, nullptr},
    {OTHER_GPUS, &structs_portable, nullptr},
};
/* clang-format on */

#endif
