/* Reductions and scans over the 32 lanes of a warp. Every lane calls them, and every lane gets the result. */
#ifndef CPRIM_SIMT_WARP_H
#define CPRIM_SIMT_WARP_H

#include "simt/simt.h"

#define WARP 32

FN u32 lane_index() { return thread_index() % WARP; }

FN u32 lanes_below() { return (1u << lane_index()) - 1; }

/* Tells the compiler that all lanes hold the same value, so that it need not prepare for them to diverge. */
FN u32 uniform(u32 value) { return lane_read(value, 0); }

/* Adds to a counter in shared memory once for the warp, and returns what it was. */
FN u32 warp_reserve(u32 *counter, u32 amount) { return uniform(first_lane_add(counter, amount)); }

/* The sum over each `lanes` neighbours, a power of two. */
FN u32 neighbours_sum(u32 value, u32 lanes) {
    UNROLL
    for (u32 mask = 1; mask < lanes; mask *= 2) value += lane_read_xor(value, mask);
    return value;
}

#if ARCHITECTURE >= 80 && !defined(REDUCE_BY_SHUFFLES)
FN u32 warp_sum(u32 value) { return native_warp_sum(value); }
FN u32 warp_min(u32 value) { return native_warp_min(value); }
FN u32 warp_max(u32 value) { return native_warp_max(value); }
#else
FN u32 warp_sum(u32 value) { return neighbours_sum(value, WARP); }

FN u32 warp_min(u32 value) {
    UNROLL
    for (u32 mask = 1; mask < WARP; mask *= 2) value = min_u32(value, lane_read_xor(value, mask));
    return value;
}

FN u32 warp_max(u32 value) { return ~warp_min(~value); }
#endif

FN u64 warp_min_64(u64 value) {
    const u32 high = warp_min((u32)(value >> 32));
    return (u64)high << 32 | warp_min((u32)(value >> 32) == high ? (u32)value : ~0u);
}

/* Right in the first `lanes` lanes only. */
FN u32 leading_lanes_inclusive_sum(u32 value, u32 lanes) {
    UNROLL
    for (u32 distance = 1; distance < lanes; distance *= 2) value = lane_add_below(value, distance);
    return value;
}

FN u32 warp_inclusive_sum(u32 value) { return leading_lanes_inclusive_sum(value, WARP); }

/* As if each lane added its own amount to the counter, but with one atomic. */
FN u32 warp_reserve_each(u32 *counter, u32 amount) {
    return warp_reserve(counter, warp_sum(amount)) + warp_inclusive_sum(amount) - amount;
}

#endif
