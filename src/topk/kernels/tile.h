/* A thread's share of a tile: LOADS vectors in registers.
 *
 * The body is cut into pieces, which are dealt out in turn to every tile. So each tile
 * is a sample from all along the row, and a bound from the first suits the others even if the row rises or drifts. */
#ifndef CPRIM_TOPK_KERNELS_TILE_H
#define CPRIM_TOPK_KERNELS_TILE_H

#include "topk/kernels/source.h"

#define TILE_ITEMS (LOADS * VECTOR_ITEMS)
#define NATIVE_FLOATS (HAS_NATIVE_FLOATS(FORMAT) && !MAGNITUDE)
#define PAIRED_FLOATS (NATIVE_FLOATS && ITEM_BYTES == 2)

/* Warps and lanes trade places from load to load, so that each sees many phases of a row that has a period. */
#define SKEW (3 * WARP + 5)

/* Short pieces sample a smooth row better, which spares a cluster a round of exchanges. Long ones read 1% faster, and
 * keep a large k of tied items within the first tile. */
FN bool has_warp_pieces(u32 load) { return CLUSTERED && !ONE_TILE && !PREFETCH && (load || MAX_K <= EDGE); }

FN u32 vector_at(const struct source *source, u32 tile, u32 load) {
    const u32 thread = reading_thread(source) ^ load * SKEW % TEAM, stripe = load * members() + member();
    if (!has_warp_pieces(load)) return (stripe * source->tiles + tile) * TEAM | thread;
    return ((stripe * TEAM_WARPS + thread / WARP) * source->tiles + tile) * WARP | thread % WARP;
}

/* How far into the body an item of a vector lies. Strided items go to the lanes in turn, so that each read is of
 * items as near as they come. */
FN u32 offset_of(u32 vector, u32 at) {
    return STRIDED ? (vector / WARP * VECTOR_ITEMS + at) * WARP + vector % WARP : vector * VECTOR_ITEMS + at;
}

/* One flag for each of a thread's items. */
#define FLAG_WORDS ((TILE_ITEMS + 31) / 32)
static_assert(FLAG_WORDS <= 2, "a thread has at most 64 items");

struct flags {
    u32 word[FLAG_WORDS];
};

/* Paired floats are compared together, which leaves their flags half a word apart. */
FN u32 item_flag(u32 item) { return 1u << (PAIRED_FLOATS ? item % 32 / 2 + item % 2 * 16 : item % 32); }

FN u32 item_of_bit(u32 bit) { return PAIRED_FLOATS ? bit % 16 * 2 + bit / 16 : bit; }

FN u32 vector_flags(u32 load) {
    u32 flags = 0;
    UNROLL
    for (u32 item = 0; item < VECTOR_ITEMS; item++) flags |= item_flag(load * VECTOR_ITEMS + item);
    return flags;
}

FN bool has_flag(const struct flags *flags, u32 item) { return (flags->word[item / 32] & item_flag(item)) != 0; }

FN u32 flag_count(const struct flags *flags) {
    u32 count = 0;
    UNROLL
    for (u32 word = 0; word < FLAG_WORDS; word++) count += bit_count(flags->word[word]);
    return count;
}

FN struct flags flags_of(bool set) {
    struct flags flags;
    UNROLL
    for (u32 word = 0; word < FLAG_WORDS; word++) flags.word[word] = set ? ~0u : 0;
    return flags;
}

FN bool any_flag(const struct flags *flags) { return (flags->word[0] | flags->word[FLAG_WORDS - 1]) != 0; }

struct tile {
    struct vector vectors[LOADS];
    struct flags present;
};

FN u32 tile_word(const struct tile *tile, u32 word) { return tile->vectors[word / 4].word[word % 4]; }

FN bits_t tile_item(const struct tile *tile, u32 item) {
    if (ITEM_BYTES == 8) return (bits_t)((u64)tile_word(tile, 2 * item + 1) << 32 | tile_word(tile, 2 * item));
    return tile_word(tile, item * ITEM_BYTES / 4) >> item * ITEM_BITS % 32 & ITEM_MASK;
}

FN void flip_item(struct vector *vector, u32 item, bits_t bits) {
    vector->word[item * ITEM_BYTES / 4] ^= (u32)bits << item * ITEM_BITS % 32;
    if (ITEM_BYTES == 8) vector->word[2 * item + 1] ^= (u32)((u64)bits >> 32);
}

FN const struct vector *body_of(const struct source *source) {
    return (const struct vector *)(source->items + source->head);
}

FN void load_items(const struct source *source, u32 number, u32 load, struct tile *tile) {
    struct vector vector = {{0}};
    UNROLL
    for (u32 at = 0; at < VECTOR_ITEMS; at++) {
        const u32 position = offset_of(vector_at(source, number, load), at), item = load * VECTOR_ITEMS + at;
        const bool present = position < source->length;
        flip_item(&vector, at, present ? read_item(item_address(source, position)) : worst_item(item_order()));
        if (present) tile->present.word[item / 32] |= item_flag(item);
    }
    tile->vectors[load] = vector;
}

/* Vectors past the end keep what they held. */
FN void reload_tile(const struct source *source, u32 number, struct tile *tile) {
    tile->present = flags_of(false);
    UNROLL
    for (u32 load = 0; load < LOADS; load++) {
        if (STRIDED) {
            load_items(source, number, load, tile);
        } else if (vector_at(source, number, load) < source->vectors) {
            tile->vectors[load] = read_vector(body_of(source) + vector_at(source, number, load));
            tile->present.word[load * VECTOR_ITEMS / 32] |= vector_flags(load);
        }
    }
}

FN u32 offset_in_tile(const struct source *source, u32 number, u32 item) {
    return offset_of(vector_at(source, number, item / VECTOR_ITEMS), item % VECTOR_ITEMS);
}

FN void blank_absent(const struct source *source, u32 number, struct tile *tile) {
    UNROLL
    for (u32 item = 0; item < TILE_ITEMS; item++) {
        const bool absent =
            is_absent(source, min_u32(source->head + offset_in_tile(source, number, item), source->length - 1));
        if (absent) tile->present.word[item / 32] &= ~item_flag(item);
        flip_item(&tile->vectors[item / VECTOR_ITEMS], item % VECTOR_ITEMS,
                  absent ? tile_item(tile, item) ^ worst_item(item_order()) : 0);
    }
}

/* Items that are not present hold the worst value. Unlike reload_tile, this reads all their ids. */
FN struct tile load_tile(const struct source *source, u32 number) {
    struct tile tile = {{{{0}}}, {{0}}};
    UNROLL
    for (u32 item = 0; item < TILE_ITEMS; item++)
        flip_item(&tile.vectors[item / VECTOR_ITEMS], item % VECTOR_ITEMS, worst_item(item_order()));
    reload_tile(source, number, &tile);
    if (HAS_IDS && source->length) blank_absent(source, number, &tile);
    return tile;
}

FN void prefetch_tile(const struct source *source, u32 number) {
    const u32 first = vector_at(source, number, team_thread()) / TEAM * TEAM;
    if (!STRIDED && team_thread() < LOADS && first < source->vectors)
        prefetch_vectors(body_of(source) + first, min_u32(TEAM, source->vectors - first));
}

#endif
