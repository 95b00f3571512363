/* Reading and carrying out the operations that params.h describes. */
#ifndef CPRIM_LU_KERNELS_OPERATIONS_H
#define CPRIM_LU_KERNELS_OPERATIONS_H

#include "lu/kernels/lanes.h"

static_assert(2 * STEPS_AHEAD <= SPARE_STEPS, "reading ahead stays inside a program");

struct operation {
    struct vector parts[1 + WIDE_INDICES];
};

FN const struct operation *own_operations(struct lu_program program, u32 lane) {
    return (const struct operation *)pinned((const struct operation *)program.operations + lane);
}

FN struct operation take_operation(const struct operation **next) {
    struct operation operation;
    UNROLL
    for (u32 part = 0; part <= WIDE_INDICES; part++) operation.parts[part] = read_only_vector((*next)->parts + part);
    *next += LANES;
    return operation;
}

/* The word that holds an index. If that is a half, tests on the whole word still take one instruction. */
FN u32 word_of(const struct operation *operation, u32 which) {
    return WIDE_INDICES ? operation->parts[WIDE_INDICES * which / 4].word[which % 4]
                        : operation->parts[0].word[which / 2];
}

FN u32 index_of(const struct operation *operation, u32 which) {
    const u32 word = word_of(operation, which);
    return WIDE_INDICES ? word : which % 2 ? word >> 16 : word & 0xffff;
}

#define INVERT_WORD (WIDE_INDICES ? NO_INDEX - 1 : (NO_INDEX - 1) << 16)

FN bool is_busy(const struct operation *operation) { return word_of(operation, TARGET) != NO_INDEX; }
FN bool has_term(const struct operation *operation, u32 term) { return word_of(operation, left_of(term)) != NO_INDEX; }
FN bool is_scaled(const struct operation *operation) { return word_of(operation, SCALE) < INVERT_WORD; }
FN bool is_inverted(const struct operation *operation) {
    return index_of(operation, SCALE) == (WIDE_INDICES ? INVERT_WORD : INVERT_WORD >> 16);
}

FN real *in_workspace(real *work, const struct operation *operation, u32 which) {
    if (WIDE_INDICES || !IN_SHARED || SYSTEMS * REAL_BYTES > 255) return work + index_of(operation, which) * SYSTEMS;
    return (real *)shared_at_half(work, word_of(operation, which), which % 2, SYSTEMS * REAL_BYTES);
}

/* What an operation takes from the factors. Absent parts are neutral, so that nothing branches. */
struct coefficients {
    real left[TERMS], scale;
};

FN real read_or(const real *address, bool present, real otherwise) { return present ? *address : otherwise; }

/* `which` is the left or the right one of that term. */
FN real term_factor(const struct operation *operation, real *work, u32 term, u32 which) {
    return read_or(in_workspace(work, operation, which), has_term(operation, term), 0);
}

FN real result_of(const struct operation *operation, const struct coefficients *coefficients, real *work) {
    real result = *in_workspace(work, operation, TARGET);
    UNROLL
    for (u32 term = 0; term < TERMS; term++)
        result = multiply_add(-coefficients->left[term], term_factor(operation, work, term, right_of(term)), result);
    return result * coefficients->scale;
}

#endif
