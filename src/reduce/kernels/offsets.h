/* Reading and searching the offsets of segments. */
#ifndef CPRIM_REDUCE_KERNELS_OFFSETS_H
#define CPRIM_REDUCE_KERNELS_OFFSETS_H

#include "reduce/kernels/params.h"
#include "simt/stage.h"

typedef SIGNED_OF(OFFSET_BYTES) offset_t;

/* structs.c also serves a whole reduction, as one segment. */
FN i64 offset_at(const struct reduce_params *params, i64 index) {
    if (IN_SHARED && !params->offsets.data) return index ? params->count : 0;
    return clamp_i64(READ_ONLY((const offset_t *)params->offsets.data + index), 0, params->count);
}

/* Finds how many segments end before so many steps, of which an item takes one and a segment's end `end_steps`. The
 * warp looks for two such numbers together, at 32 places each. */
FN void search(const struct reduce_params *params, i64 end_steps, const i64 steps[2], i64 found[2]) {
    found[0] = found[1] = 0;
    for (i64 span = params->segments + 1; span > 1;) {
        span = (span + WARP - 1) / WARP;
        bool within[2];
        UNROLL
        for (u32 end = 0; end < 2; end++) {
            const i64 index = found[end] + lane_index() * span;
            within[end] = offset_at(params, min_i64(index, params->segments)) + index * end_steps <= steps[end] &&
                          index <= params->segments;
        }
        UNROLL
        for (u32 end = 0; end < 2; end++) found[end] += (31 - leading_zeros(warp_ballot(within[end]) | 1)) * span;
    }
}

#endif
