/* The stretch of a row that one team or cluster selects from, and where its winners go. */
#ifndef CPRIM_TOPK_KERNELS_SLICE_H
#define CPRIM_TOPK_KERNELS_SLICE_H

#include "simt/team.h"
#include "topk/kernels/variant.h"

#define VECTOR_ITEMS (16 / ITEM_BYTES)

/* Items are read one by one where they are not neighbours in memory, or may be absent. */
#define SCALAR_LOADS (STRIDED || HAS_IDS)

struct slice {
    const struct filter_params *params;
    struct topk_row row;
    const item_t *items;
    u32 length, k;
    u32 head, vectors; /* the body: whole aligned vectors after `head` stray items */
    u32 place_shift;
    i64 start;      /* of a part, in its row */
    i64 scratch_at; /* of a part's winners, or of all that a merge reads */
};

FN void narrow_to_part(struct slice *slice, u32 part) {
    const struct filter_params *const params = slice->params;
    slice->start = min_i64((i64)part * params->part_length, slice->row.length);
    slice->items += slice->start * params->problem.item.in;
    slice->length = (u32)min_i64(slice->row.length - slice->start, params->part_length);
    slice->scratch_at += (i64)part * slice->k;
}

/* Parts list their winners by position, so positions in scratch memory break ties as those in the row do. */
FN void turn_to_parts(struct slice *slice) {
    const struct filter_params *const params = slice->params;
    const i64 whole_parts = slice->row.length / params->part_length;
    slice->items = (const item_t *)params->part_items + slice->scratch_at;
    slice->length = (u32)(whole_parts * slice->k + min_i64(slice->row.length % params->part_length, slice->k));
}

FN struct slice slice_of(const struct filter_params *params, u32 number) {
    const i64 row = params->first_row + (STAGE == PARTS_OF_ROWS ? number / params->parts : number);
    struct slice slice;
    slice.params = params;
    slice.row = topk_row_of(&params->problem, row);
    slice.items = slice.row.items;
    slice.length = (u32)slice.row.length;
    slice.k = (u32)slice.row.k;
    slice.start = 0;
    slice.scratch_at = row * params->parts * params->problem.k;
    if (STAGE == PARTS_OF_ROWS) narrow_to_part(&slice, number % params->parts);
    if (STAGE == MERGED_PARTS) turn_to_parts(&slice);
    if (!TOPK_PLAIN && slice.k == 0) slice.length = 0;
    slice.head = SCALAR_LOADS ? 0 : min_u32((0 - (u32)(u64)slice.items) % 16 / ITEM_BYTES, slice.length);
    slice.vectors = (slice.length - slice.head + (SCALAR_LOADS ? VECTOR_ITEMS - 1 : 0)) / VECTOR_ITEMS;
    slice.place_shift = leading_zeros(slice.length | 1);
    return slice;
}

/* The earlier position has the better place. Places span all 32 bits, so that bins can split a run of equal keys. */
FN u32 place_of(const struct slice *slice, u32 position) { return ~(position << slice->place_shift); }
FN u32 position_of(const struct slice *slice, u32 place) { return ~place >> slice->place_shift; }

FN const item_t *item_address(const struct slice *slice, u32 position) {
    return STRIDED ? slice->items + position * slice->params->problem.item.in : slice->items + position;
}

FN bool is_present(const struct slice *slice, u32 position) {
    if (position >= slice->length) return false;
    if (!HAS_IDS) return true;
    if (STAGE == MERGED_PARTS) return slice->params->part_positions[slice->scratch_at + position] != -1;
    return id_at(&slice->params->problem, &slice->row, slice->start + position) != -1;
}

FN void write_winner(const struct slice *slice, u32 slot, rank_t rank) {
    const struct filter_params *const params = slice->params;
    const u32 position = position_of(slice, place_in(rank));
    const bits_t bits = own_bits(key_in(rank), item_address(slice, position));
    if (STAGE == PARTS_OF_ROWS) {
        ((item_t *)params->part_items)[slice->scratch_at + slot] = (item_t)bits;
        params->part_positions[slice->scratch_at + slot] = slice->start + position;
        return;
    }
    const i64 in_row = STAGE == MERGED_PARTS ? params->part_positions[slice->scratch_at + position] : position;
    write_slot(&params->problem, &slice->row, slot, bits, index_of(&params->problem, &slice->row, in_row));
}

FN void write_unused_slots(const struct slice *slice, u32 winners) {
    const struct filter_params *const params = slice->params;
    if (TOPK_PLAIN) return;
    const u32 slots = STAGE == PARTS_OF_ROWS ? slice->k : (u32)topk_slots(&params->problem);
    NO_UNROLL
    for (u32 slot = winners + team_thread(); slot < slots; slot += TEAM) {
        if (STAGE == PARTS_OF_ROWS)
            params->part_positions[slice->scratch_at + slot] = -1;
        else
            write_unused_slot(&params->problem, &slice->row, slot, item_order());
    }
}

#endif
