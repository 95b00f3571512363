/* Runs programs on a workspace that holds matrices. */
#ifndef CPRIM_LU_KERNELS_PROGRAMS_H
#define CPRIM_LU_KERNELS_PROGRAMS_H

#include "lu/kernels/doubts.h"
#include "lu/kernels/operations.h"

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

FN bool finds_outgrown_row(const struct operation *operation, real *work, u32 *size, real inverse_limit) {
    const bool tests = index_of(operation, TARGET) == TESTS_GAINS;
    const real share_of_limit = of_rough_size(*size) * inverse_limit;
    u32 largest = index_of(operation, TARGET) == STARTS_SIZE ? 0 : *size;
    bool outgrown = false;
    UNROLL
    for (u32 term = 0; term < TERMS; term++) {
        const real left = *in_workspace(work, operation, left_of(term));
        const real right = *in_workspace(work, operation, right_of(term));
        outgrown |= outgrows(magnitude(left) * share_of_limit, magnitude(right), 1);
        largest = max_u32(largest, max_u32(rough_size(left), rough_size(right)));
    }
    if (!tests) *size = largest;
    return outgrown & tests;
}

enum purpose { ELIMINATE, SUBSTITUTE, SCREEN, TEST_GROWTH };

/* Returns more than 0 for what a test finds, and else what `carry_out` does. */
FN u32 perform(const struct lu_problem *problem, const struct operation *operation, real *work, enum purpose purpose,
               u32 *size) {
    if (purpose == SCREEN) return finds_suspect(operation, work, (real)problem->root_of_limit);
    if (purpose == TEST_GROWTH) return finds_outgrown_row(operation, work, size, (real)problem->inverse_limit);
    return carry_out(operation, work, purpose == ELIMINATE);
}

/* Two crews take the even and the odd turns of a program, and a turn needs nothing from the one just before it. So a
 * crew waits only for itself, and for the other to have started. */
FN void start_turn(u32 crew) {
    block_wait(crew, TEAM);
    block_arrive(1 - crew, TEAM);
}

/* Runs a program between barriers; the two tests need none. Returns whether this thread found a large multiplier, or
 * what a test looks for. */
FN bool run(const struct lu_problem *problem, struct lu_program program, struct seat seat, enum purpose purpose) {
    const bool writes = purpose == ELIMINATE || purpose == SUBSTITUTE, in_turns = CREWS == 2 && purpose == ELIMINATE;
    const struct operation *next = own_operations(program, seat.lane);
    struct operation operations[STEPS_AHEAD], ahead[STEPS_AHEAD];
    UNROLL
    for (u32 step = 0; step < STEPS_AHEAD; step++) ahead[step] = take_operation(&next);
    const u32 crew = in_turns ? uniform(team_thread() / (TEAM / 2)) : 0;
    if (in_turns) team_sync();
    if (in_turns && crew == 1) block_arrive(0, TEAM);
    u32 found = 0, size = 0;
    for (u32 first = 0; first < program.steps; first += STEPS_AHEAD) {
        /* A wait for one load is a wait for all that are in flight, so they go out together. Only the tests are short
         * enough to gain by leaving out the last. */
        UNROLL
        for (u32 step = 0; step < STEPS_AHEAD; step++) {
            operations[step] = ahead[step];
            if (writes || first + STEPS_AHEAD < program.steps) ahead[step] = take_operation(&next);
        }
        UNROLL
        for (u32 step = 0; step < STEPS_AHEAD; step++) {
            if (in_turns) start_turn(crew);
            if (writes && !in_turns) team_sync();
            if (is_busy(operations + step))
                found = max_u32(found, perform(problem, operations + step, seat.work, purpose, &size));
        }
    }
    if (in_turns && crew == 0) block_wait(0, TEAM);
    if (writes) team_sync();
    return found > (writes ? rough_size(LARGEST_SAFE_MULTIPLIER) : 0);
}

#endif
