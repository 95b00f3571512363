/* The stretch of items that one team or cluster selects from. */
#ifndef CPRIM_TOPK_KERNELS_SOURCE_H
#define CPRIM_TOPK_KERNELS_SOURCE_H

#include "simt/team.h"
#include "topk/kernels/variant.h"

#define VECTOR_ITEMS (16 / ITEM_BYTES)

#if CLUSTERED
FN u32 members() { return cluster_size(); }
FN u32 member() { return cluster_member(); }
FN u32 slice_number() { return cluster_index(); }
#else
FN u32 members() { return 1; }
FN u32 member() { return 0; }
FN u32 slice_number() { return block_index() * TEAMS + team_in_block(); }
#endif

/* Rounds up. In the filter kernel, the number of members is a power of two. */
/* NOLINTNEXTLINE(clang-analyzer-core.BitwiseShift): and is never 0 */
FN u32 per_member(u32 total) { return (total + members() - 1) >> (31 - leading_zeros(members())); }

struct source {
    const item_t *items;
    u32 length, k;
    u32 head, vectors; /* the body: whole aligned vectors after `head` stray items */
    u32 tiles;
#if STRIDED
    i64 stride;
#endif
#if HAS_IDS
    const void *ids; /* at position 0 */
    i64 id_stride;
#endif
#if STAGE == PACKS_OF_ROWS
    u32 holders; /* the members that have this row: a power of two, and aligned to it */
#endif
#if BUNDLED
    u32 lane; /* whose items this thread reads */
#endif
#if GIANTS
    bool is_cut;
#endif
};

#if GIANTS
FN bool is_part(const struct source *source) { return STAGE == LONG_ROWS && source->is_cut; }
FN bool is_merge(const struct source *source) { return STAGE == WHOLE_ROWS && source->is_cut; }
#else
FN bool is_part(const struct source *) { return STAGE == PARTS_OF_ROWS; }
FN bool is_merge(const struct source *) { return STAGE == MERGED_PARTS; }
#endif

#if BUNDLED
FN u32 reading_thread(const struct source *source) { return source->lane; }
#else
FN u32 reading_thread(const struct source *) { return team_thread(); }
#endif

/* Strided items are read one by one, so their last vector need not be whole. */
FN u32 vectors_in(u32 items) { return (items + (STRIDED ? VECTOR_ITEMS - 1 : 0)) / VECTOR_ITEMS; }

FN u32 tiles_for(u32 items) {
    return ONE_TILE ? 1 : per_member((max_u32(vectors_in(items), 1) + TEAM * LOADS - 1) / (TEAM * LOADS));
}

FN void find_body(struct source *source) {
    source->head = STRIDED ? 0 : min_u32((0 - (u32)(u64)source->items) % 16 / ITEM_BYTES, source->length);
    source->vectors = vectors_in(source->length - source->head);
    source->tiles = tiles_for(source->length - source->head);
}

/* The earlier item has the better place. Places count from the body's first vector, with room for the strays before it,
 * so that a place also tells where its item lies in a word. */
FN u32 place_in_body(u32 offset) { return ~(offset + VECTOR_ITEMS); }
FN u32 place_of(const struct source *source, u32 position) { return place_in_body(position - source->head); }
FN u32 position_of(const struct source *source, rank_t rank) { return ~place_in(rank) - VECTOR_ITEMS + source->head; }

/* A candidate is a place and, where a rank has its key, the word of memory that holds the item. */
FN rank_t candidate_of(bits_t bits, u32 place) { return rank_of(bits * (BEST_KEY / ITEM_MASK), place); }

FN bits_t candidate_bits(rank_t candidate) {
    return ITEM_BYTES < 4 ? key_in(candidate) >> ~place_in(candidate) * ITEM_BITS % 32 & ITEM_MASK : key_in(candidate);
}

FN rank_t ranked(rank_t candidate) { return rank_of(item_key(candidate_bits(candidate)), place_in(candidate)); }

FN i64 item_stride([[maybe_unused]] const struct source *source) {
#if STRIDED
    return source->stride;
#else
    return 1;
#endif
}

FN const item_t *item_address(const struct source *source, u32 position) {
    return source->items + position * item_stride(source);
}

FN bits_t bits_at(const struct source *source, rank_t rank) {
    return own_bits(key_in(rank), item_address(source, position_of(source, rank)));
}

#if HAS_IDS
/* In a merge, the parts' positions serve as ids. */
FN bool is_absent(const struct source *source, u32 position) {
    const struct int_array ids = {source->ids, ID_BYTES == 8 || is_merge(source)};
    return int_at(ids, position * source->id_stride) == -1;
}
#else
FN bool is_absent(const struct source *, u32) { return false; }
#endif

#endif
