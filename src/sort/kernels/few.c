/* Sorts a few thousand items, in rows or not, with all multiprocessors. The output must not be the input. */
#include "sort/kernels/items.h"

struct key {
    bits_t value;
};

struct row {
    const struct sort_params *params;
    const item_t *keys;
};

FN struct key row_key(const struct row *row, u32 at) {
    const struct key key = {item_key(row->params, row->keys[at])};
    return key;
}

FN bool precedes(struct key a, struct key b) { return a.value < b.value; }

#include "simt/search.h"

KERNEL(sort_few, struct sort_params) {
    struct search_shared *const shared = (struct search_shared *)shared_memory(0);
    const struct columns input = params.buffers[INPUT_BUFFER], output = params.buffers[OUTPUT_BUFFER];
    const u32 count = (u32)params.row_items, begin = block_index() / params.row_chunks * count;
    const u32 first = block_index() % params.row_chunks * OWN, own = min_u32(own_position(first), count - 1);
    const struct row row = {&params, (const item_t *)input.keys + begin};

    const i32 lane = (i32)(thread_index() % KEY_LANES);
    const word_t *const value = (const word_t *)input.values + (begin + own) * VALUE_WORDS;
    const item_t bits = row.keys[own];
    const word_t word = INDICES || lane >= VALUE_WORDS ? (word_t)own : value[lane];
    const u32 place = begin + search_place(shared, &row, count, first);
    if (own_position(first) >= count) return;

    if (lane == 0 && params.wants_keys) ((item_t *)output.keys)[place] = bits;
    NO_UNROLL
    for (i32 at = lane; at < VALUE_WORDS; at += KEY_LANES)
        ((word_t *)output.values)[place * VALUE_WORDS + at] = at == lane ? word : value[at];
}
