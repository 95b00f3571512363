/* Reads a program a few steps ahead of those that run. */
#ifndef CPRIM_LU_KERNELS_READER_H
#define CPRIM_LU_KERNELS_READER_H

#include "lu/kernels/operations.h"

enum purpose { ELIMINATE, SUBSTITUTE, SCREEN, TEST_GROWTH };

/* Only elimination gains from more than two, and each takes long to compile. */
FN u32 steps_at_once(enum purpose purpose) { return purpose == ELIMINATE ? STEPS_AHEAD : min_u32(STEPS_AHEAD, 2); }

struct steps {
    struct operation of[STEPS_AHEAD];
};

struct reader {
    const struct operation *next;
    u32 steps;
    struct steps ahead;
};

/* A wait for one load is a wait for all that are in flight, so they go out together. */
FN struct steps take_steps(struct reader *reader, enum purpose purpose, bool reads_on) {
    const struct steps steps = reader->ahead;
    UNROLL
    for (u32 step = 0; step < steps_at_once(purpose); step++)
        if (reads_on) reader->ahead.of[step] = take_operation(&reader->next);
    return steps;
}

FN struct reader reader_of(struct lu_program program, struct seat seat, enum purpose purpose) {
    struct reader reader = {own_operations(program, seat.lane), program.steps, {}};
    take_steps(&reader, purpose, true);
    return reader;
}

#endif
