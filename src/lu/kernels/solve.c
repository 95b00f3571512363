/* Solves with factors in global memory. Only the unknowns take up a workspace. Each slot is needed once, and slots are
 * numbered in the order of that need, so the factors stream through registers. */
#include "lu/kernels/operations.h"

FN real factor_or(struct strided factors, u32 slot, bool present, real otherwise) {
#if REAL_BYTES == 8
    return stream_double_or(value_at(factors, slot), present, otherwise);
#else
    return stream_float_or(value_at(factors, slot), present, otherwise);
#endif
}

FN struct coefficients coefficients_in_global(const struct operation *operation, struct strided factors) {
    struct coefficients coefficients;
    UNROLL
    for (u32 term = 0; term < TERMS; term++)
        coefficients.left[term] = factor_or(factors, index_of(operation, left_of(term)), has_term(operation, term), 0);
    coefficients.scale = factor_or(factors, index_of(operation, SCALE), is_scaled(operation), 1);
    return coefficients;
}

FN void run_step(const struct operation *operation, const struct coefficients *coefficients, real *unknowns) {
    team_sync();
    if (is_busy(operation)) *in_workspace(unknowns, operation, TARGET) = result_of(operation, coefficients, unknowns);
}

FN void substitute(const struct lu_params *params, struct seat seat, i64 side) {
    const struct strided factors = system_in(params->problem.factors, &params->problem, seat.system, SLOTS, 0);
    const struct operation *next = own_operations(params->program, seat.lane);
    struct operation operations[STEPS_AHEAD];
    struct coefficients coefficients[STEPS_AHEAD];
    UNROLL
    for (u32 step = 0; step < STEPS_AHEAD; step++) operations[step] = take_operation(&next);
    seat.live = seat.live & !is_kept(&params->problem, seat.system); /* those are left to solve_kept.c */
    transfer_side(&params->problem, seat, seat.work, side, false);
    for (u32 first = 0; first < params->program.steps; first += STEPS_AHEAD) {
        UNROLL
        for (u32 step = 0; step < STEPS_AHEAD; step++)
            coefficients[step] = coefficients_in_global(operations + step, factors);
        UNROLL
        for (u32 step = 0; step < STEPS_AHEAD; step++) {
            run_step(operations + step, coefficients + step, seat.work);
            operations[step] = take_operation(&next);
        }
    }
    team_sync();
    transfer_side(&params->problem, seat, seat.work, side, true);
}

KERNEL(lu_solve, struct lu_params) {
    const struct lu_problem *const problem = &params.problem;
    real *const workspace = team_workspace(&params);
    const i64 tasks = tile_count(problem) * problem->sides;
    let_next_launch_start();
    /* With a cold cache, a small batch would otherwise wait for the program every few steps. */
    if (IN_SHARED && block_index() == 0 && thread_index() == 0)
        prefetch_vectors((const struct vector *)params.program.operations,
                         (params.program.steps + STEPS_AHEAD) * LANES * (1 + WIDE_INDICES));
    /* The sides of a tile run next to each other, so all but one find its factors in the cache. */
    for (i64 task = first_task(); task < tasks; task = next_task(task, tasks)) {
        const i64 tile = (i64)((u64)task / (u64)problem->sides);
        substitute(&params, seat_in(problem, workspace, tile), task - tile * problem->sides);
    }
}
