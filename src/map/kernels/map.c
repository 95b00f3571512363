/* Transform and adjacent difference. A block takes one tile of TILE items, or one end of the arrays. */
#if STAGED
#include "map/kernels/staged.h"
#else
#include "map/kernels/direct.h"
#endif

static_assert(THREADS >= MARGIN + HEAD_ALIGNMENT, "each item of an end has a thread");

/* Larger items of the ends pass through local memory, in a loop: unrolled, they are slow to compile. */
#define MAX_UNROLLED_BYTES 64

FN void copy_in_loop(void *to, const void *from, u32 bytes) {
    const u32 count = pinned_word(bytes);
    UNROLL_BY(8)
    for (u32 at = 0; at < count; at++) ((char *)to)[at] = ((const char *)from)[at];
}

FN void load_end_item(u32 *words, const char *item, u32 bytes) {
    if (bytes > MAX_UNROLLED_BYTES)
        copy_in_loop(words, item, bytes);
    else
        load_item(words, item, bytes);
}

FN void store_end_item(char *item, const u32 *words) {
    if (OUT_BYTES > MAX_UNROLLED_BYTES)
        copy_in_loop(item, words, OUT_BYTES);
    else if (STAGED)
        COPY_BYTES(item, words, OUT_BYTES);
    else
        store_piece(item, words, OUT_BYTES);
}

FN void map_end(const struct map_params *params, struct section end) {
    const i64 index = end.begin + thread_index();
    const bool active = thread_index() < end.items;
    const bool copied = NEIGHBOUR && index == (NEIGHBOUR == LEFT_NEIGHBOUR ? 0 : params->sections.count - 1);
    struct group group = start_group(params);
    UNROLL
    for (u32 input = 0; input < INPUTS; input++)
        if (active && is_array(input))
            load_end_item(group.words[input], item_at(params, input, index), input_bytes(input));
    if (NEIGHBOUR) {
        await_previous_launch(); /* which saves the edges */
        if (active && !copied)
            load_end_item(group.neighbour, neighbour_item(params, end, neighbour_of(thread_index(), 1)), BYTES_A);
        block_sync(); /* all have read their neighbours */
    }
    if (!active) return;
    u32 result[PIECE_WORDS] = {};
    if (copied)
        COPY_BYTES(result, group.words[0], OUT_BYTES);
    else
        map_group(result, &group, 1);
    store_end_item(params->out + index * OUT_BYTES, result);
}

KERNEL(map_items, struct map_params) {
    if (block_index() < FIRST_TILE_SECTION)
        map_end(&params, end_of(params.sections, block_index()));
    else
        map_tile(&params, tile_of(params.sections, block_index(), TILE));
}
