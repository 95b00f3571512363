/* Policies for runs. Measured on an H100 80GB HBM3, up to 16 bytes a value. */
#ifndef CPRIM_TUNING_RUNS_H
#define CPRIM_TUNING_RUNS_H

#include "tuning/tiles.h"

/* clang-format off */
static const struct tile_policy by_key_portable[] = {
    /* bytes  threads  items  rounds  blocks */
    {      4,     256,    28,      1,      4},
    {      8,     256,    12,      1,      4},
    {     12,     256,    10,      1,      4},
    {     20,     256,     6,      1,      4},
    {     32,     256,     5,      1,      4},
    {     80,     128,     3,      1,      4},
    {    272,     128,     1,      1,      2},
};

static const struct tile_policy by_key_sm90[] = {
    /* bytes  threads  items  rounds  blocks */
    {      2,     256,    28,      3,      5},
    {      3,     256,    28,      2,      5},
    {      4,     256,    28,      2,      4},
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
    {     80,     128,     3,      1,      4},
    {    272,     128,     1,      1,      2},
};

/* Run-length encoding and non-trivial runs. */
static const struct tile_policy lengths_portable[] = {
    /* bytes  threads  items  rounds  blocks */
    {      2,     256,    28,      1,      5},
    {      4,     256,    20,      1,      4},
    {      8,     256,    10,      1,      4},
    {     16,     256,     5,      1,      4},
};

static const struct tile_policy lengths_sm90[] = {
    /* bytes  threads  items  rounds  blocks */
    {      2,     128,    28,      2,     10},
    {      4,     512,    28,      2,      2},
    {      8,     512,    14,      2,      2},
    {     16,     512,     7,      2,      2},
};
/* clang-format on */

static const struct tile_tuning by_key_tuning = {by_key_portable, by_key_sm90, 16 << 20, 4 << 20};
static const struct tile_tuning lengths_tuning = {lengths_portable, lengths_sm90, 8 << 20, 4 << 20};

enum { DENSE_PERCENT = 25 }; /* of a warp's items that are marks, from which on it tests each to list them */

#endif
