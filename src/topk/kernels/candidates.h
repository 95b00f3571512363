/* The items that may still win, in shared memory, and the exact selection among them. */
#ifndef CPRIM_TOPK_KERNELS_CANDIDATES_H
#define CPRIM_TOPK_KERNELS_CANDIDATES_H

#include "topk/kernels/slice.h"

#if CLUSTERED
#include "simt/cluster.h"
#endif

#define BINS (TEAM * FILTER_BINS_PER_THREAD)

/* A selection leaves the k best and fewer than EDGE others. */
#define MAX_SELECTED (MAX_K + EDGE)

struct edge {
    u32 bin, start, count; /* the bin that holds the k-th best, and its place in `selected` */
};

struct filter_shared {
    struct vector bins[TEAM];
    rank_t candidates[CAPACITY]; /* an item's bits stand where a rank has its key */
    rank_t selected[MAX_SELECTED];
    struct team_slots team;
#if CLUSTERED
    struct cluster_slots cluster;
    mailbox_t inbox;
#endif
    struct edge edge;
};
STATIC_ASSERT(TEAMS * sizeof(struct filter_shared) <= SHARED_BYTES, "the host reserves enough shared memory");

FN struct filter_shared *team_shared(void) { return (struct filter_shared *)shared_memory() + team_in_block(); }
FN u32 *team_bins(void) { return (u32 *)team_shared()->bins; }

/* Ranks from `high` down to `low` fill bins 1 and up, 2^shift to a bin. Bin 0 takes those above. */
struct window {
    rank_t low, high;
    u32 shift;
};

/* `selected` holds the best candidates bin by bin, and each bin's counter says where the bin ends. */
struct selection {
    struct window window;
    struct edge edge;
    rank_t bound; /* the selected reach it, and no others do */
    bool crowded; /* a bin before the edge has more than EDGE ranks */
};

FN u32 bin_of(const struct window *window, rank_t rank) {
    return rank > window->high ? 0 : 1 + (u32)((window->high - rank) >> window->shift);
}

FN rank_t ranked(rank_t candidate) { return rank_of(item_key(key_in(candidate)), place_in(candidate)); }

FN void widen(struct key_range *range, rank_t rank) {
    range->low = min_key(range->low, key_in(rank));
    range->high = max_key(range->high, key_in(rank));
}

/* Fits the window to the keys that the team found in it, and empties the bins. */
FN void fit_window(struct team *team, struct window *window, struct key_range range) {
    const struct vector zeros = {{0}};
    team_shared()->bins[team_thread()] = zeros;
    range = team_range(team, range);
    window->low = max_rank(window->low, rank_of(range.low, 0));
    window->high = min_rank(window->high, rank_of(range.high, BEST_PLACE));
    const rank_t span = window->high - window->low;
    window->shift = bit_length(span / BINS);
    window->shift += (u32)(span >> window->shift) == BINS - 1;
}

/* Turns each bin's count into its start, and finds the bin of the k-th best. */
FN void find_edge(struct team *team, struct selection *selection, u32 k, bool note_crowds) {
    struct filter_shared *const shared = team_shared();
    const struct vector counts = shared->bins[team_thread()];
    u32 total = 0;
    u32 start = team_exclusive_sum(team, counts.word[0] + counts.word[1] + counts.word[2] + counts.word[3], &total);
    struct vector starts;
    bool crowded = false;
    UNROLL
    for (u32 at = 0; at < FILTER_BINS_PER_THREAD; at++) {
        const struct edge bin = {team_thread() * FILTER_BINS_PER_THREAD + at, start, counts.word[at]};
        if (k - 1 - bin.start < bin.count) shared->edge = bin;
        crowded |= bin.start < k && bin.count > EDGE;
        starts.word[at] = start;
        start += bin.count;
    }
    shared->bins[team_thread()] = starts;
    if (note_crowds)
        selection->crowded = team_sync_any(crowded);
    else
        team_sync();
    selection->edge = shared->edge;
}

