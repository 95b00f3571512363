/* Runs the programs that eliminate and substitute, on a workspace that holds matrices. */
#ifndef CPRIM_LU_KERNELS_PROGRAMS_H
#define CPRIM_LU_KERNELS_PROGRAMS_H

#include "lu/kernels/doubts.h"
#include "lu/kernels/reader.h"

/* Orders magnitudes by their leading bits. A barrier would have to wait for a comparison of doubles. */
FN u32 rough_size(real value) { return leading_word(value) << 1; }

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

/* Two crews take the even and the odd turns of a program, and a turn needs nothing from the one just before it. So a
 * crew waits only for itself, and for the other to have started. */
FN void start_turn(u32 crew) {
    block_wait(crew, TEAM);
    block_arrive(1 - crew, TEAM);
}

/* Runs a program between barriers. Returns whether this thread made a large multiplier. */
FN bool run(struct reader reader, struct seat seat, enum purpose purpose) {
    const bool in_turns = CREWS == 2 && purpose == ELIMINATE;
    const u32 crew = in_turns ? uniform(team_thread() / (TEAM / 2)) : 0;
    if (in_turns) team_sync();
    if (in_turns && crew == 1) block_arrive(0, TEAM);
    u32 largest = 0;
    NO_UNROLL
    for (u32 first = 0; first < reader.steps; first += steps_at_once(purpose)) {
        const struct steps steps = take_steps(&reader, purpose, true);
        UNROLL
        for (u32 step = 0; step < steps_at_once(purpose); step++) {
            if (in_turns)
                start_turn(crew);
            else
                team_sync();
            if (is_busy(steps.of + step))
                largest = max_u32(largest, carry_out(steps.of + step, seat.work, purpose == ELIMINATE));
        }
    }
    if (in_turns && crew == 0) block_wait(0, TEAM);
    team_sync();
    return largest > rough_size(LARGEST_SAFE_MULTIPLIER);
}

#endif
