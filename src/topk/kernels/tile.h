/* A thread's share of a tile: LOADS vectors in registers, a whole team's or cluster's width apart. */
#ifndef CPRIM_TOPK_KERNELS_TILE_H
#define CPRIM_TOPK_KERNELS_TILE_H

#include "topk/kernels/source.h"

#define TILE_ITEMS (LOADS * VECTOR_ITEMS)
#define NATIVE_FLOATS (HAS_NATIVE_FLOATS(FORMAT) && !MAGNITUDE)
#define PAIRED_FLOATS (NATIVE_FLOATS && ITEM_BYTES == 2)

/* Members interleave warp by warp, so that a stretch of good items is shared among them. */
FN u32 load_width(void) { return TEAM * members(); }
FN u32 tile_vectors(void) { return LOADS * load_width(); }
FN u32 lane_in_load(void) { return (team_warp() * members() + member()) * WARP + lane_index(); }

/* One flag for each of a thread's items. */
#define FLAG_WORDS ((TILE_ITEMS + 31) / 32)
struct flags {
    u32 word[FLAG_WORDS];
};

/* Paired floats are compared together, which leaves their flags half a word apart. */
FN u32 item_flag(u32 item) { return 1u << (PAIRED_FLOATS ? item % 32 / 2 + item % 2 * 16 : item % 32); }

FN u32 vector_flags(u32 load) {
    u32 flags = 0;
    UNROLL
    for (u32 item = 0; item < VECTOR_ITEMS; item++) flags |= item_flag(load * VECTOR_ITEMS + item);
    return flags;
}

FN bool has_flag(const struct flags *flags, u32 item) { return (flags->word[item / 32] & item_flag(item)) != 0; }

struct tile {
    u32 start; /* the first vector of the whole tile */
    struct vector vectors[LOADS];
    struct flags present; /* the other items hold the worst value */
};

FN u32 vector_number(const struct tile *tile, u32 load) { return tile->start + lane_in_load() + load * load_width(); }

FN u32 tile_word(const struct tile *tile, u32 word) { return tile->vectors[word / 4].word[word % 4]; }

FN bits_t tile_item(const struct tile *tile, u32 item) {
    if (ITEM_BYTES == 8) return (bits_t)((u64)tile_word(tile, 2 * item + 1) << 32 | tile_word(tile, 2 * item));
    return tile_word(tile, item * ITEM_BYTES / 4) >> item * ITEM_BITS % 32 & ITEM_MASK;
}

FN void put_item(struct vector *vector, u32 item, bits_t bits) {
    vector->word[item * ITEM_BYTES / 4] |= (u32)bits << item * ITEM_BITS % 32;
    if (ITEM_BYTES == 8) vector->word[2 * item + 1] = (u32)((u64)bits >> 32);
}

/* The flags of the thread's vectors before number `end`. */
FN struct flags flags_before(const struct tile *tile, u32 end) {
    struct flags flags = {{0}};
    UNROLL
    for (u32 load = 0; load < LOADS; load++)
        if (vector_number(tile, load) < end) flags.word[load * VECTOR_ITEMS / 32] |= vector_flags(load);
    return flags;
}

FN void load_items(const struct source *source, struct tile *tile) {
    UNROLL
    for (u32 item = 0; item < TILE_ITEMS; item++) {
        const u32 position = vector_number(tile, item / VECTOR_ITEMS) * VECTOR_ITEMS + item % VECTOR_ITEMS;
        const bool present = is_present(source, position);
        put_item(&tile->vectors[item / VECTOR_ITEMS], item % VECTOR_ITEMS,
                 present ? READ_ONLY(item_address(source, position)) : worst_item(item_order()));
        if (present) tile->present.word[item / 32] |= item_flag(item);
    }
}

FN void load_vectors(const struct source *source, struct tile *tile, bool whole) {
    const struct vector *const body = (const struct vector *)(source->items + source->head);
    const struct vector *const first = (const struct vector *)pinned(body + vector_number(tile, 0));
    UNROLL
    for (u32 load = 0; load < LOADS; load++) {
        UNROLL
        for (u32 item = 0; item < VECTOR_ITEMS; item++) put_item(&tile->vectors[load], item, worst_item(item_order()));
        if (whole || vector_number(tile, load) < source->vectors) {
            tile->vectors[load] = read_only_vector(first + (u64)load * load_width());
            tile->present.word[load * VECTOR_ITEMS / 32] |= vector_flags(load);
        }
    }
}

FN struct tile load_tile(const struct source *source, u32 start) {
    struct tile tile = {start, {{{0}}}, {{0}}};
    if (SCALAR_LOADS)
        load_items(source, &tile);
    else if (start + tile_vectors() <= source->vectors)
        load_vectors(source, &tile, true);
    else
        load_vectors(source, &tile, false);
    return tile;
}

#endif
