/* When a pivot fails, for both back ends. Define REAL_BYTES, and SYSTEMS, the systems that share a workspace.
 *
 * A workspace holds a system's slots, and after them one value per pivot: the diagonal as it was before elimination. */
#ifndef CPRIM_LU_KERNELS_PIVOTS_H
#define CPRIM_LU_KERNELS_PIVOTS_H

#include "lu/kernels/problem.h"
#include "lu/kernels/real.h"

/* Four roundings. A pivot that cancels to less than this share of its diagonal entry is zero for all we can know. */
#define NOISE (4 * REAL_EPSILON)
#define LEAST_NORMAL (ROOT_OF_LEAST_NORMAL * ROOT_OF_LEAST_NORMAL)

/* One system, factored in a workspace while its input is still intact. */
struct factored {
    const real *work;
    const real *values;
};

FN real magnitude_at(struct factored system, u32 slot) { return magnitude(system.work[(u64)slot * SYSTEMS]); }

FN real alpha_of(const struct lu_problem *problem, i64 system) {
    return problem->alphas ? ((const real *)problem->alphas)[system] : (real)problem->alpha;
}

FN real mass_of(const struct lu_problem *problem, u32 pivot) {
    return problem->mass ? ((const real *)problem->mass)[problem->tables.row_of_pivot[pivot]] : 1;
}

/* These take magnitudes. The first holds for a pivot that is zero, not finite, or too small to invert. */
FN bool is_unusable(real reciprocal, real diagonal) {
    return !((reciprocal > 0) & (reciprocal * diagonal * NOISE < 1));
}
FN bool has_grown(real reciprocal, real scale, real limit) {
    return (reciprocal > 0) & (reciprocal * scale * limit < 1);
}

/* Unless this holds for one of its pivots, or an entry of L passes the limit, no pivot of a system fails. */
FN bool is_suspect(real reciprocal, real diagonal, real limit) {
    const bool unusable = is_unusable(reciprocal, diagonal), grown = has_grown(reciprocal, diagonal, limit);
    const bool huge = reciprocal < ROOT_OF_LEAST_NORMAL, tiny = reciprocal > 1 / ROOT_OF_LEAST_NORMAL;
    return unusable | grown | huge | tiny;
}

/* The largest magnitude in a pivot's row before elimination. */
FN real row_scale(const struct lu_problem *problem, struct factored system, u32 pivot) {
    const struct lu_tables *const tables = &problem->tables;
    const u32 row = tables->row_of_pivot[pivot];
    real scale = magnitude_at(system, tables->slots + pivot);
    for (u32 entry = tables->indptr[row]; entry < tables->indptr[row + 1]; entry++) {
        const u32 slot = tables->entry_slots[entry];
        const real value = system.values[(problem->assembled ? slot : entry) * problem->width];
        if (slot != tables->pivot_slots[pivot]) scale = larger(scale, magnitude((real)problem->beta * value));
    }
    return scale;
}

/* Whether adding `multiplier` times a row whose largest entry is `largest` drowns a row of this scale. Growth alone
 * does not say so: it is harmless where it only mirrors the scale of a column, as with a short-lived species. Then the
 * multiplier stays modest, and so does the row's own pivot. */
FN bool drowns(real multiplier, real largest, real scale, real own_reciprocal, real limit) {
    return multiplier * largest > limit * scale && (multiplier > limit || has_grown(own_reciprocal, scale, limit));
}

/* Whether a pivot is so far above another row's own that their multiplier has lost its digits to underflow. */
FN bool underflows(real multiplier, real reciprocal, real own_reciprocal, real limit) {
    return multiplier < LEAST_NORMAL && reciprocal * limit < LEAST_NORMAL * own_reciprocal &&
           !is_unusable(own_reciprocal, 0);
}

FN bool pivot_fails(const struct lu_problem *problem, struct factored system, u32 pivot) {
    const struct lu_tables *const tables = &problem->tables;
    const real limit = (real)problem->growth_limit, reciprocal = magnitude_at(system, tables->pivot_slots[pivot]);
    if (is_unusable(reciprocal, magnitude_at(system, tables->slots + pivot))) return true;

    real largest = 0;
    for (u32 at = tables->upper_rows.starts[pivot]; at < tables->upper_rows.starts[pivot + 1]; at++)
        largest = larger(largest, magnitude_at(system, tables->upper_rows.links[at].slot));

    for (u32 at = tables->lower_columns.starts[pivot]; at < tables->lower_columns.starts[pivot + 1]; at++) {
        const struct lu_link below = tables->lower_columns.links[at];
        const real multiplier = magnitude_at(system, below.slot);
        const real own = magnitude_at(system, tables->pivot_slots[below.other]);
        if (underflows(multiplier, reciprocal, own, limit)) return true;
        /* The diagonal is at most the row's scale, and nearly always spares reading the row again. */
        if (drowns(multiplier, largest, magnitude_at(system, tables->slots + below.other), own, limit) &&
            drowns(multiplier, largest, row_scale(problem, system, below.other), own, limit))
            return true;
    }
    return false;
}

/* The first of every `step`th pivot that fails, or NO_INDEX. Its system's pivot slots must then be set to NaN: every
 * unknown ends with a product by one, so that marks the solutions of later calls too. */
FN u32 first_failure(const struct lu_problem *problem, struct factored system, u32 first, u32 step) {
    for (u32 pivot = first; pivot < problem->tables.rows; pivot += step)
        if (pivot_fails(problem, system, pivot)) return pivot;
    return NO_INDEX;
}

FN i32 info_of(const struct lu_tables *tables, u32 failed) {
    return failed == NO_INDEX ? 0 : (i32)tables->row_of_pivot[failed] + 1;
}

#endif
