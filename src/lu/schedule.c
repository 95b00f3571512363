/* Programs for the GPU. Each sum is cut into operations of up to TERMS terms, and those are packed into steps. A sum
 * takes its terms in one fixed order, so no result depends on the number of lanes. */
#include "lu/lu.h"

#include <stdlib.h>
#include <string.h>

struct term {
    u32 left, right;
};

/* The first operation takes the odd terms, so that the last, which waits longest, leaves none behind. */
static void add_sum(struct lu_sequence *sequence, u32 target, const struct term *terms, u32 count, u32 scale) {
    if (count == 0 && scale == NO_INDEX) return;
    do {
        struct lu_operation *const operation = &sequence->operations[sequence->count++];
        const u32 taken = count ? (count - 1) % TERMS + 1 : 0;
        memset(operation, 0xff, sizeof *operation);
        for (u32 at = 0; at < taken; at++, terms++, count--) {
            operation->index[left_of(at)] = terms->left;
            operation->index[right_of(at)] = terms->right;
        }
        operation->index[TARGET] = target;
        operation->index[SCALE] = count ? NO_INDEX : scale;
    } while (count);
}

/* The terms of one row's entries, sorted by column. */
struct row_terms {
    struct term *terms;
    u32 *ends; /* by column */
};

static u32 reserve_terms(const struct row_terms *row, u32 column, u32 used) {
    const u32 count = row->ends[column];
    row->ends[column] = used;
    return used + count;
}

static void gather_terms(const struct lu_tables *tables, u32 pivot, const struct row_terms *row) {
    const struct lu_lists lower = tables->lower_rows, upper = tables->upper_rows;
    const struct lu_link *const first = lower.links + lower.starts[pivot];
    const struct lu_link *const end = lower.links + lower.starts[pivot + 1];
    for (const struct lu_link *left = first; left < end; left++)
        for (u32 at = upper.starts[left->other]; at < upper.starts[left->other + 1]; at++)
            row->ends[upper.links[at].other]++;

    u32 used = 0;
    for (const struct lu_link *left = first; left < end; left++) used = reserve_terms(row, left->other, used);
    used = reserve_terms(row, pivot, used);
    for (u32 at = upper.starts[pivot]; at < upper.starts[pivot + 1]; at++)
        used = reserve_terms(row, upper.links[at].other, used);

    for (const struct lu_link *left = first; left < end; left++)
        for (u32 at = upper.starts[left->other]; at < upper.starts[left->other + 1]; at++)
            row->terms[row->ends[upper.links[at].other]++] = (struct term){left->slot, upper.links[at].slot};
}

static u32 add_entry(struct lu_sequence *sequence, const struct row_terms *row, u32 used, struct lu_link entry,
                     u32 scale) {
    const u32 end = row->ends[entry.other];
    add_sum(sequence, entry.slot, row->terms + used, end - used, scale);
    row->ends[entry.other] = 0;
    return end;
}

/* Moves the earlier half of a pivot's terms to its summing cell, which becomes its last term. Returns the new `used`.
 */
static u32 split_pivot(const struct cprim_lu *lu, struct lu_sequence *sequence, const struct row_terms *row, u32 used,
                       u32 pivot) {
    const u32 end = row->ends[pivot], from_last = lu->tables.rows - 1 - pivot;
    if (from_last >= SPLIT_PIVOTS || end - used < lu->tuning->min_split_terms) return used;
    const u32 cells = lu->tables.slots + lu->tables.rows, middle = (used + end) / 2;
    add_sum(sequence, cells + from_last, row->terms + used, middle - used, NO_INDEX);
    memmove(row->terms + middle - 1, row->terms + middle, (end - middle) * sizeof *row->terms);
    row->terms[end - 1] = (struct term){cells + SPLIT_PIVOTS, cells + from_last};
    return middle - 1;
}

