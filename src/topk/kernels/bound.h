/* A bound that k items of a tile are known to reach, from the maxima of groups of items.
 *
 * A thread's item i is in its group i % GROUPS, so a group's items lie far apart and neighbours are in different
 * groups. If each of w warps has k / w groups whose maxima reach a bound, k items reach the lowest of those bounds. */
#ifndef CPRIM_TOPK_KERNELS_BOUND_H
#define CPRIM_TOPK_KERNELS_BOUND_H

#include "topk/kernels/tile.h"

#define GROUPS (MAX_GROUPS < TILE_ITEMS ? MAX_GROUPS : TILE_ITEMS)
#define GROUP_WORDS (PAIRED_FLOATS ? (GROUPS + 1) / 2 : GROUPS)

/* The search for a bound ends after so many steps, or once it lets at most 1 / SLACK_DIVISOR too many groups in. */
#define BISECTIONS 16
#define SLACK_DIVISOR 16
#define TIES (4 * GROUPS) /* so many groups too many are worth a look for ties */

/* The difference in key between a float and four times it. */
#define FIRST_STRIDE (FORMAT ? (bits_t)(2 * (FORMAT & (0 - (u64)FORMAT))) : BEST_KEY)

struct maxima {
    bits_t keys[GROUPS];
};

FN u32 better_floats(u32 a, u32 b) { return SMALLEST ? float_min(a, b, FORMAT) : float_max(a, b, FORMAT); }

FN struct maxima group_maxima(const struct tile *tile) {
    struct maxima maxima = {{0}};
#if NATIVE_FLOATS
    u32 best[GROUP_WORDS] = {0};
    UNROLL
    for (u32 word = 0; word < 4 * LOADS; word++)
        best[word % GROUP_WORDS] =
            word < GROUP_WORDS ? tile_word(tile, word) : better_floats(best[word % GROUP_WORDS], tile_word(tile, word));
    if (PAIRED_FLOATS && GROUPS == 1) best[0] = better_floats(best[0], best[0] >> 16);
    UNROLL
    for (u32 group = 0; group < GROUPS; group++)
        maxima.keys[group] = item_key(PAIRED_FLOATS ? best[group / 2] >> group % 2 * 16 & ITEM_MASK : best[group]);
#else
    UNROLL
    for (u32 item = 0; item < TILE_ITEMS; item++)
        maxima.keys[item % GROUPS] = max_key(maxima.keys[item % GROUPS], item_key(tile_item(tile, item)));
#endif
    return maxima;
}

FN u32 groups_reaching(const struct maxima *maxima, bits_t key) {
    if (GROUPS == 1) return bit_count(warp_ballot(maxima->keys[0] >= key));
    u32 count = 0;
    UNROLL
    for (u32 group = 0; group < GROUPS; group++) count = add_key_at_least(count, maxima->keys[group], key);
    return warp_sum(count);
}

FN bits_t lowest_reaching(const struct maxima *maxima, bits_t key) {
    bits_t lowest = BEST_KEY;
    UNROLL
    for (u32 group = 0; group < GROUPS; group++)
        if (maxima->keys[group] >= key) lowest = min_key(lowest, maxima->keys[group]);
    return warp_min_key(lowest);
}

/* Where many maxima share the key that decides, the bound may also name a place, so that later ties are left out. */
FN rank_t bound_among_ties(const struct source *source, const struct tile *tile, const struct maxima *maxima, bits_t tied,
                           u32 need) {
    u32 early = 0;
    UNROLL
    for (u32 group = 0; group < GROUPS; group++)
        early +=
            maxima->keys[group] > tied || (has_flag(&tile->present, group) && item_key(tile_item(tile, group)) == tied);
    if (warp_sum(early) < need) return rank_of(tied, 0);
    const u32 early_vectors = tile->start + (GROUPS + VECTOR_ITEMS - 1) / VECTOR_ITEMS * load_width();
    return rank_of(tied, place_of(source->head + early_vectors * VECTOR_ITEMS - 1));
}

/* From a bound that `need` of the warp's items reach, or that lets all through, to the best of them. */
FN struct range warp_bound(const struct source *source, const struct tile *tile, u32 need) {
    const struct maxima maxima = group_maxima(tile);
    bits_t low = BEST_KEY, best = 0;
    UNROLL
    for (u32 group = 0; group < GROUPS; group++) {
        low = min_key(low, maxima.keys[group]);
        best = max_key(best, maxima.keys[group]);
    }
    low = warp_min_key(low);
    best = warp_max_key(best);
    if (need > WARP * GROUPS) return range_of(0, rank_of(best, BEST_PLACE));

    /* Bisection. `low` is a valid bound at every step, so stopping early only lets more items through. Half of all
     * float keys are of tiny numbers, so the first probe stays near the top. */
    bits_t high = best, probe = need == 1 ? best : best - min_key((best - low) / 2, FIRST_STRIDE);
    u32 reaching = WARP * GROUPS;
    NO_UNROLL
    for (u32 step = 0; step < BISECTIONS; step++) {
        const u32 count = groups_reaching(&maxima, probe);
        high = count < need ? probe - 1 : high;
        low = count < need ? low : probe;
        reaching = count < need ? reaching : count;
        if (count - need <= need / SLACK_DIVISOR || low == high) break;
        probe = high - (high - low) / 2;
    }
    low = lowest_reaching(&maxima, low);
    const rank_t bound = reaching <= need + TIES ? rank_of(low, 0) : bound_among_ties(source, tile, &maxima, low, need);
    return range_of(bound, rank_of(best, BEST_PLACE));
}

/* The same for the team's items. */
FN struct range team_bound(struct team *team, const struct source *source, const struct tile *tile, u32 need) {
    return team_range(team, warp_bound(source, tile, (need + TEAM_WARPS - 1) / TEAM_WARPS));
}

#endif
