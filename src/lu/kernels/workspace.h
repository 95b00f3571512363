/* A workspace that holds a tile of matrices, and the programs that run on it. */
#ifndef CPRIM_LU_KERNELS_WORKSPACE_H
#define CPRIM_LU_KERNELS_WORKSPACE_H

#include "lu/kernels/doubts.h"
#include "lu/kernels/operations.h"

#define TURNS(count) (((count) + LANES - 1) / LANES)
#define FOR_OWN_PIVOTS(seat, pivot)                                                                                    \
    NO_UNROLL                                                                                                          \
    for (u32 pivot = (seat).lane; (i32)(pivot) < ROWS; (pivot) += LANES)

/* The first diagonal, until the pivots are judged. */
FN real *by_pivot_of(struct seat seat) { return seat.work + SLOTS * SYSTEMS; }
FN real *unknowns_of(struct seat seat) { return seat.work + (SLOTS + ROWS + SUMMING_CELLS) * SYSTEMS; }

/* The least value of this thread's system. A barrier. A word for each system follows the workspaces. */
FN u32 least_in_system(struct seat seat, u32 value) {
    u32 *const least =
        (u32 *)shared_memory(IN_SHARED * TEAMS * WORKSPACE_BYTES) + team_in_block() * SYSTEMS + team_thread() % SYSTEMS;
    team_sync();
    if (seat.lane == 0) *least = NO_INDEX;
    team_sync();
    if (value != NO_INDEX) shared_min(least, value);
    team_sync();
    return *least;
}

FN bool any_in_system(struct seat seat, bool flag) { return least_in_system(seat, flag ? 0 : NO_INDEX) == 0; }

FN void report(const struct lu_problem *problem, struct seat seat, u32 blamed) {
    if (seat.live && seat.lane == 0 && problem->info) problem->info[seat.system] = info_of(&problem->tables, blamed);
}

/* Orders magnitudes by their leading bits. A barrier would have to wait for a comparison of doubles. */
FN u32 rough_size(real value) {
    u32 words[REAL_BYTES / 4];
    COPY_BYTES(words, &value, sizeof value);
    return words[REAL_BYTES / 4 - 1] << 1;
}

FN real of_rough_size(u32 size) {
    u32 words[REAL_BYTES / 4] = {};
    words[REAL_BYTES / 4 - 1] = size >> 1;
    real value = 0;
    COPY_BYTES(&value, words, sizeof value);
    return value;
}

/* Returns the rough size of a multiplier that it made, or 0. */
FN u32 carry_out(const struct operation *operation, real *work, bool inverts) {
    struct coefficients coefficients;
    UNROLL
    for (u32 term = 0; term < TERMS; term++)
        coefficients.left[term] = term_factor(operation, work, term, left_of(term));
    coefficients.scale = read_or(in_workspace(work, operation, SCALE), is_scaled(operation), 1);
    real result = result_of(operation, &coefficients, work);
    if (inverts && is_inverted(operation)) result = 1 / result;
    *in_workspace(work, operation, TARGET) = result;
    return is_scaled(operation) ? rough_size(result) : 0;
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

FN bool finds_outgrown_row(const struct operation *operation, real *work, u32 *size, real limit) {
    const u32 kind = index_of(operation, TARGET);
    u32 largest = kind == STARTS_SIZE ? 0 : *size;
    bool outgrown = false;
    UNROLL
    for (u32 term = 0; term < TERMS; term++) {
        const real left = term_factor(operation, work, term, left_of(term));
        const real right = term_factor(operation, work, term, right_of(term));
        outgrown |= outgrows(magnitude(left) * of_rough_size(*size), magnitude(right), limit);
        largest = max_u32(largest, max_u32(rough_size(left), rough_size(right)));
    }
    if (kind != TESTS_GAINS) *size = largest;
    return outgrown && kind == TESTS_GAINS;
}

/* Two crews take the even and the odd turns of a program, and a turn needs nothing from the one just before it. So a
 * crew waits only for itself, and for the other to have started. */
FN void start_turn(u32 crew) {
    block_wait(crew);
    block_arrive(1 - crew);
}

enum purpose { ELIMINATE, SUBSTITUTE, SCREEN, TEST_GROWTH };

/* Runs a program between barriers; the screen needs none. Returns whether this thread found a suspect or a large
 * multiplier. */
FN bool run(const struct lu_problem *problem, struct lu_program program, struct seat seat, enum purpose purpose) {
    const struct operation *next = own_operations(program, seat.lane);
    struct operation operations[STEPS_AHEAD], ahead[STEPS_AHEAD];
    const bool writes = purpose == ELIMINATE || purpose == SUBSTITUTE;
    u32 found = 0;
    u32 size = 0;
    UNROLL
    for (u32 step = 0; step < STEPS_AHEAD; step++) ahead[step] = take_operation(&next);
    const bool in_turns = CREWS == 2 && purpose == ELIMINATE;
    const u32 crew = in_turns ? uniform(team_thread() / (TEAM / 2)) : 0;
    if (in_turns) team_sync();
    if (in_turns && crew == 1) block_arrive(0);
    for (u32 first = 0; first < program.steps; first += STEPS_AHEAD) {
        /* A wait for one load is a wait for all that are in flight, so they go out together. */
        UNROLL
        for (u32 step = 0; step < STEPS_AHEAD; step++) {
            operations[step] = ahead[step];
            if (writes || first + STEPS_AHEAD < program.steps) ahead[step] = take_operation(&next);
        }
        UNROLL
        for (u32 step = 0; step < STEPS_AHEAD; step++) {
            if (in_turns) start_turn(crew);
            if (writes && !in_turns) team_sync();
            if (!is_busy(operations + step)) continue;
            if (writes)
                found = max_u32(found, carry_out(operations + step, seat.work, purpose == ELIMINATE));
            else if (purpose == SCREEN
                         ? finds_suspect(operations + step, seat.work, (real)problem->root_of_limit)
                         : finds_outgrown_row(operations + step, seat.work, &size, (real)problem->growth_limit))
                found = 1;
        }
    }
    if (in_turns && crew == 0) block_wait(0);
    if (writes) team_sync();
    return found > (writes ? rough_size(LARGEST_SAFE_MULTIPLIER) : 0);
}

#endif
