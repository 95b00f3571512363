/* Cutting more than two runs, with a lane for each. Each run has a window in which its cut must lie. In a round, all
 * lanes look one key up in their windows. The sum of its places shows on which side of the cut it is, and so moves one
 * end of every window. */
#ifndef CPRIM_MERGE_KERNELS_CUT_MANY_H
#define CPRIM_MERGE_KERNELS_CUT_MANY_H

#include "merge/kernels/runs.h"
#include "simt/ties.h"

#define SEARCH_PARTS (SEARCH_WIDTH > 2 ? 2 * SEARCH_WIDTH : 4) /* into which one step of a search cuts a window */
static_assert(WAYS <= WARP && (SEARCH_PARTS & (SEARCH_PARTS - 1)) == 0, "each run has a lane, and steps are shifts");

/* A position within a group. */
#if WIDE
typedef u64 offset_t;

FN offset_t sum_of_runs(offset_t own) { return ((u64)warp_sum((u32)(own >> 24)) << 24) + warp_sum(own & 0xffffff); }
FN offset_t offset_in(offset_t own, u32 lane) {
    return (u64)lane_read((u32)(own >> 32), lane) << 32 | lane_read((u32)own, lane);
}
FN u32 bit_width(offset_t value) { return 64 - leading_zeros_64(value); }
#else
typedef u32 offset_t;

FN offset_t sum_of_runs(offset_t own) { return warp_sum(own); }
FN offset_t offset_in(offset_t own, u32 lane) { return lane_read(own, lane); }
FN u32 bit_width(offset_t value) { return 32 - leading_zeros(value); }
#endif

struct window {
    offset_t low, high;
};

FN offset_t min_offset(offset_t a, offset_t b) { return a < b ? a : b; }

/* One of the widest windows. Chance among them keeps runs that do not overlap from being ruled out one by one. */
FN u32 pick_way(offset_t width, u32 round) {
    const float score = (float)width * (float)(256 + ((lane_index() + 1) * round * 0x9e3779b9u >> 24));
    u32 bits = 0;
    COPY_BYTES(&bits, &score, sizeof bits);
    return warp_max((bits & -WARP) | lane_index()) % WARP;
}

/* The key that a round looks up, and the run in which this lane does. */
struct lookup {
    const struct key *keys;
    struct key key;
    bool wins_ties;
};

/* Tries the places that lie some steps after `base`. The first must lie in the window. */
FN struct window narrow(struct lookup lookup, struct window window, offset_t base, offset_t step) {
    offset_t next = base + step;
    UNROLL
    for (u32 probe = 1; probe < SEARCH_PARTS; probe++) {
        const struct key other = lookup.keys[min_offset(base + probe * step, window.high) - 1];
        next += comes_before(other, lookup.key, lookup.wins_ties) ? step : 0;
    }
    if (next > base + step) window.low = min_offset(next - step, window.high);
    if (next < base + SEARCH_PARTS * step) window.high = min_offset(next, window.high) - 1;
    return window;
}

/* Where the key belongs. Chance puts the guess off by about the root of its `reach`, the distance to what is known, so
 * the first step covers three times that or more on either side. Later ones try round places, which other searches have
 * brought into the cache. */
FN offset_t place_in(struct lookup lookup, struct window window, offset_t guess, offset_t reach) {
    if (window.low < window.high) {
        const offset_t step = (offset_t)(SEARCH_PARTS == 4 ? 3 : 1) << (bit_width(reach) / 2 + 1);
        const offset_t radius = SEARCH_PARTS / 2 * step;
        window = narrow(lookup, window, guess > window.low + radius ? guess - radius : window.low, step);
        if (window.low + radius < window.high) { /* the guess was far off, as it is where runs do not overlap */
            const bool all = comes_before(lookup.keys[window.high - 1], lookup.key, lookup.wins_ties);
            const bool some = comes_before(lookup.keys[window.low], lookup.key, lookup.wins_ties);
            if (all) window.low = window.high;
            if (!some) window.high = window.low;
        }
    }
    NO_UNROLL
    while (window.low < window.high) {
        const offset_t step = (offset_t)1 << bit_width((window.high - window.low) / SEARCH_PARTS);
        window = narrow(lookup, window, window.low & (0 - step), step);
    }
    return window.low;
}

/* How many of the first `rank` merged items of a group, or up to SLACK fewer, come from this lane's run. Whatever the
 * comparison says, the cuts add up to that, and each round takes a share of what is in doubt. */
FN i64 cut_many(const struct merge_pass *pass, u32 group, offset_t rank) {
    const struct run run = run_of(pass, group, lane_index());
    const struct key *const first = (const struct key *)pass->source.keys + (i64)group * pass->ways * pass->run;
    const struct key *const keys = (const struct key *)pass->source.keys + run.first;
    struct window window = {0, (offset_t)run.length};
    bool is_cut = true; /* the low end is the place of one key, in all runs the same */
    NO_UNROLL
    for (u32 round = 1;; round++) {
        const offset_t lacking = rank - sum_of_runs(window.low), excess = sum_of_runs(window.high) - rank;
        if (!excess) return (i64)window.high;
        if (!lacking || (lacking <= SLACK && !warp_ballot(!is_cut))) return (i64)window.low;

        /* The guess is right if the runs are alike. */
        const offset_t width = window.high - window.low;
        const u32 way = pick_way(width, round);
        const float share = (float)(lacking > SLACK ? lacking - SLACK / 2 : lacking) / (float)(lacking + excess);
        const offset_t guess = window.low + min_offset((offset_t)((float)width * share), width - 1);
        const struct key key = first[way * (offset_t)pass->run + offset_in(guess, way)];

        /* No cut is further from either end than all are together. */
        const struct window near = {window.high - min_offset(width, excess), window.low + min_offset(width, lacking)};
        const struct window own = {guess, guess};
        const bool picked = lane_index() == way;
        const struct lookup lookup = {keys, key, lane_index() < way};
        const offset_t place =
            place_in(lookup, picked ? own : near, guess, min_offset(guess - window.low, window.high - guess));
        if (sum_of_runs(place) < rank) {
            is_cut = picked || place > near.low || (is_cut && place == window.low);
            window.low = place + picked;
        } else {
            window.high = place;
        }
    }
}

/* Each `lanes` neighbours search together, and for more than two runs that is a warp. */
FN void find_cut(i64 *cuts, bool writes, const struct merge_pass *pass, u32 group, i64 rank, u32 lanes) {
    if (WAYS > 2) {
        const i64 cut = cut_many(pass, group, (offset_t)rank);
        if (writes && lane_index() < WAYS) cuts[lane_index()] = cut;
        return;
    }
    const struct run a = run_of(pass, group, 0), b = run_of(pass, group, 1);
    const i64 cut = cut_two(&a, &b, rank, lanes);
    if (!writes || lane_index() % lanes) return;
    cuts[0] = cut;
    cuts[1] = rank - cut;
}

#endif
