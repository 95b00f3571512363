/* A bound that k items of the first tile are known to reach, from the maxima of groups of items.
 *
 * A group holds some of one thread's items, from different loads: so they lie far apart, and neighbours are in
 * different groups. If each of w warps has k / w groups whose maxima reach a bound, k items reach the lowest of those
 * bounds. */
#ifndef CPRIM_TOPK_KERNELS_BOUND_H
#define CPRIM_TOPK_KERNELS_BOUND_H

#include "topk/kernels/edge.h"
#include "topk/kernels/tile.h"

#define GROUPS (MAX_GROUPS < TILE_ITEMS ? MAX_GROUPS : TILE_ITEMS)
#define WARP_GROUPS (WARP * GROUPS)
#define GROUP_WORDS (PAIRED_FLOATS ? (GROUPS + 1) / 2 : GROUPS)

/* The search for a bound ends after so many steps, or once it lets at most 1 / SLACK_DIVISOR too many groups in. */
#define BISECTIONS 16
#define SLACK_DIVISOR 16
#define MOST_PEELED 12
#define TIES (4 * GROUPS) /* so many groups too many are worth a look for ties */

#define OCTAVE (FORMAT ? octave_of(item_order()) : BEST_KEY)

struct maxima {
    bits_t keys[GROUPS];
    bits_t own_best, warp_best, warp_lowest;
};

/* The groups rotate from round to round, so that a period as short as a vector does not line up with them. */
FN u32 group_of(u32 at, u32 groups) { return (at + at / groups) % groups; }

FN u32 better_floats(u32 a, u32 b) { return SMALLEST ? float_min(a, b, FORMAT) : float_max(a, b, FORMAT); }

FN struct maxima group_maxima(const struct tile *tile) {
    struct maxima maxima = {{0}, 0, 0, BEST_KEY};
#if NATIVE_FLOATS
    u32 best[GROUP_WORDS] = {};
    UNROLL
    for (u32 word = 0; word < 4 * LOADS; word++)
        best[group_of(word, GROUP_WORDS)] =
            word < GROUP_WORDS ? tile_word(tile, word)
                               : better_floats(best[group_of(word, GROUP_WORDS)], tile_word(tile, word));
    if (PAIRED_FLOATS && GROUPS == 1) best[0] = better_floats(best[0], best[0] >> 16);
    UNROLL
    for (u32 group = 0; group < GROUPS; group++)
        maxima.keys[group] = item_key(PAIRED_FLOATS ? best[group / 2] >> group % 2 * 16 & ITEM_MASK : best[group]);
#else
    UNROLL
    for (u32 item = 0; item < TILE_ITEMS; item++)
        maxima.keys[group_of(item, GROUPS)] =
            max_key(maxima.keys[group_of(item, GROUPS)], item_key(tile_item(tile, item)));
#endif
    UNROLL
    for (u32 group = 0; group < GROUPS; group++) {
        maxima.own_best = max_key(maxima.own_best, maxima.keys[group]);
        maxima.warp_lowest = min_key(maxima.warp_lowest, maxima.keys[group]);
    }
    maxima.warp_best = warp_max_key(maxima.own_best);
    maxima.warp_lowest = warp_min_key(maxima.warp_lowest);
    return maxima;
}

FN u32 groups_reaching(const struct maxima *maxima, bits_t key) {
    if (GROUPS == 1) return bit_count(warp_ballot(maxima->keys[0] >= key));
    u32 count = 0;
    UNROLL
    for (u32 group = 0; group < GROUPS; group++) count = add_key_at_least(count, 1, maxima->keys[group], key);
    return warp_sum(count);
}

/* The thread's lowest maximum that reaches `key`. */
FN bits_t lowest_of(const struct maxima *maxima, bits_t key) {
    bits_t lowest = BEST_KEY;
    UNROLL
    for (u32 group = 0; group < GROUPS; group++)
        if (maxima->keys[group] >= key) lowest = min_key(lowest, maxima->keys[group]);
    return lowest;
}

/* Where many maxima share the key that decides, the bound names a place too, so that later ties are left out: that of
 * the first vectors that hold enough of them. */
FN rank_t bound_among_ties(const struct source *source, const struct tile *tile, const struct maxima *maxima,
                           bits_t key, u32 need) {
    const bits_t tied = warp_min_key(lowest_of(maxima, key));
    const u32 better = tied == BEST_KEY ? 0 : groups_reaching(maxima, tied + 1);
    u32 ties = 0;
    UNROLL
    for (u32 item = 0; item < VECTOR_ITEMS; item++)
        ties += has_flag(&tile->present, item) && item_key(tile_item(tile, item)) == tied;
    const u32 last_lane = bit_count(warp_ballot(better + warp_inclusive_sum(ties) < need));
    const u32 last = offset_of(lane_read(vector_at(source, 0, 0), last_lane), VECTOR_ITEMS - 1);
    return rank_of(tied, last_lane < WARP ? place_in_body(last) : 0);
}

