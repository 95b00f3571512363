/* Segments of a few bare keys. A warp stages 32 of them, and each thread sorts one with a network in its registers. */
#ifndef CPRIM_SORT_KERNELS_SHORT_H
#define CPRIM_SORT_KERNELS_SHORT_H

#include "sort/kernels/segments.h"

#define SHORT (ITEMS >= 15 ? 16 : ITEMS >= 7 ? 8 : 4) /* keys; a thread has room for ITEMS + 1 */
#define SHORT_BITS (SHORT == 16 ? 4 : SHORT == 8 ? 3 : 2)
static_assert(SHORT <= ITEMS + 1, "the stage fits where tiles have their windows");

/* Batcher's odd-even merge sort. */
FN void sort_short(bits_t *keys) {
    UNROLL
    for (u32 stage = 0; stage < SHORT_BITS * SHORT_BITS; stage++) {
        const u32 run = 1u << stage / SHORT_BITS, distance = run >> stage % SHORT_BITS;
        UNROLL
        for (u32 at = 0; at < SHORT; at++) {
            const u32 other = at + distance;
            if (!distance || at / (2 * run) != other / (2 * run) || at / distance % 2 != (distance < run)) continue;
            const bits_t lesser = min_key(keys[at], keys[other]);
            keys[other] = max_key(keys[at], keys[other]);
            keys[at] = lesser;
        }
    }
}

struct bounds {
    i64 begin, end;
};

/* Of this thread's segment, which is empty from `end` on. */
FN struct bounds own_segment(const struct sort_params *params, i64 first, i64 end) {
    const i64 segment = first + thread_index();
    const struct bounds bounds = {offset_at(params, min_i64(segment, end)),
                                  offset_at(params, min_i64(segment + 1, end))};
    return bounds;
}

FN void sort_staged(bits_t *own, u32 length) {
    bits_t keys[SHORT];
    UNROLL
    for (u32 at = 0; at < SHORT; at++) keys[at] = at < length ? key_of(own[at], item_order()) : BEST_KEY;
    sort_short(keys);
    UNROLL
    for (u32 at = 0; at < SHORT; at++)
        if (at < length) own[at] = bits_of(keys[at], item_order());
}

/* Sorts segments from `first` on for as long as they are all short and bare, and returns the first that it left. */
FN i64 sort_short_segments(bits_t *windows, const struct sort_params *params, i64 first, i64 end) {
    bits_t *const stage = windows + team_warp() * (WARP * SHORT);
    const struct columns input = params->buffers[INPUT_BUFFER];
    struct bounds own = own_segment(params, first, end);
    NO_UNROLL
    for (; first < end; first += THREADS) {
        const struct bounds next = own_segment(params, first + THREADS, end);
        const u32 start = (u32)own.begin - uniform((u32)own.begin), length = (u32)(own.end - own.begin);
        const i64 begin = own.begin - start;
        bool suits = !warp_ballot((u64)(own.end - own.begin) > SHORT);
        const i32 count = (i32)lane_read(suits ? start + length : 0, WARP - 1), left = count - (i32)lane_index();
        const item_t *const keys = (const item_t *)input.keys + begin + lane_index();
        bits_t bits[SHORT];
        UNROLL
        for (i32 at = 0; at < SHORT; at++) bits[at] = at * WARP < left ? keys[at * WARP] : 0;
        const u32 coming = lane_read((u32)next.end, WARP - 1) - (u32)next.begin;
        if (lane_index() == 0)
            prefetch_items(input.keys, next.begin,
                           (u32)min_i64(min_u32(coming, WARP * SHORT), params->count - next.begin), ITEM_BYTES);
        UNROLL
        for (i32 at = 0; at < SHORT; at++) {
            suits &= is_bare(bits[at]);
            if (at * WARP < left) stage[lane_index() + at * WARP] = bits[at];
        }
        if (block_sync_any(!suits)) break;
        sort_staged(stage + start, length);
        warp_sync();
        store_warp_keys((item_t *)params->buffers[OUTPUT_BUFFER].keys + begin, stage, count, SHORT);
        warp_sync();
        own = next;
    }
    return min_i64(first, end);
}

#endif
