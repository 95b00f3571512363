/* Reduces all items to one. Blocks take equal stretches. Where there are several, each leaves its tally, and a second
 * launch joins those. A small input with few segments comes here too, and has a block for each. */
#define HAS_HEADS 0
#define BLOCK_ROUND_ITEMS (THREADS * ITEMS)
#if ANY_ORDER
#include "reduce/kernels/any_order.h"
#else
#include "reduce/kernels/in_order.h"
#endif

FN struct stretch stretch_of_block(const struct reduce_params *params) {
    const i64 first = block_index() * params->block_items;
    struct stretch stretch = {first, min_i64(first + params->block_items, params->count)};
    if (!params->offsets.data) return stretch;
    stretch.start = clamp_i64(int_at(params->offsets, block_index()), 0, params->count);
    stretch.end = clamp_i64(int_at(params->offsets, block_index() + 1), stretch.start, params->count);
    return stretch;
}

KERNEL(reduce_whole, struct reduce_params) {
    struct tally *const tallies = (struct tally *)params.tiles.state;
    const bool is_second = tallies && block_count() < params.tiles.count, needs_second = tallies && !is_second;
    if (needs_second) let_next_launch_start();
    if (is_second) await_previous_launch();
    const struct stretch stretch = stretch_of_block(&params);
    const struct tally all = is_second ? join_blocks(tallies, params.tiles.count) : reduce_stretch(&params, stretch);
    if (thread_index() > 0) return;
    if (needs_second)
        tallies[block_index()] = all;
    else
        write_result(&params, block_index(), all.filled, all.value, stretch.start);
}
