/* Reading the offsets of segments. */
#ifndef CPRIM_SORT_KERNELS_OFFSETS_H
#define CPRIM_SORT_KERNELS_OFFSETS_H

#include "sort/kernels/items.h"

/* With their width known, loads of offsets need no branch and can overlap. */
FN i64 offset_at(const struct sort_params *params, i64 segment) {
    if (WIDE) return clamp_i64(((const i64 *)params->offsets.data)[segment], 0, params->count);
    const i32 offset = ((const i32 *)params->offsets.data)[segment];
    return min_u32(offset > 0 ? offset : 0, (u32)min_i64(params->count, ~0u));
}

#endif
