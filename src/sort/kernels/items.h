/* The items of one variant, and moving a tile of them. A value is VALUE_WORDS words of WORD_BYTES each. */
#ifndef CPRIM_SORT_KERNELS_ITEMS_H
#define CPRIM_SORT_KERNELS_ITEMS_H

#define TEAM THREADS
#include "simt/prefetch.h"
#include "simt/team.h"
#include "simt/word.h"
#include "sort/kernels/params.h"
#include "sort/kernels/radix_key.h"

#define TILE (THREADS * ITEMS)
#define KEY_BITS (8 * (u32)sizeof(bits_t))

/* A position within a node, or among segments. */
#if defined(WIDE) && WIDE
typedef u64 offset_t;
#else
typedef u32 offset_t;
#endif

FN u32 halves(u32 low, u32 high) { return low + (high << 16); }
FN u32 low_half(u32 word) { return word & 0xffff; }
FN u32 high_half(u32 word) { return word >> 16; }

/* So many bits that look random. */
FN u32 scrambled(u32 word, u32 bits) { return word * 0x9e3779b9 >> (32 - bits); }

FN u32 block_sum(struct team *team, u32 value) {
    team_exclusive_sum(team, value, &value);
    return value;
}

FN struct order item_order() {
    const struct order order = {FORMAT, SIGNED, DESCENDING, false};
    return order;
}

/* The lesser key comes first. */
FN bits_t item_key(const struct sort_params *params, bits_t bits) {
    if (!BIT_RANGE) return key_of(bits, item_order());
    return radix_key(bits, item_order()) >> params->bits.shift & (bits_t)params->bits.mask;
}

/* Whether the key gives its bits back. */
FN bool is_plain(bits_t bits) {
    return !BIT_RANGE && (!FORMAT || (bits != SIGN_BIT && (bits & (SIGN_BIT - 1)) <= FORMAT));
}

/* Whether it says all about the item, so that the order of equal ones cannot be seen. */
#define BARE_KEYS (!VALUE_WORDS && !BIT_RANGE)
FN bool is_bare(bits_t bits) { return BARE_KEYS && is_plain(bits); }

struct key_range {
    bits_t low, high;
};

FN struct key_range no_keys() {
    const struct key_range range = {BEST_KEY, 0};
    return range;
}

FN void include_key(struct key_range *range, bits_t key) {
    range->low = min_key(range->low, key);
    range->high = max_key(range->high, key);
}

/* The range that covers those of all threads. It is a barrier too. */
FN struct key_range block_key_range(struct team *team, struct key_range range) {
    struct key_range *const ranges = (struct key_range *)team->slots->turns[team->turn ^= 1].ranges;
    const struct key_range of_warp = {warp_min_key(range.low), warp_max_key(range.high)};
    if (lane_index() == 0) ranges[team_warp()] = of_warp;
    block_sync();
    range = ranges[lane_index() % TEAM_WARPS];
    const struct key_range of_block = {warp_min_key(range.low), warp_max_key(range.high)};
    return of_block;
}

/* A warp holds a contiguous part of a tile, 32 neighbours at a time. */
FN u32 tile_position(u32 item) { return thread_index() / WARP * (WARP * ITEMS) + lane_index() + item * WARP; }

/* Written so that the comparison is with a constant. */
FN bool holds_item(u32 item, u32 count) { return (i32)(item * WARP) < (i32)(count - tile_position(0)); }

/* A bit for each of 32 positions that starts a segment or a run, and how many earlier ones do. */
struct __attribute__((aligned(8))) heads {
    u32 bits, before;
};

FN u32 heads_up_to_lane(struct heads heads) { return heads.before + bit_count(heads.bits & (2 * lanes_below() + 1)); }

/* Up to TILE items in a row of one buffer. */
struct tile {
    struct columns source;
    i64 begin;
    u32 count;
    i64 origin; /* where indices count from */
    u32 period; /* after so many items indices start again; or 0 */
};

/* Positions past the tile's end get its first item. */
FN void load_keys(const struct tile *tile, bits_t *bits) {
    const item_t *const keys = (const item_t *)tile->source.keys + tile->begin, *const own = keys + tile_position(0);
    if (tile->count == TILE) {
        UNROLL
        for (u32 item = 0; item < ITEMS; item++) bits[item] = own[item * WARP];
        return;
    }
    const bits_t first = keys[0];
    UNROLL
    for (u32 item = 0; item < ITEMS; item++) bits[item] = holds_item(item, tile->count) ? own[item * WARP] : first;
}

