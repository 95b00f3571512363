/* The first pass of the merge sort: each block sorts one tile. */
#include "merge/kernels/tile.h"

FN void order_neighbours(struct held *held, i32 second, i32 count) {
    const struct key a = held->keys[second - 1], b = held->keys[second];
    const u32 source_a = held->sources[second - 1], source_b = held->sources[second];
    const bool swap = (second < count) & precedes(b, a);
    held->keys[second - 1] = swap ? b : a;
    held->keys[second] = swap ? a : b;
    held->sources[second - 1] = swap ? source_b : source_a;
    held->sources[second] = swap ? source_a : source_b;
}

/* Odd-even transposition, which is stable. */
FN void sort_own_items(struct merge_shared *shared, i32 count) {
    struct held held;
    UNROLL
    for (u32 item = 0; item < ITEMS; item++) {
        held.keys[item] = shared->keys[own_slot() + item];
        held.sources[item] = own_slot() + item;
    }
    NO_UNROLL
    for (i32 round = 0; round < count; round += 2) {
        UNROLL
        for (i32 second = 1; second < ITEMS; second += 2) order_neighbours(&held, second, count);
        UNROLL
        for (i32 second = 2; second < ITEMS; second += 2) order_neighbours(&held, second, count);
    }
    put_back(shared, &held);
}

KERNEL(merge_sort_tiles, struct merge_pass) {
    struct merge_shared *const shared = (struct merge_shared *)shared_memory(0);
    const i64 first = (i64)block_index() * TILE;
    const u32 count = (u32)min_i64(TILE, params.count - first), place = own_slot();
    let_next_launch_start();
    if (params.broken && block_index() == 0 && thread_index() == 0) *params.broken = 0;
    load_piece(shared, 0, params.source, first, count, THREADS);
    if (thread_index() < WARP)
        pad_tile(shared, count, count + ITEMS + 1, ((const struct key *)params.source.keys)[first]);
    finish_copies();
    block_sync();
    if (place + ITEMS <= count)
        sort_own_items(shared, ITEMS);
    else if (place < count)
        sort_own_items(shared, (i32)(count - place));
    block_sync();

    bool joined = true;
    NO_UNROLL
    for (u32 threads = 1; threads * ITEMS < count; threads *= 2) { /* in each sorted run */
        const u32 begin = (thread_index() & -(2 * threads)) * ITEMS, run = threads * ITEMS;
        const u32 middle = min_u32(begin + run, count);
        const struct merge merge = {{min_u32(begin, count), middle - min_u32(begin, count)},
                                    {middle, min_u32(middle + run, count) - middle}};
        joined &= merge_round(shared, merge, true);
    }
    const bool merged = !block_sync_any(!joined);
    if (!merged) { /* items were lost, so leave them as they came */
        load_piece(shared, 0, params.source, first, count, THREADS);
        finish_copies();
        block_sync();
    }
    store_tile(shared, params.destination, first, count, merged);
}
