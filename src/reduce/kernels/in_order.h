/* A block reduces its part of a stretch by any operator. Its warps stage the items, a round at a time. */
#ifndef CPRIM_REDUCE_KERNELS_IN_ORDER_H
#define CPRIM_REDUCE_KERNELS_IN_ORDER_H

#include "reduce/kernels/stream.h"

static_assert(!HAS_POSITION, "argmin and argmax take any order");

struct stage {
    in_t items[2][ROUND_ITEMS];
};
static_assert(STAGES_START + WARPS * sizeof(struct stage) <= SHARED_BYTES, "the host reserves enough shared memory");

/* Memory is faster if the warps take turns at rounds, which sums and products allow. Otherwise each has one piece. */
#define TAKES_TURNS (OPERATOR == OP_SUM || OPERATOR == OP_PRODUCT)

FN i32 round_of(i64 left) { return (i32)clamp_i64(left, 0, ROUND_ITEMS); }

FN struct tally reduce_part(struct block_shared *shared, const struct reduce_params *params, struct stretch stretch,
                            u32 part, u32 parts) {
    const u32 warp = warp_in_block();
    [[maybe_unused]] const i64 rounds =
        divide_up(parts > 1 ? params->block_items : stretch.end - stretch.start, TILE_ITEMS);
    const i64 piece = ROUND_ITEMS * (TAKES_TURNS ? 1 : rounds);
    const i64 origin = stretch.start + (part * WARPS + warp) * piece;
    const i64 step = TAKES_TURNS ? (i64)parts * TILE_ITEMS : ROUND_ITEMS;
    i64 left = TAKES_TURNS ? stretch.end - origin : min_i64(stretch.end - origin, piece);

    struct stage *const stage = (struct stage *)shared_memory(STAGES_START + warp * sizeof(struct stage));
    const char *items = item_at(params->in, origin);
    struct carry carry = {false, no_value()};
    struct skew skew = start_round(stage->items[0], items, round_of(left));
    for (u32 turn = 0; left > 0; left -= step, turn ^= 1) {
        items = item_at(items, step);
        skew = turn_round(stage->items[turn], skew, stage->items[turn ^ 1], items, round_of(left - step));
        if (!IS_LARGE && left >= ROUND_ITEMS) /* a second copy is not worth its compilation there */
            fold_round(&carry, stage->items[turn], 0, 0);
        else
            fold_round(&carry, stage->items[turn], 0, items_from(round_of(left)));
    }
    const struct tally tally = {0, carry.filled, carry.value};
    return join_warps(shared, warp, tally);
}

FN struct tally join_blocks(struct block_shared *shared, const struct tally *tallies, u32 count) {
    enum { LOADS = IS_LARGE ? 1 : 4 }; /* under way at once */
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
    return join_warps(shared, warp_in_block(), join_lanes(tally));
}

#endif
