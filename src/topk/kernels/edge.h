/* Finding the edge, by histograms of the candidates. */
#ifndef CPRIM_TOPK_KERNELS_EDGE_H
#define CPRIM_TOPK_KERNELS_EDGE_H

#include "topk/kernels/crew.h"

#define SMALL_TEAM (TEAM_WARPS <= 8) /* at most two warps to a scheduler */

/* So few need no histogram. */
FN bool are_few(u32 count) { return !CLUSTERED && count <= EDGE; }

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
    for (u32 first = 0; first < MAX_CLUSTER; first += 4) {
        const u32 other = first + thread_index() / (BINS / 4);
        if (other < members()) mailbox_post(mailbox, other, (u64 *)shared->member_bins[member()] + quad, packed);
    }
    finish_exchange(&crew->cluster, members() * BINS * (u32)sizeof(u16));

    u32 total = 0, earlier = 0;
    UNROLL
    for (u32 other = 0; other < MAX_CLUSTER; other++) {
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
 * last reach to the ends of the old edge. */
FN void read_totals(const struct filter_shared *shared, [[maybe_unused]] enum scope scope, struct edge *edge,
                    rank_t top, u32 shift) {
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

    const rank_t high = top - ((rank_t)bin << shift), extent = ((rank_t)1 << shift) - 1;
    if (bin > 0) edge->range.high = high;
    if (bin < BINS - 1) edge->range.low = high - min_rank(high - edge->range.low, extent);
}

/* Sums the bins, and empties them. In a small team every warp reads the sums for itself, which saves a barrier. */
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
    if (SMALL_TEAM || team_warp() == 0) read_totals(shared, scope, edge, top, shift);
    if (SMALL_TEAM) return;
    if (team_thread() == 0) shared->chosen = *edge;
    team_sync();
    *edge = shared->chosen;
}

/* Bins for keys alone, over a likely range of them. */
struct key_bins {
    struct squeeze squeeze;
    bits_t top;
    u32 shift;
};

FN struct key_bins key_bins_for(struct range likely) {
    const struct squeeze squeeze = squeeze_for(likely, item_order());
    const bits_t top = squeezed_key(squeeze, key_in(likely.high)), low = squeezed_key(squeeze, key_in(likely.low));

    /* A bound far below the mirror image of the best item comes from masked or missing ones. */
    const bits_t reach = squeeze.width ? (2 * KEPT_OCTAVES + 2) * octave_of(item_order()) : BEST_KEY;
    const struct key_bins bins = {squeeze, top, bit_length(min_key(top - low, reach) / BINS)};
    return bins;
}

FN void count_key(struct filter_shared *shared, const struct key_bins *bins, bits_t key) {
    const bits_t depth = bins->top - min_key(squeezed_key(bins->squeeze, key), bins->top);
    shared_add(&shared->bins[(u32)min_key(depth >> bins->shift, BINS - 1)], 1);
}

FN struct range extent_of_edge(struct crew *crew, enum scope scope, u32 count, struct range edge) {
    struct range found = empty_range();
    NO_UNROLL
    for (u32 at = team_thread(); at < count; at += TEAM) {
        const rank_t rank = ranked(crew->shared->candidates[at]);
        if (in_range(edge, rank)) found = widened(found, rank);
    }
    found = team_range(&crew->team, warp_range(found));
    return scope == WHOLE_CREW ? across_members(crew, found) : found;
}

/* Histograms after the first spread some of the edge's ranks over all bins. The rest go to the first and the last. */
FN u32 count_edge(struct filter_shared *shared, u32 count, struct range edge, struct range spread) {
    const u32 shift = shift_for(spread, BINS);
    NO_UNROLL
    for (u32 at = team_thread(); at < count; at += TEAM) {
        const rank_t rank = ranked(shared->candidates[at]), depth = spread.high - min_rank(rank, spread.high);
        if (in_range(edge, rank)) shared_add(&shared->bins[(u32)min_rank(depth >> shift, BINS - 1)], 1);
    }
    return shift;
}

/* Where the whole edge wins, there is nothing to settle. */
FN bool lower_past_winners(struct edge *edge) {
    if (OUTPUT == TOPK_KTH_ONLY || edge->above + edge->count != edge->winners) return false;
    edge->above = edge->winners;
    edge->earlier_above += edge->earlier_count;
    edge->count = 0;
    edge->range.low = max_rank(edge->range.low, 1);
    edge->range.high = edge->range.low - 1;
    return true;
}

/* One histogram is usual. Ranks are distinct, so a few more always leave at most EDGE on the edge. */
FN struct edge find_edge(struct crew *crew, enum scope scope, u32 count, u32 k, struct range likely) {
    struct edge edge = whole_edge(CLUSTERED ? k : min_u32(k, count), count);
    if (are_few(count) || (!CLUSTERED && lower_past_winners(&edge))) return edge;
    const struct key_bins bins = key_bins_for(likely);
    UNROLL_BY(2)
    for (u32 at = team_thread(); at < count; at += TEAM)
        count_key(crew->shared, &bins, key_in(ranked(crew->shared->candidates[at])));
    rank_t top = rank_of(bins.top, BEST_PLACE);
    u32 shift = 32 + bins.shift;
    NO_UNROLL
    for (bool first = true;; first = false) {
        choose_bin(crew, scope, &edge, top, shift);
        if (first) edge.range = unsqueezed(bins.squeeze, edge.range);
        if (edge.count <= EDGE || lower_past_winners(&edge)) return edge;

        /* A bound with a place lies among ties. If it is on the edge, they need no search. */
        struct range spread = range_of(likely.low, rank_of(key_in(likely.low), BEST_PLACE));
        if (CLUSTERED && first && scope == WHOLE_CREW && place_in(likely.low) && in_range(edge.range, likely.low))
            crew_sync();
        else
            spread = edge.range = extent_of_edge(crew, scope, count, edge.range);
        shift = count_edge(crew->shared, count, edge.range, spread);
        top = spread.high;
    }
}

#endif