static void list_factor(const struct cprim_lu *lu, const struct row_terms *row, struct lu_sequence *sequence) {
    const struct lu_tables *const tables = &lu->tables;
    const struct lu_lists lower = tables->lower_rows, upper = tables->upper_rows;
    for (u32 pivot = 0; pivot < tables->rows; pivot++) {
        gather_terms(tables, pivot, row);
        u32 used = 0;
        for (u32 at = lower.starts[pivot]; at < lower.starts[pivot + 1]; at++)
            used = add_entry(sequence, row, used, lower.links[at], tables->pivot_slots[lower.links[at].other]);
        used = split_pivot(lu, sequence, row, used, pivot);
        used = add_entry(sequence, row, used, (struct lu_link){pivot, tables->pivot_slots[pivot]}, INVERT_INDEX);
        for (u32 at = upper.starts[pivot]; at < upper.starts[pivot + 1]; at++)
            used = add_entry(sequence, row, used, upper.links[at], NO_INDEX);
    }
}

static void list_screen(const struct lu_tables *tables, struct term *terms, struct lu_sequence *sequence) {
    const struct lu_lists lower = tables->lower_rows;
    for (u32 pivot = 0; pivot < tables->rows; pivot++) {
        u32 count = 0, at = sequence->count;
        for (u32 left = lower.starts[pivot]; left < lower.starts[pivot + 1]; left++) {
            terms[count] =
                (struct term){lower.links[left].slot, slot_of(tables->upper_rows, lower.links[left].other, pivot)};
            count += terms[count].right != NO_INDEX;
        }
        add_sum(sequence, tables->slots + pivot, terms, count, tables->pivot_slots[pivot]);
        for (; at < sequence->count; at++) sequence->operations[at].index[SCALE] = tables->pivot_slots[pivot];
    }
}

static struct term term_of(struct lu_link link, u32 first_unknown) {
    return (struct term){link.slot, first_unknown + link.other};
}

static void list_forward(const struct lu_tables *tables, struct term *terms, u32 first_unknown,
                         struct lu_sequence *sequence) {
    const struct lu_lists lower = tables->lower_rows;
    for (u32 pivot = 0; pivot < tables->rows; pivot++) {
        u32 count = 0;
        for (u32 at = lower.starts[pivot]; at < lower.starts[pivot + 1]; at++)
            terms[count++] = term_of(lower.links[at], first_unknown);
        add_sum(sequence, first_unknown + pivot, terms, count, NO_INDEX);
    }
}

static void list_backward(const struct lu_tables *tables, struct term *terms, u32 first_unknown,
                          struct lu_sequence *sequence) {
    const struct lu_lists upper = tables->upper_rows;
    for (u32 pivot = tables->rows; pivot--;) {
        u32 count = 0;
        for (u32 at = upper.starts[pivot + 1]; at-- > upper.starts[pivot];)
            terms[count++] = term_of(upper.links[at], first_unknown);
        add_sum(sequence, first_unknown + pivot, terms, count, tables->pivot_slots[pivot]);
    }
}

cprim_status cprim_lu_schedule(const struct cprim_lu *lu, u32 phases, struct lu_lane_range range, u32 crews,
                               struct lu_schedule *schedule) {
    const struct lu_tables *const tables = &lu->tables;
    const u32 first_unknown = phases & STREAMED ? 0 : workspace_size(tables, true, false);
    const size_t of_factoring = phases & FACTORING ? lu->multiply_adds / TERMS + tables->slots + 2 * SPLIT_PIVOTS : 0;
    const size_t most = of_factoring + tables->slots / TERMS + 2 * tables->rows + 1;
    const struct row_terms row = {calloc(tables->slots + 1, sizeof *row.terms), calloc(tables->rows + 1, sizeof(u32))};
    struct lu_sequence sequence = {calloc(most, sizeof *sequence.operations),
                                   0,
                                   first_unknown + tables->rows,
                                   crews,
                                   phases & STREAMED,
                                   phases != SCREENING};
    cprim_status status = row.terms && row.ends && sequence.operations ? CPRIM_OK : NO_MEMORY_TO_ANALYSE;
    if (status == CPRIM_OK) {
        if (phases & FACTORING) list_factor(lu, &row, &sequence);
        if (phases & SCREENING) list_screen(tables, row.terms, &sequence);
        if (phases & FORWARD) list_forward(tables, row.terms, first_unknown, &sequence);
        if (phases & BACKWARD) list_backward(tables, row.terms, first_unknown, &sequence);
        status = cprim_lu_pack(&sequence, range, schedule);
    }
    free(row.terms);
    free(row.ends);
    free(sequence.operations);
    return status;
}
