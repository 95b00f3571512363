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

KERNEL(topk_filter, struct filter_params, MIN_BLOCKS) {
    const u32 number = slice_number();
    if (TEAMS > 1 && number >= params.slices) return;
    struct slice slice = slice_of(&params, number);
    struct crew crew = open_crew();

    const struct range likely = collect(&crew, &slice);
    write_best(&crew, &slice, likely);
}
