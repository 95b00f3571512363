/* Finding the items of a tile that reach a bound. A few that fall just short may pass too. */
#ifndef CPRIM_TOPK_KERNELS_SIEVE_H
#define CPRIM_TOPK_KERNELS_SIEVE_H

#include "topk/kernels/tile.h"

FN bits_t best_key(void) {
    if (!FORMAT) return ITEM_MASK;
    return item_key(SMALLEST ? (MAGNITUDE ? 0 : SIGN_BIT | (bits_t)FORMAT) : (bits_t)FORMAT + 1);
}

/* A key in the form that items are compared with. */
FN bits_t limit_of(bits_t key) {
    if (!NATIVE_FLOATS) return key;
    const bits_t best_number = best_key() - !SMALLEST;
    const bits_t bits = bits_of(min_key(max_key(key, item_key(worst_item(item_order()))), best_number), item_order());
    return PAIRED_FLOATS ? bits * 0x10001 : bits;
}

FN struct flags flags_reaching(const struct tile *tile, bits_t key) {
    const bits_t limit = limit_of(key);
    if (NATIVE_FLOATS && SMALLEST && limit == limit_of(0)) return tile->present; /* a NaN, which everything reaches */
    struct flags passed = {{0}};
    UNROLL
    for (u32 load = 0; load < LOADS; load++) {
        u32 flags = 0;
#if NATIVE_FLOATS
        UNROLL
        for (u32 word = 4 * load; word < 4 * load + 4; word++) {
            const u32 flag = PAIRED_FLOATS ? item_flag(2 * word) | item_flag(2 * word + 1) : item_flag(word);
            flags = SMALLEST ? flag_at_most(flags, flag, tile_word(tile, word), limit, FORMAT)
                             : flag_not_less(flags, flag, tile_word(tile, word), limit, FORMAT);
        }
#else
        UNROLL
        for (u32 item = load * VECTOR_ITEMS; item < (load + 1) * VECTOR_ITEMS; item++)
            if (item_key(tile_item(tile, item)) >= limit) flags |= item_flag(item);
#endif
        passed.word[load * VECTOR_ITEMS / 32] |= flags;
    }
    UNROLL
    for (u32 word = 0; word < FLAG_WORDS; word++) passed.word[word] &= tile->present.word[word];
    return passed;
}

/* In vectors that lie wholly after the bound's place, equalling its key is not enough. */
FN struct flags sift(const struct source *source, const struct tile *tile, rank_t bound) {
    const bits_t key = key_in(bound);
    const u32 later = (min_u32(position_of(bound), FILTER_MAX_ITEMS) + VECTOR_ITEMS - source->head) / VECTOR_ITEMS;
    const bool beatable = key < best_key(), all_later = later <= tile->start && beatable;
    struct flags passed = flags_reaching(tile, key + all_later);
    if (all_later || later >= tile->start + tile_vectors()) return passed;
    const struct flags early = flags_before(tile, later), better = flags_reaching(tile, key + 1);
    UNROLL
    for (u32 word = 0; word < FLAG_WORDS; word++)
        passed.word[word] &= early.word[word] | (beatable ? better.word[word] : 0);
    return passed;
}

FN u32 flag_count(const struct flags *flags) {
    u32 count = 0;
    UNROLL
    for (u32 word = 0; word < FLAG_WORDS; word++) count += bit_count(flags->word[word]);
    return count;
}

/* Stores each flagged item as its bits and place. Keys are made later, when every lane has one to make. */
FN void store_flagged(const struct source *source, const struct tile *tile, const struct flags *flags, rank_t *slots) {
    cursor_t cursor = cursor_at(slots);
    const u32 first_place = pinned_word(place_of(source->head + vector_number(tile, 0) * VECTOR_ITEMS));
    UNROLL
    for (u32 load = 0; load < LOADS; load++) {
        const u32 word = flags->word[load * VECTOR_ITEMS / 32];
        if (!(word & vector_flags(load))) continue;
        const u32 place = first_place - load * load_width() * VECTOR_ITEMS;
        UNROLL
        for (u32 at = 0; at < VECTOR_ITEMS; at++) {
            const u32 item = load * VECTOR_ITEMS + at;
            const u64 bits = tile_item(tile, item);
            append_if(&cursor, word, item_flag(item), place - at, (u32)bits);
            if (ITEM_BYTES == 8) append_if(&cursor, word, item_flag(item), (u32)(bits >> 32), 0);
        }
    }
}

#endif
