/* Transform and adjacent difference. A block takes one tile of TILE items, or one end of the arrays. */
#if STAGED
#include "map/kernels/staged.h"
#else
#include "map/kernels/direct.h"
#endif

STATIC_ASSERT(THREADS >= MARGIN + HEAD_ALIGNMENT, "each item of an end has a thread");

FN void map_end(const struct map_params *params, struct section end) {
    const i64 index = end.begin + thread_index();
    const bool active = thread_index() < end.items;
    const bool copied = NEIGHBOUR && index == (NEIGHBOUR == LEFT_NEIGHBOUR ? 0 : params->sections.count - 1);
    struct group group = start_group(params);
    UNROLL
    for (u32 input = 0; input < INPUTS; input++)
        if (active && is_array(input)) load_item(group.words[input], item_at(params, input, index), input_bytes(input));
    if (NEIGHBOUR) {
        await_previous_launch(); /* which saves the edges */
        if (active && !copied)
            load_item(group.neighbour, neighbour_item(params, end, neighbour_of(thread_index(), 1)), BYTES_A);
        block_sync(); /* all have read their neighbours */
    }
    if (!active) return;
    u32 result[PIECE_WORDS] = {0};
    if (copied)
        COPY_BYTES(result, group.words[0], OUT_BYTES);
    else
        map_group(result, &group, 1);
    store_item(params->out + index * OUT_BYTES, result, OUT_BYTES);
}

KERNEL(map_items, struct map_params) {
    if (block_index() < FIRST_TILE_SECTION)
        map_end(&params, end_of(params.sections, block_index()));
    else
        map_tile(&params, tile_of(params.sections, block_index(), TILE));
}
