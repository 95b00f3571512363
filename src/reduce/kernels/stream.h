/* A warp streams through a long stretch of items, and works on one round while the next is being staged. */
#ifndef CPRIM_REDUCE_KERNELS_STREAM_H
#define CPRIM_REDUCE_KERNELS_STREAM_H

#include "reduce/kernels/params.h"
#include "simt/tally.h"

static_assert(ROUNDS == 1, "a stream takes one round at a time");

/* Starts staging a round, of which `left` items, if any, are wanted. */
FN void start_round(in_t *staged, const in_t *items, i32 left) {
    if (left > 0)
        start_staging(staged, items, (u32)LESSER(left, ROUND_ITEMS) * sizeof(in_t), ROUND_ITEMS * sizeof(in_t),
                      IN_ALIGNMENT);
}

/* This lane's items of the round that starts at `first`, less the `absent` ones at their end. */
FN value_t fold_lane(const in_t *items, i64 first, u32 absent) {
#if HAS_POSITION
    in_t best = items[0];
    u32 best_at = 0;
    UNROLL
    for (u32 at = 1; at < ITEMS; at++) {
        const bool better = !(absent >> at & 1) && displaces(number_of(best), number_of(items[at]));
        best = better ? items[at] : best;
        best_at = better ? at : best_at;
    }
    return value_of(best, first + (lane_index() * ITEMS + best_at));
#else
    value_t value = value_of(items[0], first);
    UNROLL
    for (u32 at = 1; at < ITEMS; at++)
        if (!(absent >> at & 1)) value = combine(value, number_of(items[at]));
    return value;
#endif
}

/* Adds a round to the carry. */
FN void fold_round(struct carry *carry, const in_t *staged, i64 first, u32 absent) {
    in_t items[ITEMS];
    read_element(items, staged, lane_index(), sizeof items);
    const value_t value = join_values(fold_lane(items, first, absent), warp_ballot(!(absent & 1)));
    carry->value = carry->filled && lane_index() == 0 ? combine(carry->value, value) : value;
    carry->filled = true;
}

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
