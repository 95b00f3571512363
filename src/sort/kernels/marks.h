/* Where a leaf's keys are near each other, a key and its position fit one word, its mark. Marks are sorted as bare keys
 * are, and then give back the keys and say where the values are. That takes a third fewer turns of shared memory. */
#ifndef CPRIM_SORT_KERNELS_MARKS_H
#define CPRIM_SORT_KERNELS_MARKS_H

#include "sort/kernels/places.h"

#define HAS_MARKS (TILES == LEAF_TILES && VALUE_WORDS && !BIT_RANGE && ITEM_BYTES <= 4)
#define POSITION_BITS (32 - leading_zeros(TILE - 1))

FN bool fits_marks(struct key_range range) { return HAS_MARKS && range.high - range.low <= ~0u >> POSITION_BITS; }

FN void mark_keys(bits_t *keys, bits_t least) {
    UNROLL
    for (u32 item = 0; item < ITEMS; item++) keys[item] = ((keys[item] - least) << POSITION_BITS) + tile_position(item);
}

/* `of_warp` are the warp's marks in order. They share their memory with the values. */
FN void follow_marks(struct places_shared *shared, const struct sort_params *params, const struct tile *tile,
                     const bits_t *of_warp, bits_t least) {
    const struct columns output = params->buffers[OUTPUT_BUFFER];
    const i64 first = tile->begin + team_warp() * (WARP * ITEMS);
    const i32 lane = (i32)turned_lane((word_t *)output.values + first, WORD_BYTES);
    const u32 count = warp_count(tile);
    item_t *const keys = (item_t *)pinned((item_t *)output.keys + first + lane);
    u32 positions[ITEMS + 1];
    UNROLL
    for (i32 item = 0; item <= ITEMS; item++) {
        const bool present = (u32)(lane + item * WARP) < count;
        const u32 mark = present ? (u32)of_warp[lane + item * WARP] : 0;
        positions[item] = mark % (1u << POSITION_BITS);
        if (present && params->wants_keys)
            keys[item * WARP] = (item_t)bits_of((mark >> POSITION_BITS) + least, item_order());
    }
    NO_UNROLL
    for (i32 word = 0; word < VALUE_WORDS; word++) {
        stage_words(shared, tile, word, nullptr);
        word_t *const values = (word_t *)pinned((word_t *)output.values + (first + lane) * VALUE_WORDS + word);
        UNROLL
        for (i32 item = 0; item <= ITEMS; item++)
            if ((u32)(lane + item * WARP) < count) values[item * WARP * VALUE_WORDS] = shared->values[positions[item]];
    }
}

#endif
