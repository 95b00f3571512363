/* Policies for scans. */
#ifndef CPRIM_TUNING_SCAN_H
#define CPRIM_TUNING_SCAN_H

#include "tuning/tiles.h"

/* clang-format off */
static const struct tile_policy scan_small[] = {
    /* bytes  threads  items  rounds  blocks */
    {      1,     256,    32,      1,      5},
    {      2,     256,    24,      1,      5},
    {      4,     256,    20,      1,      6},
    {      8,     512,    10,      1,      3},
    {     16,     256,     5,      1,      4},
    {     80,     128,     3,      1,      4},
};

static const struct tile_policy scan_large_sm90[] = {
    /* bytes  threads  items  rounds  blocks */
    {      1,     256,    24,      6,      4},
    {      2,     256,    24,      4,      4},
    {      4,     256,    12,      2,      6},
    {      8,     256,     6,      2,      6},
    {     16,     256,     3,      4,      4},
    {     32,     256,     3,      2,      4},
    {     80,     128,     3,      2,      4},
};

static const struct tile_policy scan_large_sm80[] = {
    /* bytes  threads  items  rounds  blocks */
    {      1,     256,    32,      4,      4},
    {      2,     256,    24,      3,      4},
    {      4,     256,    12,      3,      4},
    {      8,     256,     6,      3,      4},
    {     16,     256,     3,      3,      4},
    {     32,     256,     3,      2,      3},
    {     80,     128,     3,      2,      3},
};

static const struct tile_tuning scan_sm90 = {
    .small = scan_small, .large = scan_large_sm90, .small_bytes = 16 << 20, .lookahead_bytes = 2 << 20};
static const struct tile_tuning scan_sm80 = {
    .small = scan_small, .large = scan_large_sm80, .small_bytes = 8 << 20, .lookahead_bytes = 2 << 20};
static const struct tile_tuning scan_portable = {
    .small = scan_small, .large = scan_small, .small_bytes = 8 << 20, .lookahead_bytes = 2 << 20};

static const struct tuned_gpu scan_tunings[] = {
    {        90, &scan_sm90,     "H100 80GB HBM3"},
    {        80, &scan_sm80,     nullptr},
    {OTHER_GPUS, &scan_portable, nullptr},
};
/* clang-format on */

#endif
