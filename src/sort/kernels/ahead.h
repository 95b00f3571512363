/* Counting for two levels at once, which spares a very long input one read. Level 0 counts pairs of digits, in halves
 * of words. A node of level 1 then keeps its parent's split, takes the next digit of it, and adds up its counts. */
#ifndef CPRIM_SORT_KERNELS_AHEAD_H
#define CPRIM_SORT_KERNELS_AHEAD_H

#include "sort/kernels/scatter.h"

#define ROW_WORDS (DIGITS / 2) /* the counts for one first digit */
#define ROW_VECTORS (ROW_WORDS / 4)
static_assert(ROW_VECTORS == WARP, "a warp takes a row");

/* Says whether it counted the whole chunk. It gives up on neighbours with equal digits, whose atomics would queue. */
FN bool count_digit_pairs(u32 *pairs, const struct sort_params *params, const struct split *split,
                          const struct portion *chunk, struct key_range *keys) {
    NO_UNROLL
    for (i64 begin = chunk->begin; begin < chunk->end; begin += TILE) {
        const struct tile tile = tile_at(chunk, begin);
        bits_t bits[ITEMS];
        load_keys(&tile, bits);
        UNROLL
        for (u32 item = 0; item < ITEMS; item++) {
            const bits_t key = item_key(params, bits[item]);
            const u32 pair = scaled_step(split, false, key) >> (SCALE_BITS - DIGIT_BITS);
            if (item == 0 && begin == chunk->begin && block_sync_any(is_skewed(pair) && holds_item(0, tile.count)))
                return false;
            include_key(keys, key);
            if (holds_item(item, tile.count)) shared_add(&pairs[pair / 2], 1u << pair % 2 * 16);
        }
    }
    block_sync();
    return true;
}

/* Counts a chunk's first digits into `counts`, and its pairs into the lists. Says whether all that is right, as it is
 * unless a half overflowed. */
FN bool count_ahead(struct team *team, struct partition_shared *shared, const struct sort_params *params,
                    const struct split *split, const struct portion *chunk, u32 number, struct key_range *keys) {
    struct vector *const pairs = (struct vector *)shared->ahead.pairs;
    const struct vector zeros = {{0}};
    block_sync(); /* the sample lay here */
    NO_UNROLL
    for (u32 at = thread_index(); at < DIGITS * ROW_VECTORS; at += THREADS) pairs[at] = zeros;
    block_sync();
    if (!count_digit_pairs(shared->ahead.pairs, params, split, chunk, keys)) return false;

    struct vector *const listed = (struct vector *)params->lists.digit_pairs + (u64)number * (DIGITS * ROW_VECTORS);
    u32 all = 0;
    NO_UNROLL
    for (u32 at = thread_index(); at < DIGITS * ROW_VECTORS; at += THREADS) {
        const struct vector counts = listed[at] = pairs[at];
        u32 sum = 0;
        UNROLL
        for (u32 word = 0; word < 4; word++) sum += low_half(counts.word[word]) + high_half(counts.word[word]);
        all += sum;
        sum = warp_sum(sum);
        if (lane_index() == 0) shared->ahead.counts[at / ROW_VECTORS] = sum;
    }
    return block_sum(team, all) == max_i64(chunk->end - chunk->begin, 0);
}

/* Adds what level 0 counted for this node to `counts`. A barrier must follow. */
FN void add_counted_ahead(u32 *counts, const struct sort_params *params, u32 first_digit) {
    const u32 column = thread_index() % ROW_WORDS;
    const u32 *const words = params->lists.digit_pairs + first_digit * ROW_WORDS + column;
    u32 even = 0, odd = 0;
    UNROLL_BY(8)
    for (u32 chunk = thread_index() / ROW_WORDS; chunk < params->row_chunks; chunk += THREADS / ROW_WORDS) {
        even += low_half(words[chunk * (DIGITS * ROW_WORDS)]);
        odd += high_half(words[chunk * (DIGITS * ROW_WORDS)]);
    }
    shared_add(&counts[2 * column], even);
    shared_add(&counts[2 * column + 1], odd);
}

#endif
