/* When a pivot fails, for both back ends. Define REAL_BYTES, and SYSTEMS, the systems that share a workspace.
 *
 * A workspace holds a system's slots, and after them one value per pivot: the diagonal as it was before elimination.
 * Elimination subtracts terms from an entry: entry (i, j) gets one, L(i, k) * U(k, j), through each earlier pivot k.
 *
 * Within the range of the type, every test compares two numbers of one row, so scaling a row changes no verdict. */
#ifndef CPRIM_LU_KERNELS_PIVOTS_H
#define CPRIM_LU_KERNELS_PIVOTS_H

#include "lu/kernels/problem.h"
#include "lu/kernels/real.h"

/* Calls slow a whole kernel by 2% or more. Only those that solve too would take over a second to compile without. */
#if defined SOLVING && SOLVING
#define SELDOM [[maybe_unused]] OUTLINED
#else
#define SELDOM FN
#endif

/* Four roundings. A pivot that cancels to less than this share of what it is summed from is zero for all we know. */
#define NOISE (4 * REAL_EPSILON)
#define LEAST_NORMAL (ROOT_OF_LEAST_NORMAL * ROOT_OF_LEAST_NORMAL)

/* One system's workspace after elimination. */
struct factored {
    const struct lu_tables *tables;
    const real *work;
    real limit, root_of_limit;
};

FN struct factored factored_in(const struct lu_problem *problem, const real *work) {
    const struct factored system = {&problem->tables, work, (real)problem->growth_limit, (real)problem->root_of_limit};
    return system;
}

/* These take magnitudes. A pivot is unusable if it is zero, not finite, too small to invert, or noise. */
FN bool is_noise(real reciprocal, real summand) { return !(reciprocal * summand < 1 / NOISE); }
FN bool is_unusable(real reciprocal, real summand) { return !(reciprocal > 0) || is_noise(reciprocal, summand); }
FN bool is_extreme(real reciprocal) {
    return !((reciprocal >= ROOT_OF_LEAST_NORMAL) & (reciprocal <= 1 / ROOT_OF_LEAST_NORMAL));
}

/* Whether a pivot needs `blame_for`. Each of its terms must be screened, as `terms` or a part of that. */
FN bool is_suspect(real reciprocal, real diagonal, real terms, real root_of_limit) {
    const bool extreme = is_extreme(reciprocal), noise = is_noise(reciprocal, diagonal + terms);
    return extreme | noise | (terms > root_of_limit * diagonal);
}

FN real magnitude_at(struct factored system, u32 slot) { return magnitude(system.work[(u64)slot * SYSTEMS]); }
FN real reciprocal_of(struct factored system, u32 pivot) {
    return magnitude_at(system, system.tables->pivot_slots[pivot]);
}

/* The magnitudes of an entry's terms. The largest is `left` * `right`, and came through `pivot`. */
struct terms {
    real sum, left, right;
    u32 pivot;
};

/* Looks from the latest term back, and no further than one above `enough`. */
SELDOM struct terms terms_of(struct factored system, u32 row, u32 column, real enough) {
    const struct lu_lists lower = system.tables->lower_rows;
    struct terms terms = {0, 0, 0, NO_INDEX};
    for (u32 at = first_link_from(lower, row, column); at-- > lower.starts[row];) {
        const struct lu_link link = lower.links[at];
        const u32 slot = slot_of(system.tables->upper_rows, link.other, column);
        if (slot == NO_INDEX) continue;
        const real left = magnitude_at(system, link.slot), right = magnitude_at(system, slot);
        const struct terms with_this = {terms.sum, left, right, link.other};
        if (left * right >= terms.left * terms.right) terms = with_this;
        terms.sum += left * right;
        if (left * right > enough) break;
    }
    return terms;
}

/* A term descends from an entry of the matrix in its own row, through a chain of pivots. Each multiplied it by the
 * ratio of an entry of U to the pivot. */
struct chain {
    real growth; /* from its smallest ancestor */
    real ratio;  /* the largest, which is that of U(pivot, column) */
    u32 pivot, column;
};

SELDOM struct chain chain_of(struct factored system, u32 row, u32 column, struct terms terms) {
    struct chain chain = {0, 0, NO_INDEX, NO_INDEX};
    for (real growth = 1; terms.pivot != NO_INDEX;) {
        const real reciprocal = reciprocal_of(system, terms.pivot), ratio = terms.right * reciprocal;
        const real half_the_entry = terms.left / reciprocal / 2;
        const struct chain with_this = {chain.growth, ratio, terms.pivot, column};
        if (ratio > chain.ratio) chain = with_this;
        growth *= ratio;
        chain.growth = larger(chain.growth, growth);
        column = terms.pivot;
        terms = terms_of(system, row, column, half_the_entry);
        if (!(terms.sum > half_the_entry)) break;
    }
    return chain;
}

