/* Finding the items of a tile that reach a bound. A few that fall just short may pass too. */
#ifndef CPRIM_TOPK_KERNELS_SIEVE_H
#define CPRIM_TOPK_KERNELS_SIEVE_H

#include "topk/kernels/tile.h"

FN bits_t best_key() {
    if (!FORMAT) return ITEM_MASK;
    return item_key(SMALLEST ? (MAGNITUDE ? 0 : SIGN_BIT | (bits_t)FORMAT) : (bits_t)FORMAT + 1);
}

/* A key in the form that items are compared with. The largest must be above the float before it, so that +inf can be
 * told from a NaN; the one before -inf is a NaN, which lets all through. */
FN bits_t limit_of(bits_t key) {
    if (!NATIVE_FLOATS) return key;
    const bits_t nearest = min_key(max_key(key, item_key(worst_item(item_order()))), best_key());
    const bits_t bits = bits_of(nearest - !SMALLEST, item_order());
    return PAIRED_FLOATS ? bits * 0x10001 : bits;
}

FN u32 sift_vector(const struct tile *tile, u32 load, bits_t limit) {
    u32 flags = 0;
#if NATIVE_FLOATS
    UNROLL
    for (u32 word = 4 * load; word < 4 * load + 4; word++) {
        const u32 flag = PAIRED_FLOATS ? item_flag(2 * word) | item_flag(2 * word + 1) : item_flag(word);
        flags = SMALLEST ? flag_at_most(flags, flag, tile_word(tile, word), limit, FORMAT)
                         : flag_above(flags, flag, tile_word(tile, word), limit, FORMAT);
    }
    if (SMALLEST && limit == limit_of(0)) flags = vector_flags(load); /* a NaN, which everything reaches */
#else
    UNROLL
    for (u32 item = load * VECTOR_ITEMS; item < (load + 1) * VECTOR_ITEMS; item++)
        if (item_key(tile_item(tile, item)) >= limit) flags |= item_flag(item);
#endif
    return flags;
}

/* Clears the flags of the items that fall short. In a vector wholly after the bound's place, its key is not enough. */
FN void sift(const struct source *source, const struct tile *tile, u32 number, rank_t bound, struct flags *flags) {
    const bits_t limit = limit_of(key_in(bound));
    struct flags passed = {{0}};
    if (place_in(bound) == 0) { /* usual, and worth its own loop */
        UNROLL
        for (u32 load = 0; load < LOADS; load++)
            passed.word[load * VECTOR_ITEMS / 32] |= sift_vector(tile, load, limit);
    } else {
        const bits_t later_limit = limit_of(key_in(bound) + 1);
        const u32 beatable = key_in(bound) < best_key() ? ~0u : 0;
        UNROLL
        for (u32 load = 0; load < LOADS; load++) {
            const bool is_later = place_in_body(offset_of(vector_at(source, number, load), 0)) < place_in(bound);
            passed.word[load * VECTOR_ITEMS / 32] |=
                sift_vector(tile, load, is_later ? later_limit : limit) & (is_later ? beatable : ~0u);
        }
    }
    UNROLL
    for (u32 word = 0; word < FLAG_WORDS; word++) flags->word[word] &= passed.word[word] & tile->present.word[word];
}

#endif
