/* From an elimination to the tables that the back ends read. Only this file writes to them, so it casts const away. */
#include "lu/lu.h"

#include <stdlib.h>
#include <string.h>

static const void *take_words(const u32 *words, size_t *used, size_t count) {
    *used += count;
    return words ? words + *used - count : nullptr;
}

size_t cprim_lu_point_tables(struct lu_tables *tables, u32 lower_entries, const u32 *words) {
    const size_t rows = tables->rows, link_words = sizeof(struct lu_link) / sizeof *words;
    size_t used = 0;
    tables->upper_rows.links = take_words(words, &used, link_words * (tables->slots - rows - lower_entries));
    tables->lower_rows.links = take_words(words, &used, link_words * lower_entries);
    tables->lower_columns.links = take_words(words, &used, link_words * lower_entries);
    tables->upper_rows.starts = take_words(words, &used, rows + 1);
    tables->lower_rows.starts = take_words(words, &used, rows + 1);
    tables->lower_columns.starts = take_words(words, &used, rows + 1);
    tables->entry_slots = take_words(words, &used, tables->entries);
    tables->entry_of_slot = take_words(words, &used, tables->slots);
    tables->sorted_slots = take_words(words, &used, tables->slots);
    tables->pivot_of_row = take_words(words, &used, rows);
    tables->row_of_pivot = take_words(words, &used, rows);
    tables->pivot_slots = take_words(words, &used, rows);
    return used;
}

/* Lists are filled from the back: `starts` first holds each list's length, then its end, and at last its start. */
static void count_link(struct lu_lists lists, u32 pivot) { ((u32 *)lists.starts)[pivot]++; }

static void sum_counts(struct lu_lists lists, u32 rows) {
    for (u32 pivot = 0; pivot < rows; pivot++) ((u32 *)lists.starts)[pivot + 1] += lists.starts[pivot];
}

static void prepend_link(struct lu_lists lists, u32 pivot, u32 other, u32 slot) {
    ((struct lu_link *)lists.links)[--((u32 *)lists.starts)[pivot]] = (struct lu_link){other, slot};
}

/* For now an entry's slot is its number in the elimination, and the pivots come last. */
static void link_rows(const struct lu_tables *tables, const struct lu_elimination *elimination, u32 *last_in_column) {
    const struct lu_entry *const entries = elimination->entries;
    const u32 *const pivot_of = tables->pivot_of_row;
    memset(last_in_column, 0xff, tables->rows * sizeof *last_in_column);
    for (u32 at = 0; at < elimination->entry_count; at++) {
        const u32 row = pivot_of[entries[at].row], column = pivot_of[entries[at].column];
        count_link(row < column ? tables->upper_rows : tables->lower_rows, row);
        last_in_column[column] = at;
    }
    sum_counts(tables->upper_rows, tables->rows);
    sum_counts(tables->lower_rows, tables->rows);
    for (u32 column = tables->rows; column--;) {
        ((u32 *)tables->pivot_slots)[column] = elimination->entry_count + column;
        for (u32 at = last_in_column[column]; at != NO_INDEX; at = entries[at].next_in_column) {
            const u32 row = pivot_of[entries[at].row];
            prepend_link(row < column ? tables->upper_rows : tables->lower_rows, row, column, at);
        }
    }
}

static void link_columns(const struct lu_tables *tables) {
    const struct lu_lists rows = tables->lower_rows;
    for (u32 at = 0; at < rows.starts[tables->rows]; at++) count_link(tables->lower_columns, rows.links[at].other);
    sum_counts(tables->lower_columns, tables->rows);
    for (u32 row = tables->rows; row--;)
        for (u32 at = rows.starts[row]; at < rows.starts[row + 1]; at++)
            prepend_link(tables->lower_columns, rows.links[at].other, row, rows.links[at].slot);
}

static void renumber_links(struct lu_lists lists, u32 rows, const u32 *numbers) {
    for (u32 at = 0; at < lists.starts[rows]; at++)
        ((struct lu_link *)lists.links)[at].slot = numbers[lists.links[at].slot];
}

/* A solve reads every slot once. In this order, the lanes of each of its loads read neighbours. */
static void number_slots_by_use(const struct lu_tables *tables, const struct lu_schedule *solve, u32 *numbers) {
    u32 count = 0;
    for (size_t step = 0; step < solve->steps; step++)
        for (u32 load = 0; load <= TERMS; load++)
            for (u32 lane = 0; lane < solve->lanes; lane++) {
                u32 *const slot =
                    &solve->operations[step * solve->lanes + lane].index[load < TERMS ? left_of(load) : SCALE];
                if (*slot == NO_INDEX) continue;
                numbers[*slot] = count;
                *slot = count++;
            }
    renumber_links(tables->upper_rows, tables->rows, numbers);
    renumber_links(tables->lower_rows, tables->rows, numbers);
    for (u32 pivot = 0; pivot < tables->rows; pivot++)
        ((u32 *)tables->pivot_slots)[pivot] = numbers[tables->pivot_slots[pivot]];
}

