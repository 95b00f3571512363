/* The GPU policies of adjacent difference. */
#ifndef CPRIM_TUNING_ADJACENT_DIFFERENCE_H
#define CPRIM_TUNING_ADJACENT_DIFFERENCE_H

#include "tuning/map.h"

/* clang-format off */
static const struct map_tuning difference_sm90 = {
    /* threads  group  bytes  loads    threads   bytes  blocks  spare */
           512,    16,    16,     4,       256,  32768,      6,    28};

static const struct map_tuning difference_sm80 = {
    /* threads  group  bytes  loads    threads   bytes  blocks  spare */
           256,    16,    32,     4,       256,  24576,      6,    28};

static const struct map_tuning difference_portable = {
    /* threads  group  bytes  loads    threads   bytes  blocks  spare */
           256,    16,    32,     4,       256,  14336,      4,    28};

static const struct tuned_gpu difference_tunings[] = {
    {        90, &difference_sm90,     "H100 80GB HBM3"},
    {        80, &difference_sm80,     nullptr},
    {OTHER_GPUS, &difference_portable, nullptr},
};
/* clang-format on */

#endif
