/* Reads a tile of matrices into a workspace. */
#ifndef CPRIM_LU_KERNELS_MATRICES_H
#define CPRIM_LU_KERNELS_MATRICES_H

#include "lu/kernels/vectors.h"
#include "lu/kernels/workspace.h"

enum { PIVOTS_AT_ONCE = TURNS(ROWS + !ROWS) < 4 ? TURNS(ROWS + !ROWS) : 4 };

FN void read_by_entries(const struct lu_problem *problem, struct seat seat) {
    const struct lu_tables *const tables = &problem->tables;
    const struct transfer transfer = {
        values_of(problem, seat.system), seat.work, slots_of_entries(problem), ASSEMBLED, false, (real)problem->beta};
    transfer_all(transfer, seat.lane, ENTRIES);
    UNROLL_BY(8)
    for (u32 turn = 0; turn != TURNS(SLOTS - ENTRIES); turn++) {
        const u32 fill = ENTRIES + turn * LANES + seat.lane;
        if (fill < SLOTS) seat.work[READ_ONLY(tables->sorted_slots + fill) * SYSTEMS] = 0;
    }
}

/* The slots of a few of this lane's pivots. Past the last pivot, they are its slot once more. */
struct pivots {
    u32 slots[PIVOTS_AT_ONCE];
};

FN u32 pivot_after(u32 first, u32 turn) { return min_u32(first + turn * LANES, ROWS - 1); }

FN struct pivots pivots_from(const struct lu_problem *problem, u32 first) {
    struct pivots pivots = {};
    UNROLL
    for (u32 turn = 0; ROWS && turn < PIVOTS_AT_ONCE; turn++)
        pivots.slots[turn] = READ_ONLY(problem->tables.pivot_slots + pivot_after(first, turn));
    return pivots;
}

/* Shifts the diagonal, and copies it to the cells by pivot. */
FN void take_diagonal(const struct lu_problem *problem, struct seat seat, real alpha, struct pivots pivots) {
    NO_UNROLL
    for (u32 first = 0; (i32)first < ROWS; first += PIVOTS_AT_ONCE * LANES) {
        const u32 own = first + seat.lane;
        if (first) pivots = pivots_from(problem, own);
        real diagonal[PIVOTS_AT_ONCE] = {};
        UNROLL
        for (u32 turn = 0; turn < PIVOTS_AT_ONCE; turn++)
            if ((i32)(own + turn * LANES) < ROWS) diagonal[turn] = seat.work[pivots.slots[turn] * SYSTEMS];
        UNROLL
        for (u32 turn = 0; turn < PIVOTS_AT_ONCE; turn++)
            diagonal[turn] = shifted(problem, alpha, pivot_after(own, turn), diagonal[turn]);
        UNROLL
        for (u32 turn = 0; turn < PIVOTS_AT_ONCE; turn++) {
            if ((i32)(own + turn * LANES) >= ROWS) continue;
            if (problem->shifted) seat.work[pivots.slots[turn] * SYSTEMS] = diagonal[turn];
            by_pivot_of(seat)[(own + turn * LANES) * SYSTEMS] = diagonal[turn];
        }
    }
}

/* A multiprocessor may hold only this team, so loads from tables go out early and together. */
FN void read_matrices(const struct lu_problem *problem, real *workspace, i64 tile, struct seat seat) {
    const real alpha = alpha_of(problem, seat.system);
    const struct pivots pivots = pivots_from(problem, seat.lane);
    for (u32 cell = seat.lane; cell < SUMMING_CELLS; cell += LANES)
        seat.work[(SLOTS + ROWS + cell) * SYSTEMS] = cell < SPLIT_PIVOTS ? 0 : -1;
    if (MOVES_ACROSS)
        read_across(problem, workspace, tile);
    else if (lies_in_vectors(problem, tile))
        read_by_slots(problem, workspace, tile);
    else
        read_by_entries(problem, seat);
    team_sync();
    take_diagonal(problem, seat, alpha, pivots);
}

#endif
