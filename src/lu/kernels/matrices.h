/* Reads a tile of matrices into a workspace. */
#ifndef CPRIM_LU_KERNELS_MATRICES_H
#define CPRIM_LU_KERNELS_MATRICES_H

#include "lu/kernels/workspace.h"

enum { CELL_VECTORS = SYSTEMS * REAL_BYTES / sizeof(struct vector), VECTOR_REALS = sizeof(struct vector) / REAL_BYTES };
enum { COPIES_AT_ONCE = 12 };

FN struct strided values_of(const struct lu_problem *problem, i64 system) {
    return system_in(problem->values, problem, system, ASSEMBLED ? SLOTS : ENTRIES, 0);
}

FN void read_by_entries(const struct lu_problem *problem, struct seat seat) {
    const struct lu_tables *const tables = &problem->tables;
    const struct transfer transfer = {values_of(problem, seat.system),
                                      seat.work,
                                      ASSEMBLED ? tables->sorted_slots : tables->entry_slots,
                                      ASSEMBLED,
                                      false,
                                      (real)problem->beta};
    transfer_all(transfer, seat.lane, ENTRIES);
    UNROLL_BY(8)
    for (u32 turn = 0; turn != TURNS(SLOTS - ENTRIES); turn++) {
        const u32 fill = ENTRIES + turn * LANES + seat.lane;
        if (fill < SLOTS) seat.work[READ_ONLY(tables->sorted_slots + fill) * SYSTEMS] = 0;
    }
}

FN bool lies_in_vectors(const struct lu_problem *problem, i64 tile) {
    return INTERLEAVED && IN_SHARED && CELL_VECTORS > 0 && ARCHITECTURE >= 80 && problem->width % VECTOR_REALS == 0 &&
           (u64)problem->values % sizeof(struct vector) == 0 && (tile + 1) * SYSTEMS <= problem->systems;
}

/* Interleaved values can be read in any order. That of the slots meets no bank twice, and zeroes the fill-in too. */
FN void read_by_slots(const struct lu_problem *problem, real *workspace, i64 tile) {
    const u32 per_cell = max_u32(CELL_VECTORS, 1), stride = TEAM / per_cell, own = team_thread() / per_cell;
    const struct strided values = values_of(problem, tile * SYSTEMS + team_thread() % per_cell * VECTOR_REALS);
    const u32 *const entry_of_slot = problem->tables.entry_of_slot + own;
    struct vector *const vectors = (struct vector *)workspace + team_thread();
    const u32 turns = (SLOTS + stride - 1) / stride;
    UNROLL_BY(2)
    for (u32 first = 0; first < turns; first += COPIES_AT_ONCE) {
        u32 entries[COPIES_AT_ONCE] = {};
        UNROLL
        for (u32 at = 0, turn = first; at < COPIES_AT_ONCE; at++, turn++)
            if (own + turn * stride < SLOTS) entries[at] = READ_ONLY(entry_of_slot + turn * stride);
        UNROLL
        for (u32 at = 0, turn = first; at < COPIES_AT_ONCE; at++, turn++) {
            const real *const from = value_at(values, ASSEMBLED ? own + turn * stride : entries[at]);
            if (own + turn * stride < SLOTS)
                start_copy_or_zero(vectors + turn * TEAM, (const struct vector *)from, entries[at] < ENTRIES);
        }
    }
    finish_copies();
    if (problem->beta == 1) return;
    UNROLL_BY(4)
    for (u32 turn = 0; turn < turns; turn++) {
        if (own + turn * stride >= SLOTS || READ_ONLY(entry_of_slot + turn * stride) >= ENTRIES) continue;
        struct vector vector = vectors[turn * TEAM];
        real reals[VECTOR_REALS];
        COPY_BYTES(reals, &vector, sizeof vector);
        UNROLL
        for (u32 at = 0; at < VECTOR_REALS; at++) reals[at] *= (real)problem->beta;
        COPY_BYTES(&vector, reals, sizeof vector);
        vectors[turn * TEAM] = vector;
    }
}

FN void read_matrices(const struct lu_problem *problem, real *workspace, i64 tile, struct seat seat) {
    const real alpha = alpha_of(problem, seat.system);
    for (u32 cell = seat.lane; cell < SUMMING_CELLS; cell += LANES)
        seat.work[(SLOTS + ROWS + cell) * SYSTEMS] = cell < SPLIT_PIVOTS ? 0 : -1;
    if (lies_in_vectors(problem, tile))
        read_by_slots(problem, workspace, tile);
    else
        read_by_entries(problem, seat);
    team_sync();

    UNROLL_BY(4)
    for (u32 turn = 0; turn != TURNS(ROWS); turn++) {
        const u32 pivot = turn * LANES + seat.lane;
        real *const diagonal = seat.work + READ_ONLY(problem->tables.pivot_slots + min_u32(pivot, ROWS - 1)) * SYSTEMS;
        if (pivot < ROWS) by_pivot_of(seat)[pivot * SYSTEMS] = *diagonal = shifted(problem, alpha, pivot, *diagonal);
    }
}

#endif
