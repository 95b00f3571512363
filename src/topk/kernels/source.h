/* The stretch of items that one team or cluster selects from. */
#ifndef CPRIM_TOPK_KERNELS_SOURCE_H
#define CPRIM_TOPK_KERNELS_SOURCE_H

#include "simt/team.h"
#include "topk/kernels/variant.h"

#define VECTOR_ITEMS (16 / ITEM_BYTES)

/* Items are read one by one where they are not neighbours in memory, or may be absent. */
#define SCALAR_LOADS (STRIDED || HAS_IDS)

#if CLUSTERED
FN u32 members(void) { return cluster_size(); }
FN u32 member(void) { return cluster_member(); }
#else
FN u32 members(void) { return 1; }
FN u32 member(void) { return 0; }
#endif

struct source {
    const item_t *items;
    u32 length, k;
    u32 head, vectors; /* the body: whole aligned vectors after `head` stray items */
#if STRIDED
    i64 stride;
#endif
#if HAS_IDS
    struct int_array ids;
    i64 first_id, id_stride;
#endif
};

FN void find_body(struct source *source) {
    source->head = SCALAR_LOADS ? 0 : min_u32((0 - (u32)(u64)source->items) % 16 / ITEM_BYTES, source->length);
    source->vectors = (source->length - source->head + (SCALAR_LOADS ? VECTOR_ITEMS - 1 : 0)) / VECTOR_ITEMS;
}

/* The earlier position has the better place. */
FN u32 place_of(u32 position) { return ~position; }
FN u32 position_of(rank_t rank) { return ~place_in(rank); }

FN const item_t *item_address(const struct source *source, u32 position) {
#if STRIDED
    return source->items + position * source->stride;
#else
    return source->items + position;
#endif
}

FN bool is_present(const struct source *source, u32 position) {
#if HAS_IDS
    return position < source->length && int_at(source->ids, source->first_id + position * source->id_stride) != -1;
#else
    return position < source->length;
#endif
}

#endif
