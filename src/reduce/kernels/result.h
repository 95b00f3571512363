/* Writing the result of a reduction. */
#ifndef CPRIM_REDUCE_KERNELS_RESULT_H
#define CPRIM_REDUCE_KERNELS_RESULT_H

#include "reduce/kernels/params.h"
#include "simt/tally.h"

/* `start` is the position of the segment's first item. */
FN void write_result(const struct reduce_params *params, i64 segment, bool filled, value_t value,
                     [[maybe_unused]] i64 start) {
    out_t result;
    COPY_BYTES(&result, &params->identity, sizeof result);
#if HAS_POSITION
    const i64 index = filled ? value.position - start : -1;
    if (params->wide_indices)
        ((i64 *)params->indices)[segment] = index;
    else
        ((i32 *)params->indices)[segment] = (i32)index;
    if (params->out) ((out_t *)params->out)[segment] = filled ? out_of(value.number) : result;
#else
    ((out_t *)params->out)[segment] = filled ? out_of(value) : result;
#endif
}

#endif
