/* Systems in doubt, for both back ends. Their pivots pass, but a term has swamped a diagonal entry or a whole row.
 * Whether that harms a solution depends on the right-hand side, so each is checked against the matrix, and refined.
 * For later calls, the slots of such a system keep its matrix in place of its factors. */
#ifndef CPRIM_LU_KERNELS_DOUBTS_H
#define CPRIM_LU_KERNELS_DOUBTS_H

#include "lu/kernels/pivots.h"

/* Rows need no test of their growth if threshold pivoting would accept all pivots. That spares unscaled kinetics. */
#define LARGEST_SAFE_MULTIPLIER 16

#define MAX_REFINEMENTS 5

/* One system's matrix, in the caller's memory. */
struct matrix {
    const struct lu_problem *problem;
    const real *values;
    real alpha;
};

FN struct matrix matrix_of(const struct lu_problem *problem, i64 system) {
    const i64 start = system_start(system, problem->width, values_size(problem));
    const struct matrix matrix = {problem, (const real *)problem->values + start, alpha_of(problem, system)};
    return matrix;
}

/* As it was rounded for the elimination. Fill-in reads some value too, so that loads need not wait for a branch. */
FN real entry_at(struct matrix matrix, u32 slot) {
    const struct lu_problem *const problem = matrix.problem;
    const u32 entry = problem->tables.entry_of_slot[slot], entries = problem->tables.entries;
    const real value = matrix.values[(problem->assembled ? slot : min_u32(entry, entries - 1)) * problem->width];
    return entry < entries ? (real)problem->beta * value : 0;
}

FN real diagonal_at(struct matrix matrix, u32 pivot) {
    return shifted(matrix.problem, matrix.alpha, pivot, entry_at(matrix, matrix.problem->tables.pivot_slots[pivot]));
}

/* Of one row: b - A x, |A| |x| + |b|, the largest entry, and the largest unknown that has an entry. */
struct row_sums {
    real residual, weight, size, largest_x;
};

FN struct row_sums with_entry(struct row_sums sums, real entry, real x) {
    const struct row_sums next = {
        multiply_add(-entry, x, sums.residual), multiply_add(magnitude(entry), magnitude(x), sums.weight),
        larger(sums.size, magnitude(entry)), larger(sums.largest_x, entry != 0 ? magnitude(x) : 0)};
    return next;
}

/* `x` is by pivot. */
SELDOM struct row_sums sums_of(struct matrix matrix, u32 pivot, const real *x, real b) {
    const struct lu_tables *const tables = &matrix.problem->tables;
    struct row_sums sums = {b, magnitude(b), 0, 0};
    sums = with_entry(sums, diagonal_at(matrix, pivot), x[(u64)pivot * SYSTEMS]);
    NO_UNROLL
    for (u32 half = 0; half < 2; half++) {
        const struct links links = links_of(half ? tables->upper_rows : tables->lower_rows, pivot);
        UNROLL_BY(4)
        for (const struct lu_link *at = links.first; at < links.end; at++)
            sums = with_entry(sums, entry_at(matrix, at->slot), x[(u64)at->other * SYSTEMS]);
    }
    return sums;
}

/* The slots stand in for x. */
FN real row_size(struct matrix matrix, const real *work, u32 pivot) { return sums_of(matrix, pivot, work, 0).size; }

/* `gain` is the most that one pivot adds to a row: a multiplier times the largest in that pivot's row of U. */
FN bool outgrows(real gain, real size, real limit) { return gain > size * limit; }

/* These two put the matrix back into a workspace, in this order. The mark stays. */
SELDOM void copy_entries(struct matrix matrix, real *work, u32 first, u32 step) {
    NO_UNROLL
    for (u32 slot = first; slot + 1 < matrix.problem->tables.slots; slot += step)
        work[(u64)slot * SYSTEMS] = entry_at(matrix, slot);
}

SELDOM void copy_diagonal(struct matrix matrix, real *work, u32 first, u32 step) {
    NO_UNROLL
    for (u32 pivot = first; pivot < matrix.problem->tables.rows; pivot += step)
        work[(u64)matrix.problem->tables.pivot_slots[pivot] * SYSTEMS] = diagonal_at(matrix, pivot);
}

/* A solution under test, by pivot, and its right-hand side in the caller's memory. */
struct attempt {
    const real *x, *b;
    real largest; /* of the unknowns in the last attempt, and else 0 */
    real tolerance;
};

/* A solution is refined for a componentwise backward error of a few roundings. In the end, half the digits will do. */
SELDOM struct attempt attempt_at(const struct lu_problem *problem, i64 system, i64 side, const real *x,
                                 u32 refinements) {
    const i64 rows = problem->tables.rows, start = system_start(system, problem->width, problem->sides * rows);
    const bool last = refinements == MAX_REFINEMENTS;
    struct attempt attempt = {x, (const real *)problem->b + start + side * rows * problem->width, 0,
                              last ? HALF_THE_DIGITS * REAL_EPSILON : 16 * NOISE};
    NO_UNROLL
    for (i64 pivot = 0; last && pivot < rows; pivot++)
        attempt.largest = larger(attempt.largest, magnitude(x[pivot * SYSTEMS]));
    return attempt;
}

/* Stores a row's residual in `residuals`, and returns whether it is too large. */
FN bool misses_row(struct matrix matrix, struct attempt attempt, u32 pivot, real *residuals) {
    const real b = attempt.b[matrix.problem->tables.row_of_pivot[pivot] * matrix.problem->width];
    const struct row_sums sums = sums_of(matrix, pivot, attempt.x, b);
    residuals[(u64)pivot * SYSTEMS] = sums.residual;
    /* Unknowns that should be zero hold only noise, which must not be measured against itself. */
    const bool only_noise = b == 0 && sums.largest_x < NOISE * attempt.largest;
    return !(sums.weight < infinity()) || (!only_noise && magnitude(sums.residual) > attempt.tolerance * sums.weight);
}

#endif
