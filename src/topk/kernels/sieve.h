/* Finding the items of a tile that reach a bound. A few that fall just short may pass too. */
#ifndef CPRIM_TOPK_KERNELS_SIEVE_H
#define CPRIM_TOPK_KERNELS_SIEVE_H

#include "topk/kernels/tile.h"

/* A bound in the form that items are compared with. From vector `later` on, equalling its key is not enough. */
struct sieve {
    bits_t limit, later_limit;
    u32 later;
    bool later_closed; /* no key is better than the bound's */
};

FN bits_t best_key(void) {
    if (!FORMAT) return ITEM_MASK;
    return item_key(SMALLEST ? (MAGNITUDE ? 0 : SIGN_BIT | (bits_t)FORMAT) : (bits_t)FORMAT + 1);
}

FN bits_t limit_of(bits_t key) {
    if (!NATIVE_FLOATS) return key;
    const bits_t best_number = best_key() - !SMALLEST;
    const bits_t bits = bits_of(min_key(max_key(key, item_key(worst_item(item_order()))), best_number), item_order());
    return PAIRED_FLOATS ? bits * 0x10001 : bits;
}

FN struct sieve sieve_of(const struct slice *slice, rank_t bound) {
    const struct sieve sieve = {limit_of(key_in(bound)), limit_of(key_in(bound) + 1),
                                (position_of(slice, place_in(bound)) + VECTOR_ITEMS - slice->head) / VECTOR_ITEMS,
                                key_in(bound) >= best_key()};
    return sieve;
}

FN u32 sift_vector(const struct tile *tile, u32 load, bits_t limit) {
    u32 passed = 0;
#if NATIVE_FLOATS
    if (SMALLEST && limit == limit_of(0)) return vector_flags(load); /* a NaN, which everything reaches */
    UNROLL
    for (u32 word = 4 * load; word < 4 * load + 4; word++) {
        const u32 floats = tile_word(tile, word);
        const u32 flags = PAIRED_FLOATS ? item_flag(2 * word) | item_flag(2 * word + 1) : item_flag(word);
        passed |= flags & (SMALLEST ? float_at_most(floats, limit, FORMAT) : float_not_less(floats, limit, FORMAT));
    }
#else
    UNROLL
    for (u32 item = load * VECTOR_ITEMS; item < (load + 1) * VECTOR_ITEMS; item++)
        if (item_key(tile_item(tile, item)) >= limit) passed |= item_flag(item);
#endif
    return passed;
}

FN struct flags sift(const struct tile *tile, const struct sieve *sieve) {
    struct flags passed = {{0}};
    UNROLL
    for (u32 load = 0; load < LOADS; load++) {
        const bool later = vector_number(tile, load) >= sieve->later;
        const u32 flags = sift_vector(tile, load, later ? sieve->later_limit : sieve->limit);
        if (!(later && sieve->later_closed)) passed.word[load * VECTOR_ITEMS / 32] |= flags;
    }
    UNROLL
    for (u32 word = 0; word < FLAG_WORDS; word++) passed.word[word] &= tile->present.word[word];
    return passed;
}

FN u32 flag_count(const struct flags *flags) {
    u32 count = 0;
    UNROLL
    for (u32 word = 0; word < FLAG_WORDS; word++) count += bit_count(flags->word[word]);
    return count;
}

/* Stores each flagged item as its bits and place. Keys are made later, when every lane has one to make. */
FN void store_flagged(const struct slice *slice, const struct tile *tile, const struct flags *flags, rank_t *next) {
    const u32 place_step = 1u << slice->place_shift;
    UNROLL
    for (u32 load = 0; load < LOADS; load++) {
        if (!(flags->word[load * VECTOR_ITEMS / 32] & vector_flags(load))) continue;
        const u32 place = place_of(slice, slice->head + vector_number(tile, load) * VECTOR_ITEMS);
        UNROLL
        for (u32 item = 0; item < VECTOR_ITEMS; item++)
            if (has_flag(flags, load * VECTOR_ITEMS + item))
                *next++ = rank_of(tile_item(tile, load * VECTOR_ITEMS + item), place - item * place_step);
    }
}

#endif
