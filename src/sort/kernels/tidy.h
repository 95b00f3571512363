/* Finishing a tile of bare keys or of marks, which need no places: neighbours swap in registers until every bin is in
 * order. Each warp takes its part of the tile and a margin on both sides, which holds the rest of any bin that it has
 * part of.
 */
#ifndef CPRIM_SORT_KERNELS_TIDY_H
#define CPRIM_SORT_KERNELS_TIDY_H

#include "sort/kernels/places.h"

#define WINDOW (ITEMS + 1) /* the keys of one thread */
#define MARGIN (WARP / 2)
static_assert(CROWD <= MARGIN && WINDOW < WARP, "margins hold a bin, and a word the heads of a window");

struct __attribute__((aligned(2 * sizeof(bits_t)))) key_pair {
    bits_t first, second;
};

FN i32 window_start() { return (i32)(thread_index() / WARP * (WARP * ITEMS) + lane_index() * WINDOW) - MARGIN; }

FN bits_t lane_read_key(bits_t key, u32 lane) {
    const u32 low = lane_read((u32)key, lane);
    return ITEM_BYTES == 8 ? (bits_t)((u64)lane_read((u32)((u64)key >> 32), lane) << 32 | low) : low;
}

/* `wall` is all ones between two segments, and 0 elsewhere. */
FN void order_pair(bits_t *first, bits_t *second, bits_t wall) {
    const bits_t lesser = min_key(*first, *second | wall);
    *second = HAS_HEADS || ITEM_BYTES == 8 ? *first ^ *second ^ lesser : max_key(*first, *second);
    *first = lesser;
}

/* Odd-even transposition, which sorts n keys in n rounds. */
FN void swap_neighbours(bits_t *window, u32 rounds, u32 heads) {
    bits_t walls[WINDOW];
    UNROLL
    for (u32 at = 0; at < WINDOW; at++) walls[at] = 0 - (bits_t)(heads >> at & 1);
    const bool opens = lane_index() > 0 && !(heads & 1), closes = lane_index() < WARP - 1 && !(heads >> WINDOW & 1);
    NO_UNROLL
    for (u32 round = 0; round < rounds; round += 2) {
        UNROLL
        for (u32 at = 1; at < WINDOW; at += 2) order_pair(&window[at - 1], &window[at], walls[at]);
        const bits_t before = lane_read_key(window[WINDOW - 1], lane_index() - 1);
        const bits_t after = lane_read_key(window[0], lane_index() + 1);
        UNROLL
        for (u32 at = 2; at < WINDOW; at += 2) order_pair(&window[at - 1], &window[at], walls[at]);
        if (opens) window[0] = max_key(before, window[0]);
        if (closes) window[WINDOW - 1] = min_key(window[WINDOW - 1], after);
    }
}

/* Returns the warp's part of the tile in order, with bare keys as their items. `spots` are positions in bins of up to
 * `fullest` keys. */
FN const bits_t *tidy_keys(bits_t *shared, const struct tile *tile, const bits_t *keys, const u32 *spots, u32 fullest,
                           u32 heads) {
    UNROLL
    for (u32 item = 0; item < ITEMS; item++)
        shared[MARGIN + low_half(spots[item])] = holds_item(item, tile->count) ? keys[item] : BEST_KEY;
    if (thread_index() < MARGIN) {
        shared[thread_index()] = 0;
        shared[MARGIN + TILE + thread_index()] = BEST_KEY;
    }
    block_sync();

    bits_t window[WINDOW];
    UNROLL
    for (u32 at = 0; at < WINDOW; at += 2) {
        const struct key_pair pair = *(const struct key_pair *)(shared + MARGIN + window_start() + at);
        window[at] = pair.first;
        window[at + 1] = pair.second;
    }
    block_sync();
    swap_neighbours(window, uniform(holds_item(0, tile->count)) ? fullest : 0, heads);

    bits_t *const of_warp = shared + team_warp() * (WARP * WINDOW);
    UNROLL
    for (u32 at = 0; at < WINDOW; at += 2) {
        const struct key_pair pair = {BARE_KEYS ? bits_of(window[at], item_order()) : window[at],
                                      BARE_KEYS ? bits_of(window[at + 1], item_order()) : window[at + 1]};
        *(struct key_pair *)(of_warp + lane_index() * WINDOW + at) = pair;
    }
    warp_sync();
    return of_warp + MARGIN;
}

#endif
