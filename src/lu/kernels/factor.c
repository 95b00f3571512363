/* Factors a tile of systems in a workspace, and solves from there if SOLVING. Global memory sees each value once. */
#include "lu/kernels/operations.h"
#include "lu/kernels/pivots.h"

#define TURNS(count) (((count) + LANES - 1) / LANES)

FN real *unknowns_of(struct seat seat) { return seat.work + (SLOTS + ROWS + SUMMING_CELLS) * SYSTEMS; }

/* Asks for a tile's worth of the array as it lies: that tile's values, or a share of an interleaved group's. */
FN void prefetch_values(const struct lu_problem *problem, i64 tile) {
    const u64 bytes = (ASSEMBLED ? SLOTS : ENTRIES) * SYSTEMS * REAL_BYTES, first = (u64)problem->values + tile * bytes;
    const u64 vector = sizeof(struct vector);
    if (bytes >= vector && (tile + 2) * SYSTEMS <= problem->systems && team_thread() == 0)
        prefetch_vectors((const struct vector *)((first + vector - 1) / vector * vector), bytes / vector);
}

FN void read_matrix(const struct lu_problem *problem, struct seat seat) {
    const struct strided values = system_in(problem->values, problem, seat.system, ASSEMBLED ? SLOTS : ENTRIES, 0);
    const struct lu_tables *const tables = &problem->tables;
    const real alpha = alpha_of(problem, seat.system);
    const struct transfer transfer = {values,    seat.work, ASSEMBLED ? tables->sorted_slots : tables->entry_slots,
                                      ASSEMBLED, false,     (real)problem->beta};
    transfer_all(transfer, seat.lane, ENTRIES);
    UNROLL_BY(LOADS)
    for (u32 turn = 0; turn != TURNS(SLOTS - ENTRIES); turn++) {
        const u32 fill = ENTRIES + turn * LANES + seat.lane;
        if (fill < SLOTS) seat.work[READ_ONLY(tables->sorted_slots + fill) * SYSTEMS] = 0;
    }
    for (u32 cell = seat.lane; cell < SUMMING_CELLS; cell += LANES)
        seat.work[(SLOTS + ROWS + cell) * SYSTEMS] = cell < SPLIT_PIVOTS ? 0 : -1;
    team_sync();

    UNROLL_BY(4)
    for (u32 turn = 0; turn != TURNS(ROWS); turn++) {
        const u32 pivot = turn * LANES + seat.lane;
        if (pivot >= ROWS) continue;
        real *const diagonal = seat.work + READ_ONLY(tables->pivot_slots + pivot) * SYSTEMS;
        if (problem->shifted) *diagonal = multiply_add(alpha, mass_of(problem, pivot), *diagonal);
        seat.work[(SLOTS + pivot) * SYSTEMS] = *diagonal;
    }
}

FN void carry_out(const struct operation *operation, real *work, bool inverts) {
    struct coefficients coefficients;
    UNROLL
    for (u32 term = 0; term < TERMS; term++)
        coefficients.left[term] = term_factor(operation, work, term, left_of(term));
    coefficients.scale = read_or(in_workspace(work, operation, SCALE), is_scaled(operation), 1);
    real result = result_of(operation, &coefficients, work);
    if (inverts && is_inverted(operation)) result = 1 / result;
    *in_workspace(work, operation, TARGET) = result;
}

FN bool finds_suspect(const struct operation *operation, real *work, real root_of_limit) {
    real terms = 0;
    UNROLL
    for (u32 term = 0; term < TERMS; term++)
        terms = multiply_add(magnitude(term_factor(operation, work, term, left_of(term))),
                             magnitude(term_factor(operation, work, term, right_of(term))), terms);
    return is_suspect(magnitude(*in_workspace(work, operation, SCALE)),
                      magnitude(*in_workspace(work, operation, TARGET)), terms, root_of_limit);
}

enum purpose { ELIMINATE, SUBSTITUTE, SCREEN };

