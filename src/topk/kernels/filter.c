/* Top-k for a k that fits shared memory, in one read of the input. A warp, a block or a cluster takes each slice.
 *
 *   bound.h       the maxima of groups in the first tile give a bound that k items reach
 *   sieve.h       only items that reach it become candidates: a few times k
 *   collect.h     when candidates run out of room, the k best among them give a higher bound
 *   gather.h      a cluster's candidates meet in its first block
 *   candidates.h  a histogram of ranks picks the k best
 *   finish.h      they are ordered as asked, and written
 *
 * The policy arrives as STAGE, TEAM, CLUSTERED, LOADS, MAX_GROUPS, MAX_K, CAPACITY, EDGE, PREFETCH and MIN_BLOCKS;
 * tuning/topk.h explains them. */
#include "topk/kernels/collect.h"
#include "topk/kernels/finish.h"

#if CLUSTERED
#include "topk/kernels/gather.h"

FN u32 slice_number(void) { return cluster_index(); }
#else
FN u32 slice_number(void) { return block_index() * TEAMS + team_in_block(); }
#endif

KERNEL(topk_filter, struct filter_params, MIN_BLOCKS) {
    if (TEAMS > 1 && slice_number() >= params.slices) return;
    const struct slice slice = slice_of(&params, slice_number());
    struct collector collector = open_collector();

    collect(&collector, &slice, slice_number());
#if CLUSTERED
    gather_in_first_block(&collector, slice.k);
#endif
    if (member() == 0) write_best(&collector.team, &slice, collector.count);
}
