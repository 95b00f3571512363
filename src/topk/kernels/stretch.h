/* What one warp of radix.c reads: its stretch of a row, or the list that stands in for it. */
#ifndef CPRIM_TOPK_KERNELS_STRETCH_H
#define CPRIM_TOPK_KERNELS_STRETCH_H

#include "topk/kernels/search.h"

struct stretch {
    i64 start;      /* in the row */
    i64 list_start; /* in the arrays of all lists */
    const item_t *items;
    u32 length;
    u32 above; /* the stretch's items that are too good for its list */
    bool is_list;
};

FN struct radix_list *list_of(const struct search *search, u32 part) {
    return search->params->lists + part_number(search, part) * TEAM_WARPS + team_warp();
}

FN struct stretch stretch_of(const struct search *search, u32 part) {
    const struct radix_shared *const shared = search->shared;
    struct stretch stretch;
    stretch.start = min_i64(((i64)part * TEAM_WARPS + team_warp()) * shared->stretch_length, shared->row.length);
    stretch.list_start = (part_number(search, part) * TEAM_WARPS + team_warp()) * search->params->capacity;
    stretch.items = (const item_t *)pinned(shared->row.items + stretch.start * item_stride(search));
    stretch.length = uniform((u32)min_i64(shared->stretch_length, shared->row.length - stretch.start));
    stretch.above = 0;
    stretch.is_list = false;
    return stretch;
}

/* Unless the stretch had too many items for it. */
FN void turn_to_list(const struct search *search, struct stretch *stretch, struct radix_list list) {
    if (uniform(list.count >= search->params->capacity)) return;
    stretch->items = (const item_t *)search->params->listed_items + stretch->list_start;
    stretch->length = uniform(list.count);
    stretch->above = list.above;
    stretch->is_list = true;
}

FN i64 step_in(const struct search *search, const struct stretch *stretch) {
    return stretch->is_list ? 1 : item_stride(search);
}

struct batch {
    bits_t keys[LOADS];
    u32 present; /* a flag for each */
};

/* Not by the read-only path, since this launch writes the lists. */
FN struct batch load_batch(const struct search *search, const struct stretch *stretch, u32 first) {
    const u32 at = first + lane_index();
    const item_t *const items = (const item_t *)pinned(stretch->items + at * step_in(search, stretch));
    const u32 loads = min_u32((stretch->length + WARP - 1 - at) / WARP, LOADS);
    struct batch batch = {{0}, (u32)((1ULL << loads) - 1)};
    UNROLL
    for (u32 load = 0; load < LOADS; load++)
        if (load < loads) batch.keys[load] = items[(i64)load * WARP * step_in(search, stretch)];
    if (HAS_IDS && !stretch->is_list) {
        UNROLL_BY(4)
        for (u32 load = 0; load < loads; load++)
            batch.present ^= (u32)is_absent(search, stretch->start + at + (i64)load * WARP) << load;
    }
    UNROLL
    for (u32 load = 0; load < LOADS; load++) batch.keys[load] = spaced_key(batch.keys[load]);
    return batch;
}

/* Flags for the items that are present and have at least this key. */
FN u32 reaching(const struct batch *batch, bits_t key) {
    u32 flags = 0;
    UNROLL
    for (u32 load = 0; load < LOADS; load++) flags = add_key_at_least(flags, 1u << load, batch->keys[load], key);
    return flags & batch->present;
}

FN u32 exceeding(const struct batch *batch, bits_t key) { return key == ITEM_MASK ? 0 : reaching(batch, key + 1); }

#endif
