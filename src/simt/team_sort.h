/* Sorting ranks in shared memory, best first. */
#ifndef CPRIM_SIMT_TEAM_SORT_H
#define CPRIM_SIMT_TEAM_SORT_H

#include "simt/bins.h"
#include "simt/squeeze.h"

#define SORT_BINS (TEAM * 4)

struct __attribute__((aligned(16))) rank_quad {
    rank_t rank[4];
};

/* Counting reads whole quads, so the last needs zeros after it. They must be visible to the team like the ranks. */
FN void pad_quad(rank_t *ranks, u32 count) {
    if (team_thread() < (0 - count) % 4) ranks[count + team_thread()] = 0;
}

/* How many of `count` ranks are better than `rank`. Each `lanes` neighbouring lanes ask about one rank, and share the
 * work. */
FN u32 count_better(const rank_t *ranks, u32 count, rank_t rank, u32 lanes) {
    u32 better = 0;
    NO_UNROLL
    for (u32 at = lane_index() % lanes * 4; at < count; at += lanes * 4) {
        const struct rank_quad quad = *(const struct rank_quad *)(ranks + at);
        UNROLL
        for (u32 other = 0; other < 4; other++) better = add_rank_greater(better, quad.rank[other], rank);
    }
    return neighbours_sum(better, lanes);
}

/* A bitonic network in which every exchange moves the better rank down, so missing ranks past `count` need no
 * padding. The ranks must be visible to the team, and are so again afterwards. */
FN void sort_by_network(rank_t *ranks, u32 count) {
    NO_UNROLL
    for (u32 run = 1; run < count; run *= 2) {
        NO_UNROLL
        for (u32 distance = run; distance > 0; distance /= 2) {
            NO_UNROLL
            for (u32 pair = team_thread();; pair += TEAM) {
                const u32 first = 2 * pair - (pair & (distance - 1));
                const u32 second = first ^ (distance == run ? 2 * run - 1 : distance);
                if (first >= count) break;
                if (second >= count) continue;
                const rank_t a = ranks[first], b = ranks[second];
                if (a >= b) continue;
                ranks[first] = b;
                ranks[second] = a;
            }
            team_sync();
        }
    }
}

/* Turns each bin's count into its start, and says whether any bin has more than `crowd` ranks. */
FN bool start_bins(struct team *team, struct vector *bins, u32 crowd) {
    const struct vector counts = bins[team_thread()];
    struct vector starts;
    const u32 fullest = bin_starts(team, counts.word, 4, starts.word);
    bins[team_thread()] = starts;
    return team_sync_any(fullest > crowd);
}

struct sort_bins {
    struct squeeze squeeze;
    rank_t top;
    u32 shift;
    bool crowded;
};

FN u32 sort_bin(const struct sort_bins *bins, rank_t rank) {
    return (u32)((bins->top - squeezed_rank(bins->squeeze, rank)) >> bins->shift);
}

/* Spreads distinct ranks over SORT_BINS bins in `spare`, which holds `count` in whole quads, so that sorted_at need
 * only compare within each. That is several times faster than the network, which takes over if a bin gets more than
 * `crowd`. `order` says what the keys are of. */
FN struct sort_bins team_sort(struct team *team, rank_t *ranks, u32 count, rank_t *spare, struct vector *bins,
                              u32 crowd, struct order order) {
    u32 *const counters = (u32 *)bins;
    const struct vector zeros = {{0}};
    pad_quad(spare, count);
    bins[team_thread()] = zeros;
    struct range range = empty_range();
    NO_UNROLL
    for (u32 at = team_thread(); at < count; at += TEAM) range = widened(range, ranks[at]);
    range = team_range(team, warp_range(range));
    const struct squeeze squeeze = squeeze_for(range, order);
    range = range_of(squeezed_rank(squeeze, range.low), squeezed_rank(squeeze, range.high));
    struct sort_bins spread = {squeeze, range.high, shift_for(range, SORT_BINS), false};

    NO_UNROLL
    for (u32 at = team_thread(); at < count; at += TEAM) shared_add(&counters[sort_bin(&spread, ranks[at])], 1);
    team_sync();
    spread.crowded = start_bins(team, bins, crowd);
    if (spread.crowded) {
        sort_by_network(ranks, count);
        return spread;
    }
    NO_UNROLL
    for (u32 at = team_thread(); at < count; at += TEAM) {
        const rank_t rank = ranks[at];
        spare[shared_add(&counters[sort_bin(&spread, rank)], 1)] = rank;
    }
    team_sync();
    return spread;
}

/* A rank, and how many are better. */
struct counted {
    rank_t rank;
    u32 better;
};

/* One of the ranks after team_sort, near place `at`. Each counter then marks its bin's end. Ranks of other bins that
 * share a quad compare as they should. */
FN struct counted sorted_at(const struct sort_bins *spread, const rank_t *ranks, const rank_t *spare,
                            const struct vector *bins, u32 at) {
    struct counted own = {spread->crowded ? ranks[at] : spare[at], at};
    if (spread->crowded) return own;
    const u32 *const ends = (const u32 *)bins, bin = sort_bin(spread, own.rank),
                     start = bin ? ends[bin - 1] / 4 * 4 : 0;
    own.better = start + count_better(spare + start, ends[bin] - start, own.rank, 1);
    return own;
}

#endif
