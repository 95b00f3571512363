/* Finding the edge: a narrow range of ranks that holds the k-th best candidate, by histograms. */
#ifndef CPRIM_TOPK_KERNELS_EDGE_H
#define CPRIM_TOPK_KERNELS_EDGE_H

#include "topk/kernels/crew.h"

struct edge {
    struct range range;
    u32 winners;      /* k, or all candidates if they are fewer */
    u32 above, count; /* the candidates above the range, and in it */
    u32 earlier_above, earlier_count; /* those of them that earlier members hold */
};

FN struct edge whole_edge(u32 winners, u32 count) {
    const struct edge edge = {whole_range(), winners, 0, count, 0, 0};
    return edge;
}

#if CLUSTERED
/* Every member sends its bins to all. Returns the sum for this thread's bin, and leaves the earlier members' share. */
FN u32 sum_over_members(struct crew *crew) {
    struct filter_shared *const shared = crew->shared;
    mailbox_t *const mailbox = start_exchange(&crew->cluster);
    const u32 quad = thread_index() % (BINS / 4);
    const struct vector counts = shared->bin_quads[quad];
    const u64 packed = (u64)(counts.word[3] << 16 | counts.word[2]) << 32 | counts.word[1] << 16 | counts.word[0];
    UNROLL
    for (u32 first = 0; first < MAX_MEMBERS; first += 4) {
        const u32 other = first + thread_index() / (BINS / 4);
        if (other < members()) mailbox_post(mailbox, other, (u64 *)shared->member_bins[member()] + quad, packed);
    }
    finish_exchange(&crew->cluster, members() * BINS * (u32)sizeof(u16));

    u32 total = 0, earlier = 0;
    UNROLL
    for (u32 other = 0; other < MAX_MEMBERS; other++) {
        if (other == member()) earlier = total;
        if (other < members()) total += shared->member_bins[other][thread_index()];
    }
    shared->earlier[team_warp()][lane_index()] = earlier;
    earlier = warp_sum(earlier);
    if (lane_index() == 0) shared->earlier[team_warp()][WARP] = earlier;
    return total;
}

FN void count_earlier(const struct filter_shared *shared, struct edge *edge, u32 warp, u32 lane) {
    const u32 in_warps = lane_index() < warp ? shared->earlier[lane_index()][WARP] : 0;
    edge->earlier_above += warp_sum(in_warps + (lane_index() < lane ? shared->earlier[warp][lane_index()] : 0));
    edge->earlier_count = shared->earlier[warp][lane];
}
#endif

/* Narrows the edge to the bin of the k-th best. Bin 0 starts at `top`, and each is 2^shift wide, but the first and the
 * last reach to the ends of the old edge. Every warp works the bin out for itself, which saves a barrier. */
FN void choose_bin(struct crew *crew, enum scope scope, struct edge *edge, rank_t top, u32 shift) {
    struct filter_shared *const shared = crew->shared;
    team_sync();
    u32 in_bin = shared->bins[team_thread()];
#if CLUSTERED
    if (scope == WHOLE_CREW) in_bin = sum_over_members(crew);
#endif
    shared->running_totals[team_warp()][lane_index()] = warp_inclusive_sum(in_bin);
    team_sync();
    shared->bins[team_thread()] = 0;

    const u32 in_warp = lane_index() < TEAM_WARPS ? shared->running_totals[lane_index()][WARP - 1] : 0;
    const u32 through_warp = edge->above + leading_lanes_inclusive_sum(in_warp, TEAM_WARPS);
    edge->winners = min_u32(edge->winners, lane_read(through_warp, TEAM_WARPS - 1));
    const u32 warp = bit_count(warp_ballot(lane_index() < TEAM_WARPS && through_warp < edge->winners));
    const u32 before_warp = lane_read(through_warp - in_warp, warp);
    const u32 through_bin = before_warp + shared->running_totals[warp][lane_index()];
    const u32 lane = bit_count(warp_ballot(through_bin < edge->winners)), bin = warp * WARP + lane;
    const u32 before_bin = lane_read(through_bin, lane - 1);
    edge->above = lane ? before_bin : before_warp;
    edge->count = lane_read(through_bin, lane) - edge->above;
#if CLUSTERED
    if (scope == WHOLE_CREW) count_earlier(shared, edge, warp, lane);
#endif
    (void)scope;

    const rank_t high = top - ((rank_t)bin << shift), extent = ((rank_t)1 << shift) - 1;
    if (bin > 0) edge->range.high = high;
    if (bin < BINS - 1) edge->range.low = high - min_rank(high - edge->range.low, extent);
}

/* The first histogram needs only keys, and takes their range from the first tile. It is usually the only one. */
FN struct edge first_edge(struct crew *crew, u32 count, u32 k, struct range likely) {
    const bits_t top = key_in(likely.high);
    const u32 shift = bit_length((top - key_in(likely.low)) / BINS);
    UNROLL_BY(2)
    for (u32 at = team_thread(); at < count; at += TEAM) {
        const bits_t key = item_key(key_in(crew->shared->candidates[at]));
        shared_add(&crew->shared->bins[(u32)min_key((top - min_key(key, top)) >> shift, BINS - 1)], 1);
    }
    struct edge edge = whole_edge(k, 0);
    choose_bin(crew, WHOLE_CREW, &edge, rank_of(top, BEST_PLACE), 32 + shift);
    return edge;
}

/* Ranks are distinct, and each round spreads the edge's over all bins, so it soon has few. */
FN void narrow_edge(struct crew *crew, enum scope scope, struct edge *edge, u32 count) {
    NO_UNROLL
    while (edge->count > EDGE) {
        struct range found = empty_range();
        NO_UNROLL
        for (u32 at = team_thread(); at < count; at += TEAM) {
            const rank_t rank = ranked(crew->shared->candidates[at]);
            if (in_range(edge->range, rank)) found = widened(found, rank);
        }
        found = team_range(&crew->team, warp_range(found));
        edge->range = scope == WHOLE_CREW ? across_members(crew, found) : found;
        const u32 shift = shift_for(edge->range, BINS);
        NO_UNROLL
        for (u32 at = team_thread(); at < count; at += TEAM) {
            const rank_t rank = ranked(crew->shared->candidates[at]);
            if (in_range(edge->range, rank)) shared_add(&crew->shared->bins[(u32)((edge->range.high - rank) >> shift)], 1);
        }
        choose_bin(crew, scope, edge, edge->range.high, shift);
    }
}

#endif
