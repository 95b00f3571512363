/* A thread's share of a tile: LOADS vectors in registers, a whole team's or cluster's width apart. */
#ifndef CPRIM_TOPK_KERNELS_TILE_H
#define CPRIM_TOPK_KERNELS_TILE_H

#include "topk/kernels/slice.h"

#define TILE_ITEMS (LOADS * VECTOR_ITEMS)
#define NATIVE_FLOATS (HAS_NATIVE_FLOATS(FORMAT) && !MAGNITUDE)
#define PAIRED_FLOATS (NATIVE_FLOATS && ITEM_BYTES == 2)

#if CLUSTERED
FN u32 members(void) { return cluster_size(); }
FN u32 member(void) { return cluster_member(); }
#else
FN u32 members(void) { return 1; }
FN u32 member(void) { return 0; }
#endif

/* Members interleave warp by warp, so that a stretch of good items is shared among them. */
FN u32 load_width(void) { return TEAM * members(); }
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

FN const struct vector *body_of(const struct slice *slice) {
    return (const struct vector *)(slice->items + slice->head);
}

FN struct tile load_tile(const struct slice *slice, u32 start) {
    struct tile tile = {start, {{{0}}}, {{0}}};
    const struct vector *const first = body_of(slice) + vector_number(&tile, 0);
    UNROLL
    for (u32 load = 0; load < LOADS; load++) {
        u32 *const present = &tile.present.word[load * VECTOR_ITEMS / 32];
        UNROLL
        for (u32 item = 0; item < VECTOR_ITEMS; item++) {
            const u32 position = vector_number(&tile, load) * VECTOR_ITEMS + item;
            const bool wanted = SCALAR_LOADS && is_present(slice, position);
            put_item(&tile.vectors[load], item,
                     wanted ? READ_ONLY(item_address(slice, position)) : worst_item(item_order()));
            if (wanted) *present |= item_flag(load * VECTOR_ITEMS + item);
        }
        if (!SCALAR_LOADS && vector_number(&tile, load) < slice->vectors) {
            tile.vectors[load] = read_only_vector(first + (u64)load * load_width());
            *present |= vector_flags(load);
        }
    }
    return tile;
}

FN void prefetch_tile(const struct slice *slice, u32 start) {
    const u32 first = start + member() * TEAM * LOADS;
    if (!SCALAR_LOADS && first < slice->vectors)
        prefetch_vectors(body_of(slice) + first, min_u32(TEAM * LOADS, slice->vectors - first));
}

#endif
