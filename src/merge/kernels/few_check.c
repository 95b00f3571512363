/* Follows few.c. If the comparison is no order and gave one place to two items, they stay as they came. */
#include "merge/kernels/few.h"

/* Distinct places are the positions in another order, and so have the same checksum. Others do once in 2^64. */
FN bool are_distinct(const struct merge_few *params) {
    const u32 blocks = (params->count + OWN - 1) / OWN;
    struct checksum sum = {{0}};
    UNROLL
    for (u32 first = 0; first < MAX_FEW_BLOCKS; first += WARP) {
        const struct checksum part = params->sums[min_u32(first + lane_index(), blocks - 1)];
        UNROLL
        for (u32 word = 0; word < CHECKSUM_WORDS; word++)
            sum.words[word] += first + lane_index() < blocks ? part.words[word] : 0;
    }
    return !(warp_sum(sum.words[0]) | warp_sum(sum.words[1]));
}

KERNEL(merge_check_few, struct merge_few) {
    await_previous_launch();
    const bool distinct = are_distinct(&params);
    if (distinct && params.placed.keys == params.output.keys) return;
    NO_UNROLL
    for (u32 own = block_index() * THREADS + thread_index(); own < params.count; own += block_count() * THREADS)
        move_item(params.output, own, distinct ? params.placed : params.input, own, 1);
}
