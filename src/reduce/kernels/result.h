/* Writing the result of a reduction. */
#ifndef CPRIM_REDUCE_KERNELS_RESULT_H
#define CPRIM_REDUCE_KERNELS_RESULT_H

#include "reduce/kernels/params.h"
#include "simt/items.h"

/* `start` is the position of the segment's first item. */
FN void write_result(const struct reduce_params *params, i64 segment, bool filled, value_t value,
                     [[maybe_unused]] i64 start) {
    out_t result = {};
    COPY_BYTES(&result, &params->identity, OUT_BYTES);
#if HAS_POSITION
    write_index(params->indices, params->wide_indices, segment, filled ? value.position - start : -1);
    if (params->out) store_result(params->out, segment, filled ? out_of(value.number) : result);
#else
    store_result(params->out, segment, filled ? out_of(value) : result);
#endif
}

#endif
