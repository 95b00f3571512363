/* One team's or cluster's job: a row, a part of one, or the merge of a row's parts; and where its winners go. */
#ifndef CPRIM_TOPK_KERNELS_SLICE_H
#define CPRIM_TOPK_KERNELS_SLICE_H

#include "topk/kernels/source.h"

/* A bundle's teams write for each other too, so each leaves its row's slots here. An unused one has NO_POSITION. */
#define HAS_OUTBOX (BUNDLED && STAGE == WHOLE_ROWS)
#define NO_POSITION (~0u)

struct __attribute__((aligned(16))) outbox {
    struct topk_row row;
    struct __attribute__((aligned(8))) {
        bits_t bits;
        u32 position;
    } slots[HAS_OUTBOX ? MAX_K : 1];
};

struct slice {
    const struct filter_params *params;
    struct topk_row row;
    struct source source;
    i64 start;      /* of a part, in its row */
    i64 scratch_at; /* of a part's winners, or of all that a merge reads */
#if BUNDLED
    struct source carried; /* the other team's that this thread reads */
    bool spare;            /* this team only reads for others */
    struct outbox *outbox;
#endif
};

FN struct slice slice_of(const struct filter_params *params, i64 row) {
    const struct topk_problem *const problem = &params->problem;
    struct slice slice;
    slice.params = params;
    slice.row = topk_row_of(problem, row);
    slice.source.items = slice.row.items;
    slice.source.length = (u32)(TOPK_PLAIN ? slice.row.length : min_i64(slice.row.length, FILTER_MAX_ITEMS));
    slice.source.k = (u32)slice.row.k;
    slice.start = slice.scratch_at = 0;
    if (!TOPK_PLAIN && slice.source.k == 0) slice.source.length = 0;
#if STRIDED
    slice.source.stride = problem->item.in;
#endif
#if HAS_IDS
    slice.source.ids = (const char *)problem->ids.data + slice.row.mapping * ID_BYTES;
    slice.source.id_stride = problem->item.ids;
#endif
#if GIANTS
    slice.source.is_cut = false;
#endif
    find_body(&slice.source);
    return slice;
}

FN void narrow_to_part(struct slice *slice, u32 part_length, u32 part) {
    slice->start = min_i64((i64)part * part_length, slice->row.length);
    slice->source.items += slice->start * slice->params->problem.item.in;
    if (TOPK_PLAIN || slice->source.k)
        slice->source.length = (u32)min_i64(slice->row.length - slice->start, part_length);
    slice->scratch_at += (i64)part * slice->source.k;
#if HAS_IDS
    slice->source.ids = (const char *)slice->source.ids + slice->start * slice->source.id_stride * ID_BYTES;
#endif
}

/* Parts list tied winners by position, so positions in scratch memory break ties as those in the row do. */
FN void turn_to_parts(struct slice *slice, u32 part_length) {
    const i64 whole_parts = slice->row.length / part_length, rest = slice->row.length % part_length;
    await_previous_launch(); /* which may still be writing them */
    slice->source.items = (const item_t *)slice->params->part_items + slice->scratch_at;
    slice->source.length = (u32)(whole_parts * slice->source.k + min_i64(rest, slice->source.k));
#if STRIDED
    slice->source.stride = 1;
#endif
#if HAS_IDS
    slice->source.ids = slice->params->part_positions + slice->scratch_at;
    slice->source.id_stride = 1;
#endif
}

/* From a whole row to one of its parts or to their merge, as the STAGE has it. `first_part` counts in scratch memory.
 */
FN void cut_slice(struct slice *slice, i64 first_part, u32 part_length, u32 part) {
#if GIANTS
    slice->source.is_cut = true;
#endif
    slice->scratch_at = first_part * slice->params->problem.k;
    if (is_part(&slice->source)) narrow_to_part(slice, part_length, part);
    if (is_merge(&slice->source)) turn_to_parts(slice, part_length);
    find_body(&slice->source);
}

/* The row of one of the launch's slices. Neighbouring slices are neighbours in memory: parts of one row, or in
 * a bundle the same part of several. */
FN i64 row_of(const struct filter_params *params, u32 number) {
    if (STAGE != PARTS_OF_ROWS) return params->first_row + number;
    return params->first_row + (BUNDLED ? number % (params->slices / params->parts) : number / params->parts);
}

FN u32 part_of(const struct filter_params *params, u32 number) {
    return BUNDLED ? number / (params->slices / params->parts) : number % params->parts;
}

FN struct slice numbered_slice(const struct filter_params *params, u32 number) {
    const i64 row = row_of(params, number);
    struct slice slice = slice_of(params, row);
    if (STAGE == PARTS_OF_ROWS || STAGE == MERGED_PARTS)
        cut_slice(&slice, row * params->parts, params->part_length, part_of(params, number));
    return slice;
}

/* Best called while loads are in flight, which hides the cache misses on the parameters. */
FN void pin_outputs(struct slice *slice) {
    slice->row.values = (item_t *)pinned(slice->row.values);
    slice->row.indices = pinned(slice->row.indices);
}

#if HAS_OUTBOX
FN void write_item(const struct slice *slice, u32 slot, bits_t bits, u32 position) {
    slice->outbox->slots[slot].bits = bits;
    slice->outbox->slots[slot].position = position;
}
#else
FN void write_item(const struct slice *slice, u32 slot, bits_t bits, u32 position) {
    const struct filter_params *const params = slice->params;
    if (is_part(&slice->source)) {
        ((item_t *)params->part_items)[slice->scratch_at + slot] = (item_t)bits;
        params->part_positions[slice->scratch_at + slot] = slice->start + position;
        return;
    }
    const i64 in_row = is_merge(&slice->source) ? params->part_positions[slice->scratch_at + position] : position;
    write_winner(&params->problem, &slice->row, slot, bits, in_row);
}
#endif

FN void write_ranked(const struct slice *slice, u32 slot, rank_t rank) {
    write_item(slice, slot, bits_at(&slice->source, rank), position_of(&slice->source, rank));
}

FN void write_unused_slots(const struct slice *slice, u32 used, u32 thread, u32 threads) {
    const struct filter_params *const params = slice->params;
    if (TOPK_PLAIN) return;
#if BUNDLED
    if (slice->spare) return;
#endif
    const u32 slots = is_part(&slice->source) ? slice->source.k : (u32)topk_slots(&params->problem);
    NO_UNROLL
    for (u32 slot = used / WARP * WARP + thread; slot < slots; slot += threads) { /* in whole sectors */
        if (slot < used) continue;
        if (is_part(&slice->source))
            params->part_positions[slice->scratch_at + slot] = -1;
        else if (HAS_OUTBOX)
            write_item(slice, slot, 0, NO_POSITION);
        else
            write_no_winner(&params->problem, &slice->row, slot);
    }
}

#endif
