/* Reduces all items to one. Warps take equal stretches. Where there are several blocks, each leaves its tally, and a
 * second launch joins those. A small input with few segments comes here too, and has a block for each. */
#define HAS_HEADS 0
#include "reduce/kernels/stream.h"

struct stage {
    in_t items[2][ROUND_ITEMS];
};
static_assert(STAGES_START + WARPS * sizeof(struct stage) <= SHARED_BYTES, "the host reserves enough shared memory");

FN struct tally reduce_items(const struct reduce_params *params, u32 warp, i64 origin, i32 count) {
    struct stage *const stage = (struct stage *)shared_memory(STAGES_START + warp * sizeof(struct stage));
    const in_t *const items = (const in_t *)params->in + origin;
    struct carry carry = {false, no_value()};
    start_round(stage->items[0], items, count);
    for (i32 first = 0, turn = 0; first < count; first += ROUND_ITEMS, turn ^= 1) {
        finish_staging();
        start_round(stage->items[turn ^ 1], items + first + ROUND_ITEMS, count - first - ROUND_ITEMS);
        if (count - first >= ROUND_ITEMS)
            fold_round(&carry, stage->items[turn], origin + first, 0);
        else
            fold_round(&carry, stage->items[turn], origin + first, items_from(count - first));
    }
    const struct tally tally = {0, carry.filled, carry.value};
    return tally;
}

FN struct tally join_blocks(const struct tally *tallies, u32 count) {
    const u32 each = (count + THREADS - 1) / THREADS, first = thread_index() * each;
    struct tally tally = no_tally();
    await_previous_launch();
    UNROLL_BY(4)
    for (u32 at = first; at < min_u32(first + each, count); at++) tally = join(tally, tallies[at]);
    return join_lanes(tally);
}

/* The items from `start` up to `end`, of which each warp takes so many. */
struct stretch {
    i64 start, end, warp_items;
};

FN struct stretch stretch_of_block(const struct reduce_params *params) {
    struct stretch stretch = {(i64)block_index() * WARPS * params->warp_items, params->count, params->warp_items};
    if (!params->offsets.data) return stretch;
    stretch.start = clamp_i64(int_at(params->offsets, block_index()), 0, params->count);
    stretch.end = clamp_i64(int_at(params->offsets, block_index() + 1), stretch.start, params->count);
    stretch.warp_items =
        ((u32)(stretch.end - stretch.start) + WARPS * ROUND_ITEMS - 1) / (WARPS * ROUND_ITEMS) * ROUND_ITEMS;
    return stretch;
}

KERNEL(reduce_whole, struct reduce_params) {
    const u32 warp = warp_in_block();
    struct tally *const tallies = (struct tally *)params.tiles.state;
    const bool is_second = tallies && block_count() < params.tiles.count, needs_second = tallies && !is_second;
    if (needs_second) let_next_launch_start();
    const struct stretch stretch = stretch_of_block(&params);
    const i64 origin = stretch.start + warp * stretch.warp_items;
    const struct tally own =
        is_second ? join_blocks(tallies, params.tiles.count)
                  : reduce_items(&params, warp, origin, (i32)clamp_i64(stretch.end - origin, 0, stretch.warp_items));
    const struct tally all = join_warps((struct block_shared *)shared_memory(0), warp, own);
    if (thread_index() > 0) return;
    if (needs_second)
        tallies[block_index()] = all;
    else
        write_result(&params, block_index(), all.filled, all.value, stretch.start);
}
