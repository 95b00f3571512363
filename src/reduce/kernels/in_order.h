/* A block reduces a stretch by any operator. Its warps stream through equal parts. */
#ifndef CPRIM_REDUCE_KERNELS_IN_ORDER_H
#define CPRIM_REDUCE_KERNELS_IN_ORDER_H

#include "reduce/kernels/stream.h"

struct stage {
    in_t items[2][ROUND_ITEMS];
};
static_assert(STAGES_START + WARPS * sizeof(struct stage) <= SHARED_BYTES, "the host reserves enough shared memory");

FN struct tally reduce_stretch(const struct reduce_params *params, struct stretch stretch) {
    const u32 warp = warp_in_block();
    const i64 each = (stretch.end - stretch.start + BLOCK_ROUND_ITEMS - 1) / BLOCK_ROUND_ITEMS * ROUND_ITEMS;
    const i64 origin = stretch.start + warp * each;
    const i32 count = (i32)clamp_i64(stretch.end - origin, 0, each);
    struct stage *const stage = (struct stage *)shared_memory(STAGES_START + warp * sizeof(struct stage));
    const in_t *const items = (const in_t *)params->in + origin;
    struct carry carry = {false, no_value()};
    struct skew skew = start_round(stage->items[0], items, count);
    for (i32 first = 0, turn = 0; first < count; first += ROUND_ITEMS, turn ^= 1) {
        const i32 next = first + ROUND_ITEMS;
        skew = turn_round(stage->items[turn], skew, stage->items[turn ^ 1], items + next, count - next);
        if (next <= count)
            fold_round(&carry, stage->items[turn], origin + first, 0);
        else
            fold_round(&carry, stage->items[turn], origin + first, items_from(count - first));
    }
    const struct tally tally = {0, carry.filled, carry.value};
    return join_warps((struct block_shared *)shared_memory(0), warp, tally);
}

FN struct tally join_blocks(const struct tally *tallies, u32 count) {
    enum { LOADS = sizeof(value_t) > MAX_UNROLLED_BYTES ? 1 : 4 }; /* under way at once */
    const u32 each = (count + THREADS - 1) / THREADS, end = min_u32((thread_index() + 1) * each, count);
    struct tally tally = no_tally();
    NO_UNROLL
    for (u32 first = thread_index() * each; first < end; first += LOADS) {
        struct tally loaded[LOADS];
        UNROLL
        for (u32 at = 0; at < LOADS; at++) loaded[at] = tallies[min_u32(first + at, end - 1)];
        UNROLL
        for (u32 at = 0; at < LOADS; at++) {
            loaded[at].filled = first + at < end;
            tally = join(tally, loaded[at]);
        }
    }
    return join_warps((struct block_shared *)shared_memory(0), warp_in_block(), join_lanes(tally));
}

#endif
