/* A warp streams through a long stretch of items, and works on one round while the next is being staged. */
#ifndef CPRIM_REDUCE_KERNELS_STREAM_H
#define CPRIM_REDUCE_KERNELS_STREAM_H

#include "reduce/kernels/result.h"

static_assert(ROUNDS == 1, "a stream takes one round at a time");

/* Starts staging a round, of which `left` items, if any, are wanted. */
FN struct skew start_round(in_t *staged, const char *items, i32 left) {
    const struct skew none = {0, 0, 0};
    if (left <= 0) return none;
    return start_staging_items(staged, items, (u32)LESSER(left, ROUND_ITEMS), ROUND_ITEMS);
}

/* Waits for the round that is on its way to `staged` with `skew`, and starts the next, whose skew it returns. */
FN struct skew turn_round(in_t *staged, struct skew skew, in_t *next_staged, const char *next_items, i32 left) {
    finish_staging();
    const struct skew next = start_round(next_staged, next_items, left);
    settle_items(staged, skew);
    return next;
}

/* Adds a round to the carry. */
FN void fold_round(struct carry *carry, const in_t *staged, i64 first, u32 absent) {
    in_t items[ITEMS];
    read_element(items, staged, lane_index(), sizeof items);
    const value_t value =
        join_values(fold_items(items, ITEMS, first + lane_index() * ITEMS, absent), warp_ballot(!(absent & 1)));
    carry->value = carry->filled && lane_index() == 0 ? combine(carry->value, value) : value;
    carry->filled = true;
}

#endif
