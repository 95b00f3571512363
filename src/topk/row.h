/* One row of a top-k problem: where its items are, and how a winner is written. Both back ends use it.
 * Define ITEM_BYTES first. TOPK_PLAIN promises one batch axis, unit item strides, no bounds and no mapping.
 * A kernel also fixes WIDE_INDICES, ID_BYTES (0 for no ids) and PAGED. */
#ifndef CPRIM_TOPK_ROW_H
#define CPRIM_TOPK_ROW_H

#include "simt/key.h"
#include "topk/problem.h"

#ifndef TOPK_PLAIN
#define TOPK_PLAIN 0
#endif

#ifdef WIDE_INDICES
FN bool has_wide_indices(const struct topk_problem *) { return WIDE_INDICES; }
FN u32 id_bytes(const struct topk_problem *) { return ID_BYTES; }
FN bool is_paged(const struct topk_problem *) { return PAGED; }
#else
FN bool has_wide_indices(const struct topk_problem *problem) { return problem->wide_indices; }
FN u32 id_bytes(const struct topk_problem *problem) { return bytes_of_ids(problem); }
FN bool is_paged(const struct topk_problem *problem) { return problem->page_table.data != nullptr; }
#endif

struct topk_row {
    const item_t *items; /* position p is items[p * problem->item.in] */
    i64 length;
    i64 k;          /* as asked for: it may exceed the length */
    item_t *values; /* slot 0 of each output; not to be used where the problem has none */
    void *indices;
    i64 mapping; /* the base, or the offset of the row's first id or page */
};

FN void step_along(const struct topk_problem *problem, struct topk_row *row, const struct topk_axis *axis, i64 steps) {
    row->items += steps * axis->in;
    row->values += steps * axis->values;
    row->indices = (i32 *)row->indices + steps * axis->indices * (has_wide_indices(problem) ? 2 : 1);
    row->mapping += steps * axis->ids;
}

struct window {
    i64 start, length;
};

FN struct window window_of(const struct topk_problem *problem, i64 number) {
    const i64 width = problem->item.size;
    const i64 start = problem->starts.data ? clamp_i64(int_at(problem->starts, number), 0, width) : 0;
    const i64 end = problem->ends.data ? clamp_i64(int_at(problem->ends, number), start, width) : width;
    struct window window = {start, end - start};
    if (problem->lengths.data) window.length = clamp_i64(int_at(problem->lengths, number), 0, window.length);
    if (is_paged(problem)) window.length = min_i64(window.length, problem->pages * problem->page_size);
    return window;
}

FN void apply_bounds(const struct topk_problem *problem, i64 number, struct topk_row *row) {
    const struct window window = window_of(problem, number);
    row->length = window.length;
    if (problem->row_k.data) row->k = clamp_i64(int_at(problem->row_k, number), 0, row->k);
    row->items += window.start * problem->item.in;
    row->mapping += window.start * problem->item.ids;
}

FN void apply_mapping(const struct topk_problem *problem, i64 number, struct topk_row *row) {
    if (is_paged(problem)) {
        if (problem->page_rows.data)
            number = clamp_i64(int_at(problem->page_rows, number), 0, problem->page_table_rows - 1);
        row->mapping = number * problem->page_row_stride;
    } else if (!id_bytes(problem)) {
        row->mapping = problem->bases.data ? int_at(problem->bases, number) : problem->base;
    }
}

FN struct topk_row topk_row_of(const struct topk_problem *problem, i64 number) {
    struct topk_row row = {(const item_t *)problem->in, problem->item.size, problem->k,
                           (item_t *)problem->values,   problem->indices,   0};
    i64 rest = number;
    u32 axis = 0;
    NO_UNROLL
    for (; !TOPK_PLAIN && axis + 1 < problem->batch_axes; axis++) {
        step_along(problem, &row, &problem->batch[axis], rest % problem->batch[axis].size);
        rest /= problem->batch[axis].size;
    }
    step_along(problem, &row, &problem->batch[axis], rest);
    if (!TOPK_PLAIN) {
        apply_bounds(problem, number, &row);
        apply_mapping(problem, number, &row);
    }
    return row;
}

FN i64 id_at(const struct topk_problem *problem, const struct topk_row *row, i64 position) {
    const struct int_array ids = {problem->ids.data, id_bytes(problem) == 8};
    return int_at(ids, row->mapping + position * problem->item.ids);
}

/* Sums wrap, so that no base or page number on the device makes the arithmetic undefined. */
FN i64 index_of(const struct topk_problem *problem, const struct topk_row *row, i64 position) {
    if (TOPK_PLAIN) return position;
    if (id_bytes(problem)) return id_at(problem, row, position);
    if (!is_paged(problem)) return (i64)((u64)row->mapping + (u64)position);
    const u64 size = (u64)problem->page_size;
    const u64 page = problem->page_shift < 64 ? (u64)position >> problem->page_shift : (u64)position / size;
    return (i64)(((u64)int_at(problem->page_table, row->mapping + (i64)page) - page) * size + (u64)position);
}

FN void write_slot(const struct topk_problem *problem, const struct topk_row *row, i64 slot, bits_t bits, i64 index) {
    const i64 value_at = TOPK_PLAIN ? slot : slot * problem->item.values;
    const i64 index_at = TOPK_PLAIN ? slot : slot * problem->item.indices;
    if (problem->values) row->values[value_at] = (item_t)bits;
    if (problem->indices && has_wide_indices(problem)) ((i64 *)row->indices)[index_at] = index;
    if (problem->indices && !has_wide_indices(problem)) ((i32 *)row->indices)[index_at] = (i32)index;
}

/* `winners` is k, or less where the row has fewer items. Then it has no k-th. */
FN i64 used_slots(u32 output, i64 winners, i64 k) {
    return output == TOPK_KTH_ONLY ? winners > 0 && winners == k : winners;
}

#endif
