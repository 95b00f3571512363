/* Where each digit stands for one bare key, nothing need move: the output is written from the counts. */
#ifndef CPRIM_SORT_KERNELS_FILL_H
#define CPRIM_SORT_KERNELS_FILL_H

#include "sort/kernels/scatter.h"

/* Both zeros share a key, as do all NaNs. */
FN bool are_all_bare(struct key_range keys) {
    if (!BARE_KEYS || !FORMAT) return BARE_KEYS;
    return (keys.low > ZERO_KEY || keys.high < ZERO_KEY) &&
           max_key(size_of_key(keys.low), size_of_key(keys.high)) <= FORMAT;
}

/* Writes the positions of `chunk`, in the node at `origin` whose digits start at the shared offsets. */
FN void fill_keys(struct partition_shared *shared, const struct sort_params *params, const struct split *split,
                  struct key_range keys, const struct portion *chunk, i64 origin) {
    const bits_t key = keys.low + thread_index();
    if (thread_index() <= keys.high - keys.low)
        shared->filling[scaled_step(split, false, key) >> SCALE_BITS] = (item_t)bits_of(key, item_order());
    block_sync();

    const i64 share = divide_up(chunk->end - chunk->begin, THREADS) * WARP;
    const i64 begin = chunk->begin + team_warp() * share;
    item_t *const output = (item_t *)params->buffers[OUTPUT_BUFFER].keys + origin;
    if (begin >= chunk->end) return;
    const offset_t end = (offset_t)(min_i64(begin + share, chunk->end) - origin);
    const i32 lane = (i32)turned_lane(output + (begin - origin), ITEM_BYTES);
    offset_t at = (offset_t)(begin - origin), stop = 0;
    u32 digit = 0;
    UNROLL
    for (u32 step = DIGITS / 2; step > 0; step /= 2) digit += shared->offsets[digit + step] <= at ? step : 0;
    item_t item = 0;
    at += (offset_t)lane;
    NO_UNROLL
    for (bool present = lane >= 0; !present || at < end; at += WARP, present = true) {
        NO_UNROLL
        while (present && at >= stop) {
            item = shared->filling[digit];
            stop = shared->offsets[++digit];
        }
        if (present) output[at] = item;
    }
}

#endif
