/* Top-k for a k that fits shared memory, in one read of the input. A warp, a block or a cluster takes each slice.
 *
 *   bound.h    the maxima of groups in the first tile give a bound that k items reach
 *   sieve.h    only items that reach it become candidates: a few times k
 *   collect.h  when candidates run out of room, the k best among them give a higher bound
 *   edge.h     a histogram finds the few candidates near the k-th best
 *   winners.h  those above them win, and comparing settles the rest
 *   finish.h   the winners are ordered as asked, and written
 *
 * The policy arrives as STAGE, TEAM, CLUSTERED, LOADS, MAX_GROUPS, MAX_K, CAPACITY, EDGE and MIN_BLOCKS;
 * tuning/topk.h explains them. */
#include "topk/kernels/collect.h"
#include "topk/kernels/finish.h"

#if CLUSTERED
FN u32 slice_number(void) { return cluster_index(); }
#else
FN u32 slice_number(void) { return block_index() * TEAMS + team_in_block(); }
#endif

/* The first tile of the slice that will probably take this one's place on the multiprocessor. */
FN void prefetch_successor(const struct filter_params *params, u32 number) {
    if (!PREFETCH || !TOPK_PLAIN || params->slices - number <= params->resident_slices) return;
    const struct slice successor = slice_of(params, number + params->resident_slices);
    prefetch_tile(&successor.source, 0);
}

KERNEL(topk_filter, struct filter_params, MIN_BLOCKS) {
    const u32 number = slice_number();
    if (TEAMS > 1 && number >= params.slices) return;
    struct slice slice = slice_of(&params, number);
    struct crew crew;
    struct progress progress = start_of_input();
    struct edge edge;

    /* Usually one round. Each time that the room fills, the team's k best so far give a higher bound. */
    NO_UNROLL
    for (bool first = true;; first = false) {
        const struct tile tile = load_tile(&slice.source, progress.tile);
        if (first) {
            crew = open_crew(); /* while the loads are in flight */
            pin_outputs(&slice);
            begin(&crew, &slice.source, &tile, &progress);
        }
        const bool full = collect(crew.shared, &slice.source, tile, &progress);
        if (!full) prefetch_successor(&params, number);

        edge = whole_edge(min_u32(slice.source.k, progress.count), progress.count);
        if (!are_few(progress.count))
            edge = find_edge(&crew, full ? OWN_TEAM : WHOLE_CREW, progress.count, slice.source.k, progress.likely);
        if (!full) break;
        raise_bound(crew.shared, &progress, edge.range.low);
    }
    write_best(&crew, &slice, &edge, progress.count);
}
