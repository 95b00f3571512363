/* Cutting more than two runs. Each run has a window in which its cut must lie. In a round, every window offers PROBES
 * evenly spaced keys, and each of those is ranked among the others. That bounds its rank among all keys in the windows,
 * which shows for most of them on which side of the cut they are. */
#ifndef CPRIM_MERGE_KERNELS_CUT_MANY_H
#define CPRIM_MERGE_KERNELS_CUT_MANY_H

#include "merge/kernels/runs.h"

#define PROBES SEARCH_LANES
#define CUT_THREADS (WAYS * PROBES)

/* A position within a group. */
#if WIDE
typedef u64 offset_t;
#else
typedef u32 offset_t;
#endif

struct __attribute__((aligned(16))) window {
    offset_t low, step, offered; /* the offer numbered n, from 1, is the key at low + n x step - 1 */
};

struct cut_shared {
    struct window windows[WAYS];
    struct key offers[WAYS][PROBES];
};
static_assert(PROBES >= 2 && THREADS % CUT_THREADS == 0, "every round decides an offer, and every thread makes one");
static_assert(sizeof(struct cut_shared) <= CUT_BYTES(WAYS, PROBES, sizeof(struct key)), "the host reserves enough");

FN u32 cut_way() { return thread_index() / PROBES % WAYS; }

/* How many of the lanes of this thread's run say so. */
FN u32 votes_in_run(bool vote) { return bit_count(warp_ballot(vote) >> (lane_index() & -PROBES) << (WARP - PROBES)); }

/* How many of a run's offers come before `key`. Ties go to the earlier run. */
FN u32 offers_before(const struct key *offers, struct key key, bool is_earlier) {
    u32 count = 0;
    UNROLL
    for (u32 step = PROBES; step > 0; step /= 2) { /* the first asks whether all do */
        const struct key offer = offers[step == PROBES ? PROBES - 1 : count % PROBES + step - 1];
        count += precedes(is_earlier ? key : offer, is_earlier ? offer : key) != is_earlier ? step : 0;
    }
    return count;
}

/* So many keys are known to come before this thread's offer, and at most `doubt` more do. */
struct bounds {
    offset_t certain, doubt;
};

FN struct bounds rank_offer(const struct cut_shared *shared, struct key key) {
    struct bounds bounds = {0, 0};
    UNROLL_BY(8)
    for (u32 way = 0; way < WAYS; way++) {
        const struct window window = shared->windows[way];
        const offset_t before = offers_before(shared->offers[way], key, way < cut_way());
        if (way == cut_way()) continue;
        bounds.certain += window.low + (before < window.offered ? before : window.offered) * window.step;
        bounds.doubt += window.step - 1;
    }
    return bounds;
}

/* How many of the first `rank` merged items of a group come from the run of cut_way. Each CUT_THREADS threads search
 * together, and the whole block calls this. Whatever the comparison says, the cuts add up to `rank`. */
FN i64 cut_many(struct cut_shared *shared, const struct merge_pass *pass, u32 group, i64 rank) {
    const u32 way = cut_way(), probe = thread_index() % PROBES;
    const struct run run = run_of(pass, group, way);
    offset_t low = 0, high = (offset_t)min_i64(run.length, rank);
    NO_UNROLL
    for (bool narrowed = true; block_sync_any(narrowed);) {
        const offset_t step = (high - low) / (PROBES + 1) + 1, at = low + (probe + 1) * step - 1;
        const bool offers = at < high;
        const struct key key = key_in_run(&run, offers ? (i64)at
                                                : high ? (i64)high - 1
                                                       : -run.first); /* all are real */
        const struct window window = {low, step, votes_in_run(offers)};
        if (probe == 0) shared->windows[way] = window;
        shared->offers[way][probe] = key;
        block_sync();
        const struct bounds others = rank_offer(shared, key);
        const u32 before = votes_in_run(offers && at + others.certain + others.doubt < (offset_t)rank);
        const u32 after = votes_in_run(offers && at + others.certain >= (offset_t)rank);
        if (after) high = low + (window.offered - after + 1) * step - 1;
        low += before * step;
        narrowed = before + after > 0 && others.doubt + step > 1; /* a round without doubt is the last */
    }
    if (probe == 0) shared->windows[way].low = low;
    block_sync();
    i64 sum = 0;
    UNROLL_BY(8)
    for (u32 other = 0; other < WAYS; other++) sum += (i64)shared->windows[other].low;
    return sum == rank ? (i64)low : clamp_i64(rank - way * pass->run, 0, run.length);
}

#endif
