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

FN void read_matrix(const struct lu_problem *problem, struct seat seat, struct strided values) {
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

/* Returns whether a scaled result passed the limit. */
FN bool carry_out(const struct operation *operation, real *work, bool inverts, real limit) {
    struct coefficients coefficients;
    UNROLL
    for (u32 term = 0; term < TERMS; term++)
        coefficients.left[term] = read_or(in_workspace(work, operation, left_of(term)), has_term(operation, term), 0);
    coefficients.scale = read_or(in_workspace(work, operation, SCALE), is_scaled(operation), 1);
    real result = result_of(operation, &coefficients, work);
    if (inverts && is_inverted(operation)) result = 1 / result;
    *in_workspace(work, operation, TARGET) = result;
    const bool scaled = is_scaled(operation), large = magnitude(result) > limit;
    return scaled & large;
}

/* Runs a program between barriers. Returns whether one of this thread's entries of L passed `limit`. */
FN bool run(struct lu_program program, struct seat seat, bool inverts, real limit) {
    const struct operation *next = own_operations(program, seat.lane);
    struct operation operations[STEPS_AHEAD], ahead[STEPS_AHEAD];
    u32 passed = 0;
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
            team_sync();
            if (is_busy(operations + step) && carry_out(operations + step, seat.work, inverts, limit)) passed = 1;
        }
    }
    team_sync();
    return passed;
}

/* Returns the first pivot of this thread's system that failed, or NO_INDEX. `verdict` is a word for each system. */
FN u32 judge(const struct lu_problem *problem, struct seat seat, struct strided values, bool suspect, u32 *verdict) {
    const struct lu_tables *const tables = &problem->tables;
    const struct factored system = {seat.work, values.first};
    UNROLL_BY(4)
    for (u32 turn = 0; turn != TURNS(ROWS); turn++) {
        const u32 pivot = min_u32(turn * LANES + seat.lane, ROWS - 1);
        suspect |= is_suspect(magnitude_at(system, READ_ONLY(tables->pivot_slots + pivot)),
                              magnitude_at(system, SLOTS + pivot), (real)problem->growth_limit);
    }
    if (seat.lane == 0) *verdict = NO_INDEX;
    if (!team_sync_any(suspect)) return NO_INDEX;

    const u32 own = first_failure(problem, system, seat.lane, LANES);
    if (own != NO_INDEX) shared_min(verdict, own);
    team_sync();

    const u32 failed = *verdict;
    for (u32 pivot = seat.lane; failed != NO_INDEX && pivot < tables->rows; pivot += LANES)
        seat.work[READ_ONLY(tables->pivot_slots + pivot) * SYSTEMS] = not_a_number();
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
        const struct strided values = system_in(problem->values, problem, seat.system, ASSEMBLED ? SLOTS : ENTRIES, 0);
        if (tile < params.staggered_tiles) pause_cycles((u32)tile * params.stagger_cycles);
        if (SOLVING && params.forwarded_sides) transfer_side(problem, seat, unknowns_of(seat), 0, false);
        read_matrix(problem, seat, values);
        if (params.prefetch_tiles) prefetch_values(problem, tile + params.prefetch_tiles);
        const bool suspect = run(params.program, seat, true, (real)problem->growth_limit);
        const u32 failed = judge(problem, seat, values, suspect, verdicts + team_thread() % SYSTEMS);
        if (seat.live && seat.lane == 0 && problem->info)
            problem->info[seat.system] = info_of(&problem->tables, failed);
        if (seat.live && problem->factors) write_factors(problem, seat);

        for (i64 side = 0; SOLVING && side < problem->sides; side++) {
            if (side >= params.forwarded_sides) {
                transfer_side(problem, seat, unknowns_of(seat), side, false);
                run(params.forward, seat, false, 0);
            }
            run(params.backward, seat, false, 0);
            transfer_side(problem, seat, unknowns_of(seat), side, true);
        }
        if (!IN_SHARED) team_sync();
    }
}
