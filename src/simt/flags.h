/* A thread's items as the bits of a word. */
#ifndef CPRIM_SIMT_FLAGS_H
#define CPRIM_SIMT_FLAGS_H

#include "simt/warp.h"

FN u32 rotate_left(u32 bits, u32 count) { return bits << count | bits >> (32 - count); }

/* The lowest `count` of the flags that are set. */
FN u32 first_flags(u32 flags, u32 count) {
    if (count == 0 || count >= bit_count(flags)) return count ? flags : 0;
    u32 later = flags;
    NO_UNROLL
    for (; count > 0; count--) later &= later - 1;
    return flags ^ later;
}

/* Appends `first` plus the number of each flag that is set, in rising order. */
FN void list_flags(u16 *list, u32 flags, u32 first) {
    NO_UNROLL
    for (; flags; flags &= flags - 1) *list++ = (u16)(first + 31 - leading_zeros(flags & (0 - flags)));
}

/* Given bit i for the warp's item i * WARP + lane, returns bit i for its item lane * items + i. `items` is a power of
 * two. Each step trades one bit of the lane's number for one of the flag's. */
FN u32 flags_of_neighbours(u32 flags, u32 items) {
    UNROLL
    for (u32 step = 1; step < items; step *= 2) {
        const bool upper = lane_index() & step;
        const u32 kept = ~0u / ((1u << step) + 1) ^ (upper ? ~0u : 0), other = lane_read_xor(flags, step);
        flags = (flags & kept) | (rotate_left(other, upper ? 32 - step : step) & ~kept);
    }
    const u32 pieces = WARP / items;
    return pieces == 1 ? flags : lane_read(flags, lane_index() % pieces * items + lane_index() / pieces);
}

#endif