/* Runs a program between barriers. The screen needs none, and returns whether this thread found a suspect. */
FN bool run(const struct lu_problem *problem, struct lu_program program, struct seat seat, enum purpose purpose) {
    const struct operation *next = own_operations(program, seat.lane);
    struct operation operations[STEPS_AHEAD], ahead[STEPS_AHEAD];
    u32 found = 0;
    UNROLL
    for (u32 step = 0; step < STEPS_AHEAD; step++) ahead[step] = take_operation(&next);
    for (u32 first = 0; first < program.steps; first += STEPS_AHEAD) {
        /* A wait for one load is a wait for all that are in flight, so they go out together. */
        UNROLL
        for (u32 step = 0; step < STEPS_AHEAD; step++) {
            operations[step] = ahead[step];
            ahead[step] = take_operation(&next);
        }
        UNROLL
        for (u32 step = 0; step < STEPS_AHEAD; step++) {
            if (purpose != SCREEN) team_sync();
            if (!is_busy(operations + step)) continue;
            if (purpose != SCREEN)
                carry_out(operations + step, seat.work, purpose == ELIMINATE);
            else if (finds_suspect(operations + step, seat.work, (real)problem->root_of_limit))
                found = 1;
        }
    }
    if (purpose != SCREEN) team_sync();
    return found;
}

/* Returns the first pivot of this thread's system that failed, or NO_INDEX. `verdict` is a word for each system. */
FN u32 judge(const struct lu_params *params, struct seat seat, u32 *verdict) {
    const struct lu_problem *const problem = &params->problem;
    const bool suspect = run(problem, params->screen, seat, SCREEN);
    if (seat.lane == 0) *verdict = NO_INDEX;
    if (!team_sync_any(suspect)) return NO_INDEX;

    const struct factored system = factored_in(problem, seat.work);
    const struct operation *next = own_operations(params->screen, seat.lane);
    NO_UNROLL
    for (u32 step = 0; suspect && step < params->screen.steps; step++) {
        const struct operation operation = take_operation(&next);
        if (is_busy(&operation) && finds_suspect(&operation, seat.work, system.root_of_limit))
            shared_min(verdict, blame_for(system, index_of(&operation, TARGET) - SLOTS));
    }
    team_sync();

    const u32 failed = *verdict;
    for (u32 pivot = seat.lane; failed != NO_INDEX && pivot < problem->tables.rows; pivot += LANES)
        seat.work[READ_ONLY(problem->tables.pivot_slots + pivot) * SYSTEMS] = not_a_number();
    team_sync();
    return failed;
}

FN void write_factors(const struct lu_problem *problem, struct seat seat) {
    const struct strided factors = system_in(problem->factors, problem, seat.system, SLOTS, seat.lane);
    const real *const own = seat.work + seat.lane * SYSTEMS;
    UNROLL_BY(LOADS)
    for (u32 turn = 0; turn != SLOTS / LANES; turn++) *value_at(factors, turn * LANES) = own[turn * TEAM];
    if (seat.lane < SLOTS % LANES) *value_at(factors, SLOTS / LANES * LANES) = own[SLOTS / LANES * TEAM];
}

KERNEL(lu_factor, struct lu_params) {
    const struct lu_problem *const problem = &params.problem;
    real *const workspace = team_workspace(&params);
    u32 *const verdicts = (u32 *)shared_memory(IN_SHARED * TEAMS * params.workspace_bytes) + team_in_block() * SYSTEMS;
    const i64 tiles = tile_count(problem);
    for (i64 tile = first_task(); tile < tiles; tile = next_task(tile, tiles)) {
        const struct seat seat = seat_in(problem, workspace, tile);
        if (tile < params.staggered_tiles) pause_cycles((u32)tile * params.stagger_cycles);
        if (SOLVING && params.forwarded_sides) transfer_side(problem, seat, unknowns_of(seat), 0, false);
        read_matrix(problem, seat);
        if (params.prefetch_tiles) prefetch_values(problem, tile + params.prefetch_tiles);
        run(problem, params.program, seat, ELIMINATE);
        const u32 failed = judge(&params, seat, verdicts + team_thread() % SYSTEMS);
        if (seat.live && seat.lane == 0 && problem->info)
            problem->info[seat.system] = info_of(&problem->tables, failed);
        if (seat.live && problem->factors) write_factors(problem, seat);

        for (i64 side = 0; SOLVING && side < problem->sides; side++) {
            if (side >= params.forwarded_sides) {
                transfer_side(problem, seat, unknowns_of(seat), side, false);
                run(problem, params.forward, seat, SUBSTITUTE);
            }
            run(problem, params.backward, seat, SUBSTITUTE);
            transfer_side(problem, seat, unknowns_of(seat), side, true);
        }
        if (!IN_SHARED) team_sync();
    }
}
