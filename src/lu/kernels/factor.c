/* Factors a tile of systems in a workspace, and solves from there if SOLVING. Global memory sees each value once. */
#include "lu/kernels/matrices.h"
#include "lu/kernels/sides.h"
#include "lu/kernels/tests.h"
#include "simt/prefetch.h"

/* Asks for a tile's worth of the array as it lies: that tile's values, or a share of an interleaved group's. */
FN void prefetch_values(const struct lu_problem *problem, i64 tile) {
    const u32 count = (ASSEMBLED ? SLOTS : ENTRIES) * SYSTEMS;
    if ((tile + 1) * SYSTEMS <= problem->systems && team_thread() == 0)
        prefetch_items(problem->values, tile * count, count, REAL_BYTES);
}

struct verdict {
    u32 blamed; /* the least of `blame_for` */
    bool in_doubt, team_in_doubt;
};

FN u32 first_failure(const struct lu_params *params, struct seat seat, bool suspect) {
    const struct factored system = factored_in(&params->problem, seat.work);
    const struct operation *next = own_operations(params->screen, seat.lane);
    u32 failed = NO_INDEX;
    NO_UNROLL
    for (u32 step = 0; suspect && step < params->screen.steps; step++) {
        const struct operation operation = take_operation(&next);
        if (is_busy(&operation) && finds_suspect(&operation, seat.work, system.root_of_limit))
            failed = min_u32(failed, blame_for(system, index_of(&operation, TARGET) - SLOTS));
    }
    return least_in_system(seat, failed);
}

/* A system is tested if one of its threads is `alerted`. The first round takes the diagonal for the size of each row,
 * which clears most teams. */
FN bool is_in_doubt(const struct lu_params *params, struct seat seat, bool alerted) {
    const struct lu_problem *const problem = &params->problem;
    NO_UNROLL
    for (u32 round = 0;; round++) {
        const bool outgrown = run_test(params, seat, TEST_GROWTH);
        if (!team_sync_any(outgrown)) return false;
        alerted = any_in_system(seat, alerted);
        alerted &= any_in_system(seat, outgrown);
        if (round || !team_sync_any(alerted)) return alerted;
        const struct matrix matrix = matrix_of(problem, seat.system);
        FOR_OWN_PIVOTS(seat, pivot)
        by_pivot_of(seat)[pivot * SYSTEMS] = alerted ? row_size(matrix, seat.work, pivot) : infinity();
        team_sync();
    }
}

/* The verdict on this thread's system. */
FN struct verdict judge(const struct lu_params *params, struct seat seat, bool suspect, bool large_multiplier) {
    const struct lu_problem *const problem = &params->problem;
    struct verdict verdict = {NO_INDEX, false, false};
    if (!team_sync_any(suspect || large_multiplier)) return verdict;

    if (team_sync_any(suspect)) verdict.blamed = first_failure(params, seat, suspect);
    const bool alerted = (suspect || large_multiplier) && verdict.blamed == NO_INDEX;
    verdict.in_doubt = is_in_doubt(params, seat, alerted) || verdict.blamed == NARROW_PASS;
    if (has_failed(verdict.blamed)) {
        FOR_OWN_PIVOTS(seat, pivot) seat.work[problem->tables.pivot_slots[pivot] * SYSTEMS] = not_a_number();
    }
    verdict.team_in_doubt = team_sync_any(verdict.in_doubt);
    return verdict;
}

FN void keep_matrix(const struct lu_problem *problem, struct seat seat, bool in_doubt) {
    const struct matrix matrix = matrix_of(problem, seat.system);
    if (in_doubt) copy_entries(matrix, seat.work, seat.lane, LANES);
    team_sync();
    if (in_doubt) copy_diagonal(matrix, seat.work, seat.lane, LANES);
    if (in_doubt && seat.lane == 0) seat.work[(SLOTS - 1) * SYSTEMS] = KEPT;
    team_sync();
}

FN void write_factors(const struct lu_problem *problem, struct seat seat) {
    const struct strided factors = system_in(problem->factors, problem, seat.system, SLOTS, seat.lane);
    const real *const own = seat.work + seat.lane * SYSTEMS;
    UNROLL_BY((SOLVING ? 8 : LOADS)) /* see SELDOM */
    for (u32 turn = 0; turn != SLOTS / LANES; turn++) *value_at(factors, turn * LANES) = own[turn * TEAM];
    if (seat.lane < SLOTS % LANES) *value_at(factors, SLOTS / LANES * LANES) = own[SLOTS / LANES * TEAM];
}

KERNEL(lu_factor, struct lu_params) {
    const struct lu_problem *const problem = &params.problem;
    real *const workspace = team_workspace(&params);
    const i64 tiles = tile_count(problem);
    for (i64 tile = first_task(); tile < tiles; tile = next_task(tile, tiles)) {
        const struct seat seat = seat_in(problem, workspace, tile);
        if (tile < params.staggered_tiles) pause_cycles((u32)tile * params.stagger_cycles);
        if (SOLVING) read_forwarded_side(&params, seat);
        const struct reader reader = reader_of(params.program, seat, ELIMINATE);
        read_matrices(problem, workspace, tile, seat);
        if (params.prefetch_tiles) prefetch_values(problem, tile + params.prefetch_tiles);
        const bool large_multiplier = run(reader, seat, ELIMINATE);
        const bool suspect = run_test(&params, seat, SCREEN);
        const struct verdict verdict = judge(&params, seat, suspect, large_multiplier);
        report(problem, seat, verdict.blamed);
        if (SOLVING) solve_sides(&params, seat, verdict.in_doubt, verdict.team_in_doubt);
        if (verdict.team_in_doubt && problem->factors) keep_matrix(problem, seat, verdict.in_doubt);
        if (problem->factors && MOVES_ACROSS) write_across(problem, workspace, tile);
        if (problem->factors && !MOVES_ACROSS && seat.live) write_factors(problem, seat);
        if (!IN_SHARED) team_sync();
    }
}
