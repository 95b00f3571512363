/* The GPU policies of transform. */
#ifndef CPRIM_TUNING_TRANSFORM_H
#define CPRIM_TUNING_TRANSFORM_H

#include "tuning/map.h"

/* clang-format off */
static const struct map_tuning transform_sm90 = {
    /* threads  group  bytes  loads    threads   bytes  blocks  spare */
           256,     8,    16,     4,       256,  32768,      6,    28};

static const struct map_tuning transform_sm80 = {
    /* threads  group  bytes  loads    threads   bytes  blocks  spare */
           256,    16,    32,     4,       256,  24576,      6,    28};

static const struct map_tuning transform_portable = {
    /* threads  group  bytes  loads    threads   bytes  blocks  spare */
           256,    16,    32,     4,       256,  14336,      4,    28};

static const struct tuned_gpu transform_tunings[] = {
    {        90, &transform_sm90,     "H100 80GB HBM3"},
    {        80, &transform_sm80,     nullptr},
    {OTHER_GPUS, &transform_portable, nullptr},
};
/* clang-format on */

#endif
