/* The operator on the largest structs, in place of operator.h. They would not fit the registers, and each copy of the
 * code that moves or combines one adds to the compilation. So they stay in shared memory, a value only points to one,
 * and a single function combines them. */
#ifndef CPRIM_SIMT_STRUCTS_H
#define CPRIM_SIMT_STRUCTS_H

#include "simt/stage.h"

static_assert(ROUNDS == 1, "a lane's structs are neighbours");

#define IN_ALIGNMENT STRUCT_UNIT

/* As they lie in shared memory. */
typedef struct __attribute__((aligned(LESSER(PITCH & -PITCH, VECTOR_BYTES)))) {
    u32 words[PITCH / sizeof(u32)];
} in_t;
typedef in_t *value_t;

/* Puts the combination in the place of the later one. */
OUTLINED void prepend(const in_t *earlier, in_t *later) {
    u32 a[STRUCT_WORDS], b[STRUCT_WORDS];
    read_element(a, pinned_shared(earlier), 0, sizeof a);
    read_element(b, pinned_shared(later), 0, sizeof b);
    user_combine(b, a, b);
    write_element(pinned_shared(later), 0, b, sizeof b);
}

OUTLINED void replace(const in_t *source, in_t *replaced) {
    *(in_t *)pinned_shared(replaced) = *(const in_t *)pinned_shared(source);
}

/* For the whole warp, which it synchronises. */
FN void copy_struct(in_t *to, const void *from) {
    NO_UNROLL
    for (u32 at = lane_index(); at < STRUCT_WORDS; at += WARP) to->words[at] = ((const u32 *)from)[at];
    warp_sync();
}

FN value_t no_value() { return nullptr; }

FN value_t value_of_lane(value_t value, u32 lane) {
    rotate_bytes((void *)&value, sizeof(value_t), lane_index() - lane);
    return value;
}

/* Each lane's struct gets those of the lanes before it, back to the nearest in `fresh`. Stretches of lanes double with
 * each step, and the upper half of one takes the last of the lower: so no struct is both read and written in a step. */
FN void scan_lanes(value_t value, u32 fresh) {
    const u32 lane = lane_index(), reach = leading_zeros((fresh | 1) << (WARP - 1 - lane));
    warp_sync();
    NO_UNROLL
    for (u32 half = 1; half < WARP; half *= 2) {
        const u32 distance = (lane & (half - 1)) + 1;
        const in_t *const below = value_of_lane(value, lane - distance);
        if (lane & half && distance <= reach) prepend(below, value);
        warp_sync();
    }
}

/* The join of the values of the lanes in `live`, for all lanes. Those are at least one, and neighbours. */
FN value_t join_values(value_t value, u32 live) {
    scan_lanes(value, ~(live & live << 1));
    return value_of_lane(value, WARP - 1 - leading_zeros(live));
}

/* A head is an item that starts afresh, and `heads` has a bit for each among this lane's. Each of a warp's items gets
 * those before it in its lane, back to a head. The last of a lane also gets those of earlier lanes. */
FN void sweep_lanes(in_t *items, u32 heads) {
    in_t *const own = items + lane_index() * ITEMS;
    NO_UNROLL
    for (u32 at = 1; at < ITEMS; at++)
        if (!(heads >> at & 1)) prepend(own + at - 1, own + at);
    scan_lanes(own + ITEMS - 1, warp_ballot(heads != 0));
}

/* Makes each item before a head, and the last, the combination of all back to the head before that. */
FN void reduce_between_heads(in_t *items, u32 heads) {
    sweep_lanes(items, heads);
    in_t *const own = items + lane_index() * ITEMS;
    if (lane_index() > 0 && heads && !(heads & 1)) prepend(own - 1, own + trailing_zeros(heads) - 1);
    warp_sync();
}

#endif
