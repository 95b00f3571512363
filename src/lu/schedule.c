/* Programs for the GPU. Each sum is cut into operations of up to TERMS terms, and those are packed into steps. A sum
 * takes its terms in one fixed order, so no result depends on the number of lanes. */
#include "lu/lu.h"

#include <stdlib.h>
#include <string.h>

struct term {
    u32 left, right;
};

/* Operations in an order in which one thread could run them. Their targets are numbers below `cells`. */
struct sequence {
    struct lu_operation *operations;
    u32 count, cells;
    bool streams; /* then only the right factors are cells too */
};

/* The first operation takes the odd terms, so that the last, which waits longest, leaves none behind. */
static void add_sum(struct sequence *sequence, u32 target, const struct term *terms, u32 count, u32 scale) {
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

static u32 add_entry(struct sequence *sequence, const struct row_terms *row, u32 used, struct lu_link entry,
                     u32 scale) {
    const u32 end = row->ends[entry.other];
    add_sum(sequence, entry.slot, row->terms + used, end - used, scale);
    row->ends[entry.other] = 0;
    return end;
}

/* Moves the earlier half of a pivot's terms to its summing cell, which becomes its last term. Returns the new `used`.
 */
static u32 split_pivot(const struct cprim_lu *lu, struct sequence *sequence, const struct row_terms *row, u32 used,
                       u32 pivot) {
    const u32 end = row->ends[pivot], from_last = lu->tables.rows - 1 - pivot;
    if (from_last >= SPLIT_PIVOTS || end - used < lu->tuning->min_split_terms) return used;
    const u32 cells = lu->tables.slots + lu->tables.rows, middle = (used + end) / 2;
    add_sum(sequence, cells + from_last, row->terms + used, middle - used, NO_INDEX);
    memmove(row->terms + middle - 1, row->terms + middle, (end - middle) * sizeof *row->terms);
    row->terms[end - 1] = (struct term){cells + SPLIT_PIVOTS, cells + from_last};
    return middle - 1;
}

static void list_factor(const struct cprim_lu *lu, const struct row_terms *row, struct sequence *sequence) {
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

static struct term term_of(struct lu_link link, u32 first_unknown) {
    return (struct term){link.slot, first_unknown + link.other};
}

static void list_forward(const struct lu_tables *tables, struct term *terms, u32 first_unknown,
                         struct sequence *sequence) {
    const struct lu_lists lower = tables->lower_rows;
    for (u32 pivot = 0; pivot < tables->rows; pivot++) {
        u32 count = 0;
        for (u32 at = lower.starts[pivot]; at < lower.starts[pivot + 1]; at++)
            terms[count++] = term_of(lower.links[at], first_unknown);
        add_sum(sequence, first_unknown + pivot, terms, count, NO_INDEX);
    }
}

static void list_backward(const struct lu_tables *tables, struct term *terms, u32 first_unknown,
                          struct sequence *sequence) {
    const struct lu_lists upper = tables->upper_rows;
    for (u32 pivot = tables->rows; pivot--;) {
        u32 count = 0;
        for (u32 at = upper.starts[pivot + 1]; at-- > upper.starts[pivot];)
            terms[count++] = term_of(upper.links[at], first_unknown);
        add_sum(sequence, first_unknown + pivot, terms, count, tables->pivot_slots[pivot]);
    }
}

/* The latest times, in either direction, at which a cell was written and at which it was used at all. */
struct cell {
    u32 written, used;
};

static u32 first_read(const struct sequence *sequence) { return sequence->streams ? right_of(0) : SCALE; }

/* The time that an operation must come after. */
static u32 latest_conflict(const struct sequence *sequence, const struct cell *cells,
                           const struct lu_operation *operation) {
    u32 time = cells[operation->index[TARGET]].used;
    for (u32 which = first_read(sequence); which < OPERATION_INDICES; which += 1 + sequence->streams)
        if (operation->index[which] < INVERT_INDEX) time = max_u32(time, cells[operation->index[which]].written);
    return time;
}

static void note_time(const struct sequence *sequence, struct cell *cells, const struct lu_operation *operation,
                      u32 time) {
    cells[operation->index[TARGET]] = (struct cell){time, time};
    for (u32 which = first_read(sequence); which < OPERATION_INDICES; which += 1 + sequence->streams)
        if (operation->index[which] < INVERT_INDEX)
            cells[operation->index[which]].used = max_u32(time, cells[operation->index[which]].used);
}

struct packing {
    struct cell *cells;
    u32 *times, *order; /* by operation */
    u32 *counts, *open; /* by time: its operations, and a time from there on that may have a free lane */
};

/* Orders the operations by the longest chain that waits for each, and returns the longest of all. */
static u32 order_by_urgency(const struct sequence *sequence, const struct packing *packing) {
    u32 longest = 0;
    for (u32 at = sequence->count; at--;) {
        const u32 chain = latest_conflict(sequence, packing->cells, &sequence->operations[at]) + 1;
        note_time(sequence, packing->cells, &sequence->operations[at], chain);
        packing->times[at] = chain;
        packing->counts[chain - 1]++;
        longest = max_u32(longest, chain);
    }
    for (u32 chain = longest; chain--;) packing->counts[chain] += packing->counts[chain + 1];
    for (u32 at = 0; at < sequence->count; at++) packing->order[packing->counts[packing->times[at]]++] = at;
    memset(packing->counts, 0, (longest + 1) * sizeof *packing->counts);
    memset(packing->cells, 0, sequence->cells * sizeof *packing->cells);
    return longest;
}

/* Gives each operation in turn the first step that it may run in and that has a free lane. Returns the steps. */
static u32 assign_steps(const struct sequence *sequence, const struct packing *packing, u32 lanes) {
    u32 steps = 0;
    for (const u32 *at = packing->order; at < packing->order + sequence->count; at++) {
        const u32 earliest = latest_conflict(sequence, packing->cells, &sequence->operations[*at]);
        u32 step = earliest;
        while (packing->counts[step] == lanes) step = max_u32(step + 1, packing->open[step]);
        packing->open[earliest] = step;
        packing->counts[step]++;
        packing->times[*at] = step;
        note_time(sequence, packing->cells, &sequence->operations[*at], step + 1);
        steps = max_u32(steps, step + 1);
    }
    return steps;
}

/* Neighbours of one kind let a whole warp skip the loads, or the division, that none of its lanes needs. */
enum { KINDS = 3 * (TERMS + 1) };

static u32 kind_of(const struct lu_operation *operation) {
    const u32 scale = operation->index[SCALE];
    u32 kind = (scale == INVERT_INDEX ? 0 : scale == NO_INDEX ? 2 : 1) * (TERMS + 1);
    for (u32 term = 0; term < TERMS; term++) kind += operation->index[left_of(term)] == NO_INDEX;
    return kind;
}

static cprim_status write_steps(const struct sequence *sequence, const struct packing *packing,
                                struct lu_schedule *schedule) {
    const size_t bytes = (size_t)(schedule->steps + SPARE_STEPS) * schedule->lanes * sizeof *schedule->operations;
    schedule->operations = malloc(bytes);
    if (!schedule->operations) return NO_MEMORY_TO_ANALYSE;
    memset(schedule->operations, 0xff, bytes);
    memset(packing->counts, 0, schedule->steps * sizeof *packing->counts);
    u8 *const kinds = (u8 *)packing->order;
    for (u32 at = 0; at < sequence->count; at++) kinds[at] = (u8)kind_of(&sequence->operations[at]);
    for (u32 kind = 0; kind < KINDS; kind++)
        for (u32 at = 0; at < sequence->count; at++) {
            const size_t step = packing->times[at];
            if (kinds[at] == kind)
                schedule->operations[step * schedule->lanes + packing->counts[step]++] = sequence->operations[at];
        }
    return CPRIM_OK;
}

static cprim_status pack(const struct sequence *sequence, struct lu_lane_range range, struct lu_schedule *schedule) {
    const size_t room = sequence->count + 1;
    u32 *const words = calloc(4 * room, sizeof *words);
    struct cell *const cells = calloc(sequence->cells + 1, sizeof *cells);
    cprim_status status = words && cells ? CPRIM_OK : NO_MEMORY_TO_ANALYSE;
    if (status == CPRIM_OK) {
        const struct packing packing = {cells, words, words + room, words + 2 * room, words + 3 * room};
        const u64 longest = order_by_urgency(sequence, &packing);
        u32 lanes = range.least;
        while (lanes < range.most && longest * lanes < sequence->count) lanes *= 2;
        *schedule = (struct lu_schedule){.steps = assign_steps(sequence, &packing, lanes), .lanes = lanes};
        status = write_steps(sequence, &packing, schedule);
    }
    free(words);
    free(cells);
    return status;
}

cprim_status cprim_lu_schedule(const struct cprim_lu *lu, u32 phases, struct lu_lane_range range,
                               struct lu_schedule *schedule) {
    const struct lu_tables *const tables = &lu->tables;
    const u32 first_unknown = phases & STREAMED ? 0 : workspace_size(tables, true, false);
    const size_t of_factoring = phases & FACTORING ? lu->multiply_adds / TERMS + tables->slots + 2 * SPLIT_PIVOTS : 0;
    const size_t most = of_factoring + tables->slots / TERMS + 2 * tables->rows + 1;
    const struct row_terms row = {calloc(tables->slots + 1, sizeof *row.terms), calloc(tables->rows + 1, sizeof(u32))};
    struct sequence sequence = {calloc(most, sizeof *sequence.operations), 0, first_unknown + tables->rows,
                                phases & STREAMED};
    cprim_status status = row.terms && row.ends && sequence.operations ? CPRIM_OK : NO_MEMORY_TO_ANALYSE;
    if (status == CPRIM_OK) {
        if (phases & FACTORING) list_factor(lu, &row, &sequence);
        if (phases & FORWARD) list_forward(tables, row.terms, first_unknown, &sequence);
        if (phases & BACKWARD) list_backward(tables, row.terms, first_unknown, &sequence);
        status = pack(&sequence, range, schedule);
    }
    free(row.terms);
    free(row.ends);
    free(sequence.operations);
    return status;
}
