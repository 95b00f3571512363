/* A tile of systems in a workspace, with a vector lane for each, and its substitution. */
#ifndef CPRIM_LU_CPU_TILE_H
#define CPRIM_LU_CPU_TILE_H

#include "lu/cpu/moves.h"

struct tile {
    const struct lu_problem *problem;
    struct seats seats;
    cell *slots, *by_pivot; /* the workspace of pivots.h; the unknowns later replace the diagonal */
    cell *peaks;            /* by pivot: the largest magnitude that its sum had on the way; later, x to be refined */
    cell *sizes, *gains; /* by pivot: the largest magnitude in its row of U, and the most that one added to its row */
    reals **row;         /* the slots of the row being eliminated, by column */
};

HOT i64 system_in(const struct tile *tile, int lane) {
    return min_i64(tile->seats.first + lane, tile->problem->systems - 1);
}

HOT real *lane_of(cell *cells, int lane) { return (real *)cells + lane; }

HOT void substitute(const struct tile *tile) {
    const struct lu_tables tables = tile->problem->tables;
    cell *const slots = tile->slots, *const unknowns = tile->by_pivot;
    cell sum;
    for (u32 pivot = 0; pivot < tables.rows; pivot++) {
        const struct links lower = links_of(tables.lower_rows, pivot);
        copy_cell(sum, unknowns[pivot]);
        for (const struct lu_link *at = lower.first; at < lower.end; at++)
            subtract_product(sum, slots[at->slot], unknowns[at->other]);
        copy_cell(unknowns[pivot], sum);
    }
    for (u32 pivot = tables.rows; pivot--;) {
        const struct links upper = links_of(tables.upper_rows, pivot);
        copy_cell(sum, unknowns[pivot]);
        for (const struct lu_link *at = upper.end; at > upper.first; at--)
            subtract_product(sum, slots[at[-1].slot], unknowns[at[-1].other]);
        multiply(unknowns[pivot], sum, slots[tables.pivot_slots[pivot]]);
    }
}

#endif
