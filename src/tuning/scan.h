/* Policies for scans. Measured on an H100 80GB HBM3, up to 16 bytes a value. */
#ifndef CPRIM_TUNING_SCAN_H
#define CPRIM_TUNING_SCAN_H

#include "tuning/tiles.h"

/* clang-format off */
static const struct tile_policy scan_portable[] = {
    /* bytes  threads  items  rounds  blocks */
    {      1,     256,    32,      1,      5},
    {      2,     256,    24,      1,      5},
    {      4,     256,    12,      1,      6},
    {      8,     256,     6,      1,      5},
    {     16,     256,     3,      1,      4},
    {     64,     128,     3,      1,      4},
    {    256,     128,     1,      1,      2},
};

static const struct tile_policy scan_sm90[] = {
    /* bytes  threads  items  rounds  blocks */
    {      1,     256,    32,      6,      4},
    {      2,     256,    24,      4,      4},
    {      4,     256,    12,      4,      4},
    {      8,     256,     6,      4,      4},
    {     16,     256,     3,      4,      4},
    {     32,     256,     3,      2,      3},
    {     64,     128,     3,      2,      4},
    {    256,     128,     1,      1,      2},
};
/* clang-format on */

static const struct tile_tuning scan_tuning = {scan_portable, scan_sm90, 8 << 20, 2 << 20};

#endif
