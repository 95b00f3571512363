/* One pass of a warp of radix.c over its stretch. All kinds share a loop, since its loads are most of their code. */
#ifndef CPRIM_TOPK_KERNELS_PASS_H
#define CPRIM_TOPK_KERNELS_PASS_H

#include "topk/kernels/narrow.h"

enum pass { LISTING, NARROWING, TALLYING, WRITING };

/* The slots that a pass fills, of the list or of the output. */
struct slots {
    u64 first;
    u32 filled, count;
    u32 ties_wanted;
};

/* Takes flags as a batch has them, and returns them as flags_of_neighbours does. */
FN u32 flags_to_copy(enum pass pass, u32 above, u32 tied, struct slots *slots) {
    const u32 wanted = slots->ties_wanted, ties = warp_sum(bit_count(tied));
    slots->ties_wanted -= min_u32(ties, wanted);
    const u32 sure = pass == LISTING ? tied : OUTPUT == TOPK_KTH_ONLY ? 0 : ties < wanted ? above | tied : above;
    const u32 flags = flags_of_neighbours(sure, LOADS);
    if (ties < wanted || wanted == 0) return flags;
    const u32 own = flags_of_neighbours(tied, LOADS), earlier = warp_inclusive_sum(bit_count(own)) - bit_count(own);
    return flags | winning_ties(own, wanted - min_u32(earlier, wanted));
}

/* The flagged items are lined up, so that the lanes can copy them side by side. */
FN void copy_flagged(const struct search *search, enum pass pass, const struct stretch *stretch, u32 first, u32 flags,
                     struct slots *slots) {
    const struct radix_params *const params = search->params;
    u16 *const line = search->shared->lines[team_warp()];
    const u32 through = warp_inclusive_sum(bit_count(flags)), count = lane_read(through, WARP - 1);
    if (count == 0) return;
    list_flags(line + through - bit_count(flags), flags, lane_index() * LOADS);
    warp_sync();
    struct topk_row row = search->shared->row;
    row.values = (item_t *)pinned(row.values);
    row.indices = pinned(row.indices);
    NO_UNROLL
    for (u32 at = lane_index(); at < min_u32(count, slots->count - slots->filled); at += WARP) {
        const u32 item = first + line[at];
        const i64 slot = (i64)slots->first + slots->filled + at;
        const item_t bits = stretch->items[item * step_in(search, stretch)];
        const u32 offset = stretch->is_list ? params->listed_offsets[stretch->list_start + item] : item;
        if (pass == WRITING) write_winner(&params->problem, &row, slot, bits, stretch->start + offset);
        if (pass == LISTING) ((item_t *)params->listed_items)[slot] = bits;
        if (pass == LISTING && params->listed_offsets) params->listed_offsets[slot] = offset;
    }
    warp_sync();
    slots->filled += count;
}

/* Returns how many of the items it read are above the keys, and how many among them. It ends once the slots are full.
 */
FN struct tally make_pass(const struct search *search, enum pass pass, const struct stretch *stretch,
                          struct slots slots) {
    const struct key_range keys = pass == LISTING ? search->shared->listed : search->shared->cut.keys;
    u32 better = 0, ties = 0;
    NO_UNROLL
    for (u32 first = 0; first < stretch->length && slots.filled < slots.count; first += BATCH_ITEMS) {
        const struct batch batch = load_batch(search, stretch, first);
        if (pass == NARROWING) {
            count_batch(search->shared, &batch, keys);
            continue;
        }
        const u32 above = exceeding(&batch, keys.high), tied = reaching(&batch, keys.low) ^ above;
        better += bit_count(above);
        ties += bit_count(tied);
        if (pass != TALLYING)
            copy_flagged(search, pass, stretch, first, flags_to_copy(pass, above, tied, &slots), &slots);
    }
    const struct tally tally = {warp_sum(better) + stretch->above, warp_sum(ties)};
    return tally;
}

#endif
