/* Sorts segments of about a thousand items in all. Each item has a warp, which finds its segment and counts the keys
 * there that come before it. At this size most of the time goes to fetching code, and this has little. The output must
 * not be the input. */
#include "sort/kernels/offsets.h"

/* Offsets that descend give some stretch around the item. One in no segment is alone in its stretch. */
FN void find_segment(const struct sort_params *params, u32 own, u32 *begin, u32 *end) {
    const u32 offsets = (u32)params->segments + 1;
    u32 passed = 0;
    NO_UNROLL
    for (u32 step = offsets; step > 0;) {
        step /= WARP;
        const u32 probe = passed + lane_index() * (step + 1) + step;
        passed += bit_count(warp_ballot(probe < offsets && offset_at(params, probe) <= own)) * (step + 1);
    }
    const bool loose = passed == 0 || passed == offsets;
    *begin = loose ? own : min_u32((u32)offset_at(params, passed - 1), own);
    *end = loose ? own + 1 : max_u32((u32)offset_at(params, passed), own + 1);
}

KERNEL(sort_tiny, struct sort_params) {
    const struct columns input = params.buffers[INPUT_BUFFER], output = params.buffers[OUTPUT_BUFFER];
    const item_t *const keys = (const item_t *)input.keys;
    const u32 own = block_index() * TEAM_WARPS + team_warp(), count = (u32)params.count;
    if (own >= count) return;
    const item_t bits = keys[own];
    const word_t *const value = (const word_t *)input.values + own * VALUE_WORDS;
    const word_t word = INDICES || (i32)lane_index() >= VALUE_WORDS ? (word_t)own : value[lane_index()];
    u32 begin = 0, end = 0, before = 0;
    find_segment(&params, own, &begin, &end);

    const bits_t key = item_key(&params, bits);
    UNROLL_BY(4)
    for (u32 at = begin + lane_index(); at < end; at += WARP)
        before = add_rank_greater(before, rank_of(key, own), rank_of(item_key(&params, keys[at]), at));
    const u32 place = begin + warp_sum(before);
    if (lane_index() == 0 && params.wants_keys) ((item_t *)output.keys)[place] = bits;
    NO_UNROLL
    for (i32 at = (i32)lane_index(); at < VALUE_WORDS; at += WARP)
        ((word_t *)output.values)[place * VALUE_WORDS + at] = at < WARP ? word : value[at];
}
