/* A block reduces a stretch by an operator that commutes. Items go straight to registers, one at a time, so the
 * order of a floating sum does not depend on their address. */
#ifndef CPRIM_REDUCE_KERNELS_ANY_ORDER_H
#define CPRIM_REDUCE_KERNELS_ANY_ORDER_H

#include "reduce/kernels/result.h"

#define TALLY_LOADS 8 /* under way at once */

/* What changes nothing that it is combined with. The call's own identity may be anything. */
FN in_t neutral_item() {
    const in_t ones = (in_t) ~(in_t)0, top_bit = (in_t)(ones ^ ones >> 1), least = SIGNED ? top_bit : 0;
    if (IN_FORMAT) return OPERATOR == OP_SUM ? top_bit : (in_t)(IN_FORMAT >> 1 & IN_FORMAT); /* -0 and 1 */
    if (OPERATOR == OP_MIN || OPERATOR == OP_MAX) return OPERATOR == OP_MIN ? (in_t)~least : least;
    return OPERATOR == OP_AND ? ones : OPERATOR == OP_PRODUCT;
}

FN value_t neutral_value() { return number_of(neutral_item()); }

/* Of the first `lanes`, for lane 0. */
FN value_t join_first_lanes(value_t value, u32 lanes) {
    UNROLL
    for (u32 distance = WARP / 2; distance > 0; distance /= 2)
        if (distance < lanes) value = combine(value, rotate_value(value, WARP - distance));
    return value;
}

/* For thread 0. */
FN value_t join_threads(value_t value) {
    value_t *const warps = (value_t *)shared_memory(0);
    value = join_first_lanes(value, WARP);
    if (lane_index() == 0) warps[thread_index() / WARP] = value;
    block_sync();
    return thread_index() < WARP ? join_first_lanes(lane_index() < WARPS ? warps[lane_index()] : neutral_value(), WARPS)
                                 : value;
}

/* Of every THREADS-th item, as far as they lie among the next `left`. */
FN value_t fold_thread(const in_t *items, i32 left) {
    in_t loaded[ITEMS];
    UNROLL
    for (i32 at = 0; at < ITEMS; at++) loaded[at] = at * THREADS < left ? items[at * THREADS] : neutral_item();
    value_t value = number_of(loaded[0]);
    UNROLL
    for (i32 at = 1; at < ITEMS; at++) value = combine(value, number_of(loaded[at]));
    return value;
}

FN struct tally reduce_stretch(const struct reduce_params *params, struct stretch stretch) {
    value_t value = neutral_value();
    const in_t *items = (const in_t *)params->in + stretch.start + thread_index();
    i64 left = stretch.end - stretch.start - thread_index();
    NO_UNROLL
    for (; left + thread_index() >= BLOCK_ROUND_ITEMS; left -= BLOCK_ROUND_ITEMS, items += BLOCK_ROUND_ITEMS)
        value = combine(value, fold_thread(items, BLOCK_ROUND_ITEMS));
    if (left > 0) value = combine(value, fold_thread(items, (i32)left));
    const struct tally tally = {0, stretch.end > stretch.start, join_threads(value)};
    return tally;
}

FN struct tally join_blocks(const struct tally *tallies, u32 count) {
    struct tally tally = {0, true, neutral_value()};
    NO_UNROLL
    for (u32 first = thread_index(); first < count; first += TALLY_LOADS * THREADS) {
        UNROLL
        for (u32 at = 0; at < TALLY_LOADS * THREADS; at += THREADS)
            tally.value = combine(tally.value, first + at < count ? tallies[first + at].value : neutral_value());
    }
    tally.value = join_threads(tally.value);
    return tally;
}

#endif