static void note_slots(struct lu_lists lists, u32 pivot, u32 *slot_in_column) {
    for (u32 at = lists.starts[pivot]; at < lists.starts[pivot + 1]; at++)
        slot_in_column[lists.links[at].other] = lists.links[at].slot;
}

static void place_entries(const struct lu_tables *tables, const struct lu_csr *csr, u32 *slot_in_column) {
    for (u32 row = 0; row < csr->rows; row++) {
        const u32 pivot = tables->pivot_of_row[row];
        note_slots(tables->lower_rows, pivot, slot_in_column);
        note_slots(tables->upper_rows, pivot, slot_in_column);
        slot_in_column[pivot] = tables->pivot_slots[pivot];
        for (u32 at = csr->indptr[row]; at < csr->indptr[row + 1]; at++)
            ((u32 *)tables->entry_slots)[at] = slot_in_column[tables->pivot_of_row[csr->indices[at]]];
    }
}

static void sort_slots(const struct lu_tables *tables) {
    u32 *const entry_of_slot = memset((u32 *)tables->entry_of_slot, 0xff, tables->slots * sizeof(u32));
    for (u32 at = 0; at < tables->entries; at++) entry_of_slot[tables->entry_slots[at]] = at;
    for (u32 slot = 0, entries = 0, fill = tables->entries; slot < tables->slots; slot++) {
        const bool is_entry = entry_of_slot[slot] != NO_INDEX;
        if (!is_entry) entry_of_slot[slot] = fill;
        ((u32 *)tables->sorted_slots)[is_entry ? entries++ : fill++] = slot;
    }
}

static struct lu_lane_range solve_lanes(u32 rows) {
    const struct lu_solve_lanes *row = lu_solve_lanes;
    while (rows > row->max_rows) row++;
    return row->range;
}

/* `spare` has a word per slot. */
static cprim_status fill_tables(const struct lu_csr *csr, const struct lu_elimination *elimination, struct cprim_lu *lu,
                                struct lu_schedule *solve, u32 *spare) {
    struct lu_tables *const tables = &lu->tables;
    u32 lower_entries = 0;
    for (u32 pivot = 0; pivot < csr->rows; pivot++) spare[elimination->row_of_pivot[pivot]] = pivot;
    for (u32 at = 0; at < elimination->entry_count; at++)
        lower_entries += spare[elimination->entries[at].row] > spare[elimination->entries[at].column];
    lu->word_count = cprim_lu_point_tables(tables, lower_entries, nullptr);
    lu->words = calloc(lu->word_count, sizeof *lu->words);
    if (!lu->words) return NO_MEMORY_TO_ANALYSE;
    cprim_lu_point_tables(tables, lower_entries, lu->words);
    memcpy((u32 *)tables->pivot_of_row, spare, csr->rows * sizeof(u32));
    memcpy((u32 *)tables->row_of_pivot, elimination->row_of_pivot, csr->rows * sizeof(u32));

    link_rows(tables, elimination, spare);
    TRY(cprim_lu_schedule(lu, FORWARD | BACKWARD | STREAMED, solve_lanes(csr->rows), 1, solve));
    number_slots_by_use(tables, solve, spare);
    link_columns(tables);
    place_entries(tables, csr, spare);
    sort_slots(tables);
    return CPRIM_OK;
}

cprim_status cprim_lu_make_tables(const struct lu_csr *csr, const struct lu_elimination *elimination,
                                  struct cprim_lu *lu, struct lu_schedule *solve) {
    const u32 used = csr->rows + elimination->entry_count + 1; /* with the mark */
    const u32 slots = used < LU_MIN_PADDED_SLOTS ? used : (u32)divide_up(used, LU_SLOT_MULTIPLE) * LU_SLOT_MULTIPLE;
    lu->tables = (struct lu_tables){.rows = csr->rows, .entries = csr->entries, .slots = slots};
    u32 *const spare = calloc(slots, sizeof *spare);
    const cprim_status status = spare ? fill_tables(csr, elimination, lu, solve, spare) : NO_MEMORY_TO_ANALYSE;
    free(spare);
    return status;
}
