/* The merge sort of a few thousand items, with all multiprocessors. A first launch finds their places and copies them
 * aside. A second moves them there, unless the comparison is no order and gave one place to two. */
#define OWN TILE_ITEMS
#include "merge/kernels/order.h"
#include "simt/word.h"

struct row {
    const struct key *keys;
};

FN struct key row_key(const struct row *row, u32 at) { return row->keys[at]; }

#include "simt/search.h"

#define CHECK_LOADS 4

/* A key's lanes share its words. */
FN void move_item(struct pairs destination, u32 to, struct pairs source, u32 from) {
    NO_UNROLL
    for (i32 at = (i32)(thread_index() % KEY_LANES); at < KEY_WORDS || at < VALUE_WORDS; at += KEY_LANES) {
        const item_t key = at < KEY_WORDS ? ((const item_t *)source.keys)[from * KEY_WORDS + at] : 0;
        const word_t value = at < VALUE_WORDS ? ((const word_t *)source.values)[from * VALUE_WORDS + at] : 0;
        if (at < KEY_WORDS) ((item_t *)destination.keys)[to * KEY_WORDS + at] = key;
        if (at < VALUE_WORDS) ((word_t *)destination.values)[to * VALUE_WORDS + at] = value;
    }
}

/* `taken` has a bit for each place, and all are clear. */
FN bool are_distinct(u32 *taken, const u16 *places, u32 count) {
    NO_UNROLL
    for (u32 first = thread_index(); first < count; first += CHECK_LOADS * THREADS) {
        u32 own[CHECK_LOADS];
        UNROLL
        for (u32 load = 0; load < CHECK_LOADS; load++) own[load] = places[min_u32(first + load * THREADS, count - 1)];
        UNROLL
        for (u32 load = 0; load < CHECK_LOADS; load++) shared_or(&taken[own[load] / WARP], 1u << own[load] % WARP);
    }
    block_sync();
    const u32 word = thread_index() * WARP;
    return !block_sync_any(word < count && bit_count(taken[thread_index()]) < min_u32(count - word, WARP));
}

KERNEL(merge_sort_few, struct merge_few) {
    void *const shared = shared_memory(0);
    const u32 first = block_index() * OWN, own = own_position(first);
    if (!params.moves) {
        const struct row row = {(const struct key *)params.input.keys};
        let_next_launch_start();
        if (VALUE_WORDS && own < params.count) prefetch_line((const word_t *)params.input.values + own * VALUE_WORDS);
        const u32 place = search_place((struct search_shared *)shared, &row, params.count, first);
        if (own >= params.count) return;
        if (thread_index() % KEY_LANES == 0) params.places[own] = (u16)place;
        move_item(params.spare, own, params.input, own);
        return;
    }
    ((u32 *)shared)[thread_index()] = 0;
    block_sync();
    await_previous_launch();
    const u32 from = min_u32(own, params.count - 1), place = params.places[from];
    prefetch_line((const struct key *)params.spare.keys + from);
    if (VALUE_WORDS) prefetch_line((const word_t *)params.spare.values + from * VALUE_WORDS);
    const bool distinct = are_distinct((u32 *)shared, params.places, params.count);
    if (own == from) move_item(params.output, distinct ? place : own, params.spare, own);
}
