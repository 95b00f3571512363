/* A tally sums up a stretch of items. Tallies are joined across the lanes of a warp, and the warps of a block. */
#ifndef CPRIM_SIMT_TALLY_H
#define CPRIM_SIMT_TALLY_H

#include "simt/operator.h"

/* Define HAS_HEADS as 0 where there never are any. */
struct tally {
    u64 heads;
    bool filled;   /* whether there is a value: the operator is never given anything but real items */
    value_t value; /* since the last head */
};
static_assert(sizeof(struct tally) <= TALLY_BYTES(sizeof(value_t)), "the host reserves enough memory");

struct block_shared {
    struct tally warps[WARPS], before;
#if CLUSTERED
    struct tally members[MAX_CLUSTER];
    mailbox_t mailbox;
#endif
    u32 tile;
};
#define STAGES_START BLOCK_SHARED_BYTES(THREADS, CLUSTERED, sizeof(value_t))
static_assert(sizeof(struct block_shared) <= STAGES_START, "the host reserves enough shared memory");

FN struct tally no_tally() {
    const struct tally tally = {0, false, no_value()};
    return tally;
}

/* Like no_tally, but spares zeroing a large value. */
FN struct tally emptied(struct tally tally) {
    const struct tally none = {0, false, IS_LARGE ? tally.value : no_value()};
    return none;
}

FN struct tally join(struct tally a, struct tally b) {
    if (a.filled && !(HAS_HEADS && b.heads)) {
        if (b.filled) a.value = combine(a.value, b.value);
        b.value = a.value;
        b.filled = true;
    }
    b.heads = HAS_HEADS ? a.heads + b.heads : 0;
    return b;
}

/* The join of the values of the lanes in `live`, for all lanes. Those are at least one, and neighbours. */
FN value_t join_values(value_t value, u32 live) {
    if (live & (live - 1)) {
        UNROLL_IF_SMALL(5)
        for (u32 distance = 1; distance < WARP; distance *= 2) {
            const value_t above = rotate_value(value, WARP - distance);
            if ((live & live >> distance) >> lane_index() & 1) value = combine(value, above);
        }
    }
    return value_of_lane(value, trailing_zeros(live));
}

/* The join of all lanes' tallies, for all lanes. None without a head or a value may lie between two with a value. */
FN struct tally join_lanes(struct tally tally) {
    enum { LOW_BITS = 27 }; /* of which 32 add up in a word */
    u32 live = warp_ballot(tally.filled);
    if (HAS_HEADS) {
        live &= ~0u << (31 - leading_zeros(warp_ballot(tally.heads != 0) | 1));
        tally.heads =
            ((u64)warp_sum((u32)(tally.heads >> LOW_BITS)) << LOW_BITS) + warp_sum((u32)tally.heads % (1u << LOW_BITS));
    }
    tally.filled = live != 0;
    if (live) tally.value = join_values(tally.value, live);
    return tally;
}

/* For the whole block, which it synchronises. Lane 0 gives its warp's tally. The first warp gets the join of all, and
 * each other warp that of the warps before it. */
FN struct tally join_warps(struct block_shared *shared, u32 warp, struct tally own) {
    if (lane_index() == 0) shared->warps[warp] = own;
    block_sync();
    return join_lanes(lane_index() < (warp ? warp : WARPS) ? shared->warps[lane_index()] : no_tally());
}

#endif