/* Takes the best lane away `need` times. Lane numbers stand in for the lowest bits, so that no two lanes tie. */
FN bits_t peel(bits_t key, u32 need) {
    const u32 spare_bits = ITEM_BYTES < 4 ? 5 : 0;
    bits_t own = (key << spare_bits & ~(bits_t)(WARP - 1)) | lane_index(), best = warp_max_key(own);
    NO_UNROLL
    for (; need > 1; need--) {
        own = own == best ? 0 : own;
        best = warp_max_key(own);
    }
    return (best & ~(bits_t)(WARP - 1)) >> spare_bits;
}

/* `low` is a valid bound at every step, so stopping early only lets more items through. Half of all float keys are of
 * tiny numbers, so the probes gallop down from the top before they halve. A long gallop suggests a floor of masked
 * items, and one probe just above the floor settles that. */
FN bits_t bisect(const struct maxima *maxima, u32 need) {
    bits_t low = maxima->warp_lowest, high = maxima->warp_best, stride = OCTAVE;
    NO_UNROLL
    for (u32 step = 0; step < BISECTIONS && low < high; step++) {
        stride = min_key(stride, (high - low) / 2);
        const bits_t probe = FORMAT && stride == 8 * OCTAVE ? low + 1 : high - stride;
        const u32 count = groups_reaching(maxima, probe);
        if (count - need <= need / SLACK_DIVISOR) return probe;
        high = count < need ? probe - 1 : high;
        low = count < need ? low : probe;
        stride *= 2;
    }
    return low;
}

/* A bound that `need` of the warp's items reach, or that lets all through. */
FN rank_t warp_bound(const struct source *source, const struct tile *tile, const struct maxima *maxima, u32 need) {
    if (need > WARP_GROUPS) return 0;
    const bits_t key = need <= MOST_PEELED ? peel(maxima->own_best, need) : bisect(maxima, need);
    return groups_reaching(maxima, key) > need + TIES ? bound_among_ties(source, tile, maxima, key, need)
                                                      : rank_of(key, 0);
}

/* What all warps of the team found: the lowest bound, and the greatest of the other two. */
FN struct survey team_survey(struct filter_shared *shared, struct survey own) {
    if (TEAM > WARP && lane_index() == 0) shared->surveys[team_warp()] = own;
    team_sync();
    if (TEAM == WARP) return own;
    own = shared->surveys[lane_index() % TEAM_WARPS];
    const struct survey all = {warp_min_rank(own.bound), warp_max_key(own.best), warp_max_key(own.lowest)};
    return all;
}

/* Near the k-th best of all the crew's maxima. */
FN struct range raised_by_histogram(struct crew *crew, const struct maxima *maxima, u32 k, struct range likely) {
    const struct key_bins bins = key_bins_for(likely);
    UNROLL
    for (u32 group = 0; group < GROUPS; group++) count_key(crew->shared, &bins, maxima->keys[group]);
    struct edge edge = whole_edge(k, 0);
    choose_bin(crew, WHOLE_CREW, &edge, rank_of(bins.top, BEST_PLACE), 32 + bins.shift);
    likely.low = max_rank(likely.low, unsqueezed(bins.squeeze, edge.range).low);
    crew_sync();
    return likely;
}

FN u32 leading_word(bits_t key) { return (u32)(key >> (8 * sizeof key - 32)); }

struct first_bounds {
    struct range likely; /* the same in all members: from their common bound to the best key seen */
    rank_t own;          /* the team's, which may be higher */
};

/* In a sorted, smooth or tied row the weakest warp says little. It shows in that all groups of some other warp reach
 * its bound. Then the few best warps give a better one if they have k groups among them, or else a histogram does.
 * So does it where each member of a cluster would collect k from each of many tiles. */
FN struct first_bounds first_bounds(struct crew *crew, const struct source *source, const struct tile *tile) {
    const struct maxima maxima = group_maxima(tile);
    const u32 need = (per_member(source->k) + TEAM_WARPS - 1) / TEAM_WARPS;
    const struct survey own = {warp_bound(source, tile, &maxima, need), maxima.warp_best, maxima.warp_lowest};
    const struct survey team = team_survey(crew->shared, own);

    /* The best key needs no place, so the best member's `lowest` travels there. */
    struct range likely = across_members(crew, range_of(team.bound, rank_of(team.best, leading_word(team.lowest))));
    rank_t raised = 0;
    const u32 warps = (source->k + WARP_GROUPS - 1) / WARP_GROUPS;
    const bool by_warps = TEAM > WARP && 2 * warps <= TEAM_WARPS;
    const bool by_histogram = need <= WARP_GROUPS && place_in(likely.high) > leading_word(key_in(likely.low)) &&
                              (!by_warps || (CLUSTERED && !ONE_TILE && (u64)source->k * source->tiles > CAPACITY / 2));
    if (by_histogram && TEAM > WARP && MAX_K > TEAM / 2 * GROUPS)
        likely = raised_by_histogram(crew, &maxima, source->k, likely);
    else if (by_warps && team.lowest >= key_in(likely.low))
        raised = nth_of_warps(&crew->team, bound_among_ties(source, tile, &maxima, 0, WARP_GROUPS), max_u32(warps, 1));
    const struct first_bounds bounds = {likely, max_rank(likely.low, raised)};
    return bounds;
}

#endif
