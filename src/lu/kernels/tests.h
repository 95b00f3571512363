/* Runs the two programs that only read a workspace after elimination: the screen, and the test of growth. */
#ifndef CPRIM_LU_KERNELS_TESTS_H
#define CPRIM_LU_KERNELS_TESTS_H

#include "lu/kernels/doubts.h"
#include "lu/kernels/reader.h"

FN bool finds_suspect(const struct operation *operation, real *work, real root_of_limit) {
    real terms = 0;
    UNROLL
    for (u32 term = 0; term < TERMS; term++)
        terms = multiply_add(magnitude(term_factor(operation, work, term, left_of(term))),
                             magnitude(term_factor(operation, work, term, right_of(term))), terms);
    return is_suspect(magnitude(*in_workspace(work, operation, SCALE)),
                      magnitude(*in_workspace(work, operation, TARGET)), terms, root_of_limit);
}

/* The row of U that a lane has come to. */
struct upper_row {
    u32 size; /* a leading word */
    bool complete;
};

/* Leading words are enough, and loads of them meet less often in a bank. */
FN bool finds_outgrown_row(const struct operation *operation, real *work, struct upper_row *row, real inverse_limit) {
    bool outgrown = false;
    UNROLL
    for (u32 at = 0; at < OPERATION_INDICES; at += 2) {
        const u32 first = leading_word(*in_workspace(work, operation, at)) & ALL_BUT_SIGN;
        const u32 second = leading_word(*in_workspace(work, operation, at + 1)) & ALL_BUT_SIGN;
        const bool has_multiplier = word_of(operation, at + 1) >= (u32)SLOTS << (WIDE_INDICES ? 0 : 16);
        const real share_of_limit = of_leading_word(row->size) * inverse_limit;
        outgrown |= has_multiplier & outgrows(of_leading_word(first) * share_of_limit, of_leading_word(second), 1);
        const u32 size = max_u32(row->complete ? 0 : row->size, max_u32(first, second));
        row->size = has_multiplier ? row->size : size;
        row->complete = has_multiplier;
    }
    return outgrown;
}

/* Whether this thread found a suspect pivot, or an outgrown row. */
FN bool run_test(const struct lu_params *params, struct seat seat, enum purpose test) {
    const struct lu_problem *const problem = &params->problem;
    struct reader reader = reader_of(test == SCREEN ? params->screen : params->growth, seat, test);
    struct upper_row row = {};
    bool found = false;
    NO_UNROLL
    for (u32 first = 0; first < reader.steps; first += steps_at_once(test)) {
        const struct steps steps = take_steps(&reader, test, first + steps_at_once(test) < reader.steps);
        UNROLL
        for (u32 step = 0; step < steps_at_once(test); step++) {
            if (!is_busy(steps.of + step)) continue;
            found |= test == SCREEN
                         ? finds_suspect(steps.of + step, seat.work, (real)problem->root_of_limit)
                         : finds_outgrown_row(steps.of + step, seat.work, &row, (real)problem->inverse_limit);
        }
    }
    return found;
}

#endif