FN void load_item_keys(const struct sort_params *params, const struct tile *tile, bits_t *keys) {
    load_keys(tile, keys);
    UNROLL
    for (u32 item = 0; item < ITEMS; item++) keys[item] = item_key(params, keys[item]);
}

/* Where the row of `period` items starts that has this position of a tile. */
FN u32 row_start(u32 position, u32 period) {
    return (u32)((u64)(2 * position) * (0x7fffffffu / period + 1) >> 32) * period;
}

/* One word of each value. */
FN void load_words(const struct tile *tile, u32 word, word_t *words) {
    if (INDICES && !tile->source.values) {
        UNROLL
        for (u32 item = 0; item < ITEMS; item++) {
            const u32 position = tile_position(item);
            words[item] = (word_t)(tile->period ? position - row_start(position, tile->period)
                                                : tile->begin - tile->origin + position);
        }
        return;
    }
    const word_t *const own =
        (const word_t *)tile->source.values + (tile->begin + tile_position(0)) * VALUE_WORDS + word;
    UNROLL
    for (u32 item = 0; item < ITEMS; item++)
        words[item] = holds_item(item, tile->count) ? own[item * WARP * VALUE_WORDS] : 0;
}

FN void prefetch_keys(struct columns source, i64 begin, u32 count) {
    if (thread_index() == 0) prefetch_items(source.keys, begin, count, ITEM_BYTES);
}

FN void prefetch_values(const struct tile *tile) {
    if (VALUE_WORDS && thread_index() == 0)
        prefetch_items(tile->source.values, tile->begin, tile->count, WORD_BYTES * VALUE_WORDS);
}

/* A warp writes its part of a tile from shared memory. Its lanes are turned so that each store fills whole sectors. */
FN u32 turned_lane(const void *output, u32 bytes_each) { return lane_index() - (u32)((u64)output / bytes_each) % WARP; }
FN u32 warp_count(const struct tile *tile) {
    return (u32)clamp_i64((i32)(tile->count - team_warp() * (WARP * ITEMS)), 0, WARP * ITEMS);
}

/* Up to `items` for each lane. */
FN void store_warp_keys(item_t *keys, const bits_t *of_warp, i32 count, i32 items) {
    const i32 lane = (i32)turned_lane(keys, ITEM_BYTES), left = count - lane;
    UNROLL
    for (i32 at = 0; at <= WARP * items; at += WARP)
        if (at < left && (at > 0 || lane >= 0)) keys[(i64)lane + at] = (item_t)of_warp[lane + at];
}

FN void store_keys(const struct sort_params *params, const struct tile *tile, const bits_t *of_warp) {
    item_t *const keys = (item_t *)params->buffers[OUTPUT_BUFFER].keys + tile->begin + team_warp() * (WARP * ITEMS);
    store_warp_keys(keys, of_warp, (i32)warp_count(tile), ITEMS);
}

FN void store_words(const struct sort_params *params, const struct tile *tile, u32 word, const word_t *of_warp) {
    word_t *const words = (word_t *)params->buffers[OUTPUT_BUFFER].values +
                          (tile->begin + team_warp() * (WARP * ITEMS)) * VALUE_WORDS + word;
    const i32 lane = (i32)turned_lane(words, WORD_BYTES), left = (i32)warp_count(tile) - lane;
    UNROLL
    for (i32 at = 0; at <= WARP * ITEMS; at += WARP)
        if (at < left && (at > 0 || lane >= 0)) words[((i64)lane + at) * VALUE_WORDS] = of_warp[lane + at];
}

/* Writes the items to the output in the order that they have. */
FN void copy_items(const struct sort_params *params, struct columns source, i64 begin, i64 end, i64 origin) {
    const struct columns output = params->buffers[OUTPUT_BUFFER];
    NO_UNROLL
    for (; begin < end; begin += TILE) {
        const struct tile tile = {source, begin, (u32)min_i64(TILE, end - begin), origin, 0};
        const i64 own = begin + tile_position(0);
        if (params->wants_keys) {
            bits_t bits[ITEMS];
            load_keys(&tile, bits);
            UNROLL
            for (u32 item = 0; item < ITEMS; item++)
                if (holds_item(item, tile.count)) ((item_t *)output.keys + own)[item * WARP] = (item_t)bits[item];
        }
        NO_UNROLL
        for (i32 word = 0; word < VALUE_WORDS; word++) {
            word_t words[ITEMS];
            load_words(&tile, word, words);
            word_t *const values = (word_t *)output.values + own * VALUE_WORDS + word;
            UNROLL
            for (u32 item = 0; item < ITEMS; item++)
                if (holds_item(item, tile.count)) values[item * WARP * VALUE_WORDS] = words[item];
        }
    }
}

#endif
