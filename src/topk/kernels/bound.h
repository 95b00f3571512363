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

/* The difference in key between a float and its double. */
#define OCTAVE (FORMAT ? (bits_t)(FORMAT & (0 - (u64)FORMAT)) : BEST_KEY)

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
    for (u32 group = 0; group < GROUPS; group++) count += maxima->keys[group] >= key;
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
FN rank_t bound_among_ties(const struct slice *slice, const struct tile *tile, const struct maxima *maxima, bits_t tied,
                           u32 need) {
    u32 early = 0;
    UNROLL
    for (u32 group = 0; group < GROUPS; group++)
        early +=
            maxima->keys[group] > tied || (has_flag(&tile->present, group) && item_key(tile_item(tile, group)) == tied);
    if (warp_sum(early) < need) return rank_of(tied, 0);
    const u32 early_vectors = tile->start + (GROUPS + VECTOR_ITEMS - 1) / VECTOR_ITEMS * load_width();
    return rank_of(tied, place_of(slice, min_u32(slice->head + early_vectors * VECTOR_ITEMS, slice->length) - 1));
}

/* Bisects the keys. The low end is a valid bound at every step, so stopping early only lets more items through. */
FN rank_t warp_bound(const struct slice *slice, const struct tile *tile, u32 need) {
    if (need > WARP * GROUPS) return 0;
    const struct maxima maxima = group_maxima(tile);
    struct key_range range = {BEST_KEY, 0};
    UNROLL
    for (u32 group = 0; group < GROUPS; group++) {
        range.low = min_key(range.low, maxima.keys[group]);
        range.high = max_key(range.high, maxima.keys[group]);
    }
    range = warp_range(range);

    /* Half of all float keys are of tiny numbers, so gallop down from the top rather than halve the range at once. */
    bits_t stride = OCTAVE;
    u32 reaching = WARP * GROUPS;
    NO_UNROLL
    for (u32 step = 0; step < BISECTIONS && range.low < range.high; step++) {
        const bits_t half = (range.high - range.low) / 2, probe = range.high - min_key(half, stride);
        const u32 count = groups_reaching(&maxima, probe);
        if (count < need) {
            range.high = probe - 1;
            stride = min_key(half, stride) * 2;
            continue;
        }
        range.low = probe;
        reaching = count;
        if (count <= need + need / SLACK_DIVISOR) break;
    }
    const bits_t key = lowest_reaching(&maxima, range.low);
    return reaching < 2 * need ? rank_of(key, 0) : bound_among_ties(slice, tile, &maxima, key, need);
}

/* A bound that `need` of the team's items reach, unless it lets every item through. */
FN rank_t team_bound(struct team *team, const struct slice *slice, const struct tile *tile, u32 need) {
    return team_min_of_warps(team, warp_bound(slice, tile, (need + TEAM_WARPS - 1) / TEAM_WARPS));
}

#endif