/* Goes on to the chain of that entry of U, as long as most of its ratio is the entry's own growth. */
FN struct chain to_its_cause(struct factored system, struct chain chain) {
    while (chain.pivot != NO_INDEX) {
        const real half_the_entry =
            magnitude_at(system, slot_of(system.tables->upper_rows, chain.pivot, chain.column)) / 2;
        const struct terms terms = terms_of(system, chain.pivot, chain.column, half_the_entry);
        if (!(terms.sum > half_the_entry)) break;
        struct chain earlier = chain_of(system, chain.pivot, chain.column, terms);
        if (!(earlier.growth * earlier.growth > chain.ratio)) break;
        earlier.growth = larger(earlier.growth, chain.growth);
        chain = earlier;
    }
    return chain;
}

FN bool is_small_in_its_row(struct factored system, u32 pivot) {
    const struct lu_lists upper = system.tables->upper_rows;
    NO_UNROLL
    for (u32 at = upper.starts[pivot]; at < upper.starts[pivot + 1]; at++)
        if (magnitude_at(system, upper.links[at].slot) * reciprocal_of(system, pivot) > system.limit) return true;
    return false;
}

/* Whether two pivots are so far apart that the multiplier between their rows has overflowed, or lost its digits. */
FN bool is_out_of_range(struct factored system, u32 slot, u32 earlier, u32 later) {
    const real multiplier = magnitude_at(system, slot), own = reciprocal_of(system, later);
    if (multiplier > system.limit) return !(multiplier < infinity());
    return multiplier < LEAST_NORMAL && reciprocal_of(system, earlier) * system.limit < LEAST_NORMAL * own &&
           !is_unusable(own, 0);
}

FN u32 first_out_of_range(struct factored system, u32 pivot) {
    const struct lu_lists row = system.tables->lower_rows, column = system.tables->lower_columns;
    NO_UNROLL
    for (u32 at = row.starts[pivot]; at < row.starts[pivot + 1]; at++)
        if (is_out_of_range(system, row.links[at].slot, row.links[at].other, pivot)) return row.links[at].other;
    NO_UNROLL
    for (u32 at = column.starts[pivot]; at < column.starts[pivot + 1]; at++)
        if (is_out_of_range(system, column.links[at].slot, pivot, column.links[at].other)) return pivot;
    return NO_INDEX;
}

/* In place of a pivot: none fails, but a term has swamped a diagonal entry. That leaves a system in doubt. */
#define NARROW_PASS (NO_INDEX - 1)
FN bool has_failed(u32 blamed) { return blamed < NARROW_PASS; }

/* The first pivot that fails for what became of this one, or else NARROW_PASS or NO_INDEX. All pivot slots of a failed
 * system must be set to NaN: every unknown ends with a product by one, so that marks the solutions of later calls too.
 *
 * Growth is harmless where it only mirrors the scale of a column, as with a short-lived species: then it never swamps
 * a diagonal entry. And an entry may be swamped without growth, by being small or zero. It takes both to fail. */
SELDOM u32 blame_for(struct factored system, u32 pivot) {
    const real reciprocal = reciprocal_of(system, pivot), diagonal = magnitude_at(system, system.tables->slots + pivot);
    const struct terms terms = terms_of(system, pivot, pivot, infinity());
    const real term = terms.left * terms.right;
    u32 failed = is_unusable(reciprocal, larger(diagonal, term)) ? pivot : NO_INDEX;
    if (is_extreme(reciprocal)) failed = min_u32(failed, first_out_of_range(system, pivot));
    if (!(term > system.root_of_limit * diagonal)) return failed;

    const struct chain chain = to_its_cause(system, chain_of(system, pivot, pivot, terms));
    const bool passes_limit = term > system.limit * diagonal && chain.growth > system.limit;
    const bool too_small =
        chain.growth > system.root_of_limit && (passes_limit || is_small_in_its_row(system, chain.pivot));
    return min_u32(failed, too_small ? chain.pivot : NARROW_PASS);
}

FN i32 info_of(const struct lu_tables *tables, u32 blamed) {
    return has_failed(blamed) ? (i32)tables->row_of_pivot[blamed] + 1 : 0;
}

#endif