FN struct window window_of_bin(const struct window *window, u32 bin) {
    const rank_t high = window->high - ((rank_t)(bin - 1) << window->shift), width = (rank_t)1 << window->shift;
    const struct window inside = {high - min_rank(high - window->low, width - 1), high, 0};
    return inside;
}

/* Selects the k best of `count` candidates, where 0 < k <= count. With `are_ranks` they have their keys already.
 * The candidates must be visible to the team. They are used up. */
FN struct selection select_candidates(struct team *team, u32 count, u32 k, bool are_ranks, bool note_crowds) {
    struct filter_shared *const shared = team_shared();
    struct selection selection = {{0, rank_of(BEST_KEY, BEST_PLACE), 0}, {0, 0, count}, 0, false};
    rank_t *const ranks = count <= EDGE ? shared->selected : shared->candidates;
    struct key_range range = {BEST_KEY, 0};
    NO_UNROLL
    for (u32 at = team_thread(); at < count; at += TEAM) {
        const rank_t rank = are_ranks ? shared->candidates[at] : ranked(shared->candidates[at]);
        ranks[at] = rank;
        widen(&range, rank);
    }
    if (count <= EDGE) {
        team_sync();
        return selection;
    }

    /* Ranks are distinct and each round narrows the window, so the edge bin soon has few. One round is usual. */
    for (;;) {
        fit_window(team, &selection.window, range);
        NO_UNROLL
        for (u32 at = team_thread(); at < count; at += TEAM) {
            const rank_t rank = shared->candidates[at];
            if (rank >= selection.window.low) shared_add(&team_bins()[bin_of(&selection.window, rank)], 1);
        }
        team_sync();
        find_edge(team, &selection, k, note_crowds);
        const struct window edge = window_of_bin(&selection.window, selection.edge.bin);
        selection.bound = edge.low;
        if (selection.edge.count <= EDGE) break;
        selection.window = edge;
        range.low = BEST_KEY;
        range.high = 0;
        NO_UNROLL
        for (u32 at = team_thread(); at < count; at += TEAM) {
            const rank_t rank = shared->candidates[at];
            if (rank >= edge.low && rank <= edge.high) widen(&range, rank);
        }
    }

    NO_UNROLL
    for (u32 at = team_thread(); at < count; at += TEAM) {
        const rank_t rank = shared->candidates[at];
        if (rank >= selection.bound)
            shared->selected[shared_add(&team_bins()[bin_of(&selection.window, rank)], 1)] = rank;
    }
    team_sync();
    return selection;
}

/* Makes those of `count` selected ranks that reach `bound` the candidates again, and returns their number. */
FN u32 keep_selected(struct team *team, u32 count, rank_t bound) {
    struct filter_shared *const shared = team_shared();
    u32 own = 0, kept = 0;
    NO_UNROLL
    for (u32 at = team_thread(); at < count; at += TEAM) own += shared->selected[at] >= bound;
    rank_t *next = shared->candidates + team_exclusive_sum(team, own, &kept);
    NO_UNROLL
    for (u32 at = team_thread(); at < count; at += TEAM) {
        const rank_t rank = shared->selected[at];
        if (rank >= bound) *next++ = rank_of(bits_of(key_in(rank), item_order()), place_in(rank));
    }
    return kept;
}

struct thinned {
    rank_t bound;
    u32 count, turn;
};

/* Making room is rare, so one copy of the selection serves all who need it. Returns the number selected. */
COLD_FN struct thinned select_to_make_room(u32 turn, u32 count, u32 k) {
    struct team team = {&team_shared()->team, turn};
    team_sync();
    const struct selection selection = select_candidates(&team, count, k, false, false);
    const struct thinned thinned = {selection.bound, selection.edge.start + selection.edge.count, team.turn};
    return thinned;
}

#endif
