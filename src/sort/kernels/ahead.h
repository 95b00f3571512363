/* Counting for two levels at once, which spares a long input one read. Level 0 counts pairs of digits, in bytes.
 * A node of level 1 then divides its digit of its parent's split, and adds up its counts. */
#ifndef CPRIM_SORT_KERNELS_AHEAD_H
#define CPRIM_SORT_KERNELS_AHEAD_H

#include "sort/kernels/scatter.h"

FN u32 second_digits(const struct sort_params *params) { return params->ahead_words * (u32)sizeof(u32); }

/* Of the node with this first digit. Its products wrap, but their difference is in range. */
FN struct split second_split(const struct sort_params *params, u32 first_digit) {
    struct split split = *(const struct split *)params->lists.first_split;
    split.scale *= second_digits(params);
    split.base = 0 - (first_digit * second_digits(params) << SCALE_BITS);
    return split;
}

FN u32 byte_of(u32 word, u32 byte) { return word >> 8 * byte & 0xff; }

/* Says whether it counted the whole chunk. It gives up on neighbours with equal digits, whose atomics would queue. */
FN bool count_digit_pairs(u32 *pairs, const struct sort_params *params, const struct split *split,
                          const struct portion *chunk, struct key_range *keys) {
    const u32 pair_scale = second_digits(params) << (32 - SCALE_BITS);
    NO_UNROLL
    for (i64 begin = last_tile(chunk); begin >= chunk->begin; begin -= TILE) {
        const struct tile tile = tile_at(chunk, begin);
        const bool is_last_whole = tile.count == TILE && begin + 2 * TILE > chunk->end;
        bits_t bits[ITEMS];
        load_keys(&tile, bits);
        UNROLL
        for (u32 item = 0; item < ITEMS; item++) {
            const bits_t key = item_key(params, bits[item]);
            const u32 pair = (u32)((u64)scaled_step(split, false, key) * pair_scale >> 32);
            if (item == 0 && is_last_whole && block_sync_any(is_skewed(pair))) return false;
            include_key(keys, key);
            if (holds_item(item, tile.count)) shared_add(&pairs[pair / 4], 1u << pair % 4 * 8);
        }
    }
    block_sync();
    return true;
}

/* Counts a chunk's first digits into `counts`, and its pairs into the lists. Says whether all that is right, as it is
 * unless a byte overflowed. */
FN bool count_ahead(struct team *team, struct partition_shared *shared, const struct sort_params *params,
                    const struct split *split, const struct portion *chunk, u32 number, struct key_range *keys) {
    u32 *const pairs = shared->ahead.pairs;
    const u32 words = DIGITS * params->ahead_words;
    block_sync(); /* the sample lay here */
    NO_UNROLL
    for (u32 at = thread_index(); at < words; at += THREADS) pairs[at] = 0;
    block_sync();
    if (!count_digit_pairs(pairs, params, split, chunk, keys)) return false;

    u32 *const listed = params->lists.digit_pairs + (u64)number * words, all = 0;
    UNROLL_BY(4)
    for (u32 at = thread_index(); at < words; at += THREADS) listed[at] = pairs[at];
    NO_UNROLL
    for (u32 column = thread_index() / DIGITS; column < params->ahead_words; column += THREADS / DIGITS) {
        const u32 digit = thread_index() % DIGITS,
                  turned = (column + lane_index()) % params->ahead_words; /* past conflicts */
        const u32 counts = pairs[digit * params->ahead_words + turned];
        UNROLL
        for (u32 byte = 0; byte < 4; byte++) all += byte_of(counts, byte);
    }
    shared_add(&shared->ahead.counts[thread_index() % DIGITS], all);
    return block_sum(team, all) == max_i64(chunk->end - chunk->begin, 0);
}

/* Adds what level 0 counted for this node to `counts`. A barrier must follow. */
FN void add_counted_ahead(u32 *counts, const struct sort_params *params, u32 first_digit) {
    const u32 columns = params->ahead_words, column = thread_index() % columns, groups = THREADS / columns;
    if (thread_index() >= groups * columns) return;
    const u32 *const words = params->lists.digit_pairs + first_digit * columns + column;
    u32 sums[4] = {};
    UNROLL_BY(8)
    for (u32 chunk = thread_index() / columns; chunk < params->row_chunks; chunk += groups) {
        const u32 word = words[chunk * DIGITS * columns];
        UNROLL
        for (u32 byte = 0; byte < 4; byte++) sums[byte] += byte_of(word, byte);
    }
    UNROLL
    for (u32 byte = 0; byte < 4; byte++) shared_add(&counts[4 * column + byte], sums[byte]);
}

#endif
