/* A slice that the members of a cluster hold between them, each its own stretch, for direct.h. Every thread calls these
 * functions, with a block barrier between any two calls. */
#ifndef CPRIM_TOPK_KERNELS_SPREAD_H
#define CPRIM_TOPK_KERNELS_SPREAD_H

#include "topk/kernels/source.h"

#define SPREAD (CLUSTERED && LOADS == 0)
#define DIGIT_BINS (1 << DIGIT_BITS)
#define OWN_BINS (DIGIT_BINS / TEAM)

struct __attribute__((aligned(OWN_BINS * 4 < 16 ? OWN_BINS * 4 : 16))) own_bins {
    u32 count[OWN_BINS];
};

/* A holder has the items from first_held to end_of_held. Those of a packed row have even shares, in whole warps'. */
#if STAGE == PACKS_OF_ROWS
FN u32 holders(const struct source *source) { return source->holders; }
FN u32 holder(const struct source *source) { return member() & (source->holders - 1); }

FN u32 most_held(const struct source *source) {
    const u32 warps = (source->length + WARP * HELD - 1) / (WARP * HELD);
    return ((warps + source->holders - 1) >> (bit_length(source->holders) - 1)) * WARP * HELD;
}
#else
FN u32 holders(const struct source *) { return SPREAD ? members() : 1; }
FN u32 holder(const struct source *) { return SPREAD ? member() : 0; }
FN u32 most_held(const struct source *) { return TEAM * HELD; }
#endif

FN u32 first_held(const struct source *source) { return holder(source) * most_held(source); }

FN u32 end_of_held(const struct source *source) {
    return STAGE == PACKS_OF_ROWS ? min_u32(source->length, first_held(source) + most_held(source)) : source->length;
}

#if SPREAD
#include "simt/cluster.h"

static_assert(OWN_BINS <= 4 && TEAM * HELD < 1 << 16, "a thread's bins fit one post");

struct spread_shared {
    struct cluster_slots cluster;
    u64 counts[2][TEAM_WARPS][MAX_CLUSTER];
    u64 bins[MAX_CLUSTER][WARP];
};

struct spread {
    struct spread_shared *shared;
    struct cluster cluster;
    u32 holders, holder;
};

FN struct spread open_spread(struct spread_shared *shared) {
    const struct spread spread = {shared, cluster_open(&shared->cluster), 0, 0};
    return spread;
}

FN void join_holders(struct spread *spread, const struct source *source) {
    spread->holders = holders(source);
    spread->holder = holder(source);
}

FN bool is_only_holder(const struct spread *spread) { return STAGE == PACKS_OF_ROWS && spread->holders == 1; }

FN u32 member_of(const struct spread *spread, u32 holder) { return member() - spread->holder + holder; }

/* Sums `count`, which is the same in all lanes of a warp, over this warp of every holder. */
FN u32 sum_over_holders(struct spread *spread, u32 count, u32 *earlier) {
    *earlier = 0;
    if (is_only_holder(spread)) return count;
    mailbox_t *const mailbox = start_exchange(&spread->cluster);
    u64 *const counts = spread->shared->counts[spread->cluster.exchanges % 2][team_warp()];
    if (lane_index() < spread->holders)
        mailbox_post(mailbox, member_of(spread, lane_index()), counts + spread->holder, count);
    finish_exchange(&spread->cluster, spread->holders * TEAM_WARPS * (u32)sizeof(u64));
    count = lane_index() < spread->holders ? (u32)counts[lane_index()] : 0;
    *earlier = warp_sum(lane_index() < spread->holder ? count : 0);
    return warp_sum(count);
}

/* Sums the bins of one warp, the `chosen` one in every holder. */
FN struct own_bins bins_of_holders(struct spread *spread, struct own_bins bins, bool chosen) {
    if (is_only_holder(spread)) return bins;
    mailbox_t *const mailbox = start_exchange(&spread->cluster);
    u64 packed = 0;
    UNROLL
    for (u32 at = 0; at < OWN_BINS; at++) packed |= (u64)bins.count[at] << 16 * at;
    UNROLL_BY(4)
    for (u32 other = 0; chosen && other < spread->holders; other++)
        mailbox_post(mailbox, member_of(spread, other), &spread->shared->bins[spread->holder][lane_index()], packed);
    finish_exchange(&spread->cluster, spread->holders * WARP * (u32)sizeof packed);

    struct own_bins sums = {{0}};
    UNROLL_BY(4)
    for (u32 other = 0; chosen && other < spread->holders; other++) {
        packed = spread->shared->bins[other][lane_index()];
        UNROLL
        for (u32 at = 0; at < OWN_BINS; at++) sums.count[at] += (u16)(packed >> 16 * at);
    }
    return sums;
}
#else
struct spread_shared {
    bool unused;
};

struct spread {
    bool unused;
};

FN struct spread open_spread(struct spread_shared *) {
    const struct spread spread = {false};
    return spread;
}

FN void join_holders(struct spread *, const struct source *) {}

FN u32 sum_over_holders(struct spread *, u32 count, u32 *earlier) {
    *earlier = 0;
    return count;
}

FN struct own_bins bins_of_holders(struct spread *, struct own_bins bins, bool) { return bins; }
#endif

#endif
