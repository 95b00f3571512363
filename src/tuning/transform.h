/* The GPU policies of transform. */
#ifndef CPRIM_TUNING_TRANSFORM_H
#define CPRIM_TUNING_TRANSFORM_H

#include "tuning/map.h"

/* clang-format off */
/*                                                    threads  bytes  loads    threads   bytes  blocks  spare     measured on */
static const struct map_tuning transform_sm90     = {     512,    16,     4,       256,  32768,      6,    28};  /* H100 80GB HBM3 */
static const struct map_tuning transform_portable = {     256,    32,     4,       256,  14336,      4,    28};
/* clang-format on */

static inline const struct map_tuning *transform_tuning_for(int architecture) {
    return architecture == 90 ? &transform_sm90 : &transform_portable;
}

#endif
