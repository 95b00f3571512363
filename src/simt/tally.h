/* A tally sums up a stretch of items. Tallies are joined across the lanes of a warp, and the warps of a block. */
#ifndef CPRIM_SIMT_TALLY_H
#define CPRIM_SIMT_TALLY_H

#if IN_SHARED
#include "simt/structs.h"
#else
#include "simt/operator.h"
#endif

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
#if IN_SHARED
    in_t of_warps[WARPS], of_before; /* what those tallies point to */
    in_t watched[TILE_GROUP];        /* the values of other tiles */
    in_t given;                      /* the call's initial value or identity */
#endif
    u32 tile;
};
#define STAGES_START BLOCK_SHARED_BYTES(THREADS, CLUSTERED, sizeof(value_t), IN_SHARED ? PITCH : 0)
static_assert(sizeof(struct block_shared) <= STAGES_START, "the host reserves enough shared memory");

FN struct tally no_tally() {
    const struct tally tally = {0, false, no_value()};
    return tally;
}

/* Like no_tally, but spares zeroing a large value, and one in shared memory keeps its place. */
FN struct tally emptied(struct tally tally) {
    const struct tally none = {0, false, IS_LARGE ? tally.value : no_value()};
    return none;
}

/* Structs in shared memory are joined by the first lane of a warp for all, in the place of b's. */
FN struct tally join(struct tally a, struct tally b) {
    if (a.filled && !(HAS_HEADS && b.heads)) {
#if IN_SHARED
        if (lane_index() == 0) (b.filled ? prepend(a.value, b.value) : replace(a.value, b.value));
#else
        if (b.filled) a.value = combine(a.value, b.value);
        b.value = a.value;
#endif
        b.filled = true;
    }
    b.heads = HAS_HEADS ? a.heads + b.heads : 0;
    return b;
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
#if IN_SHARED
    if (own.filled) copy_struct(&shared->of_warps[warp], own.value);
    own.value = &shared->of_warps[warp];
#endif
    if (lane_index() == 0) shared->warps[warp] = own;
    block_sync();
#if IN_SHARED
    NO_UNROLL
    for (u32 at = 1; at < WARPS && thread_index() == 0; at++)
        shared->warps[at] = join(shared->warps[at - 1], shared->warps[at]);
    block_sync();
    return shared->warps[(warp ? warp : WARPS) - 1];
#else
    return join_lanes(lane_index() < (warp ? warp : WARPS) ? shared->warps[lane_index()] : no_tally());
#endif
}

#endif
