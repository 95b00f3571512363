/* Solves for each right-hand side with the factors in a workspace. */
#ifndef CPRIM_LU_KERNELS_SIDES_H
#define CPRIM_LU_KERNELS_SIDES_H

#include "lu/kernels/programs.h"
#include "lu/kernels/workspace.h"

/* Takes the unknowns as a first solution or as a correction to it, and returns whether the team needs another. They are
 * then the residuals, and else the solution. That of a system that never `misses` stays as it is. */
FN bool needs_correction(const struct lu_problem *problem, struct seat seat, i64 side, u32 refinements, bool *misses) {
    real *const unknowns = unknowns_of(seat), *const x = by_pivot_of(seat);
    FOR_OWN_PIVOTS(seat, pivot) {
        if (refinements == 0) x[pivot * SYSTEMS] = unknowns[pivot * SYSTEMS];
        if (refinements > 0 && *misses) x[pivot * SYSTEMS] += unknowns[pivot * SYSTEMS];
    }
    team_sync();
    const struct matrix matrix = matrix_of(problem, seat.system);
    const struct attempt attempt = attempt_at(problem, seat.system, side, x, refinements);
    u32 missed = NO_INDEX;
    FOR_OWN_PIVOTS(seat, pivot) {
        if (*misses && misses_row(matrix, attempt, pivot, unknowns)) missed = min_u32(missed, pivot);
    }
    missed = least_in_system(seat, missed);
    *misses = missed != NO_INDEX;
    if (team_sync_any(*misses) && refinements < MAX_REFINEMENTS) return true;
    if (*misses) report(problem, seat, missed);
    FOR_OWN_PIVOTS(seat, pivot) unknowns[pivot * SYSTEMS] = *misses ? not_a_number() : x[pivot * SYSTEMS];
    team_sync();
    return false;
}

/* The program that factors takes the first side forward, if it is the fused one. */
FN void read_forwarded_side(const struct lu_params *params, struct seat seat) {
    if (params->forwarded_sides) transfer_side(&params->problem, seat, unknowns_of(seat), 0, false);
}

FN void solve_sides(const struct lu_params *params, struct seat seat, bool in_doubt, bool team_in_doubt) {
    const struct lu_problem *const problem = &params->problem;
    for (i64 side = 0; side < problem->sides; side++) {
        bool forward = side >= params->forwarded_sides, misses = in_doubt;
        if (forward) transfer_side(problem, seat, unknowns_of(seat), side, false);
        /* One loop for both halves and all corrections, since each use of `run` takes long to compile. */
        NO_UNROLL
        for (u32 refinements = 0;; forward = !forward) {
            run(reader_of(forward ? params->forward : params->backward, seat, SUBSTITUTE), seat, SUBSTITUTE);
            if (!forward && !(team_in_doubt && needs_correction(problem, seat, side, refinements++, &misses))) break;
        }
        transfer_side(problem, seat, unknowns_of(seat), side, true);
    }
}

#endif
