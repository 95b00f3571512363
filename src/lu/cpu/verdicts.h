/* Finds the systems of a tile that fail or are in doubt, and refines the solutions of the latter. */
#ifndef CPRIM_LU_CPU_VERDICTS_H
#define CPRIM_LU_CPU_VERDICTS_H

#include "lu/cpu/tile.h"
#include "lu/kernels/doubts.h"

/* A term is the difference of two partial sums, or of the first and the diagonal entry. */
HOT bool is_suspect_at(const struct tile *tile, u32 pivot, int lane) {
    const real reciprocal = ((const real *)tile->slots[tile->problem->tables.pivot_slots[pivot]])[lane];
    const real diagonal = magnitude(((const real *)tile->by_pivot[pivot])[lane]);
    const real terms = 3 * ((const real *)tile->peaks[pivot])[lane] + 2 * diagonal;
    return is_suspect(magnitude(reciprocal), diagonal, terms, (real)tile->problem->root_of_limit);
}

/* The diagonal entry is a lower bound on its row's size, and clears most rows. */
HOT bool may_be_outgrown(const struct tile *tile, u32 pivot, int lane) {
    return outgrows(*lane_of(tile->gains + pivot, lane), magnitude(*lane_of(tile->by_pivot + pivot, lane)),
                    (real)tile->problem->growth_limit);
}

HOT bool has_any(const signs *flags) {
    signs any = 0;
    for (int lane = 0; lane < SYSTEMS; lane++) any |= flags[lane];
    return any;
}

/* Errs towards true. It takes the worst of all pivots and lanes, which is cheaper than testing each. */
HOT bool needs_judging(const struct tile *tile) {
    const struct lu_problem *const problem = tile->problem;
    const real safe_peak = (real)problem->root_of_limit / 4 - 1, safe_gain = (real)problem->growth_limit / 2;
    reals least = (reals){} + 1, reciprocals = least, summands = {}, excess = {};
    for (u32 pivot = 0; pivot < problem->tables.rows; pivot++)
        for (int part = 0; part < PARTS; part++) {
            const reals reciprocal = magnitudes(tile->slots[problem->tables.pivot_slots[pivot]][part]);
            const reals diagonal = magnitudes(tile->by_pivot[pivot][part]), peak = tile->peaks[pivot][part];
            least = least_of(least, reciprocal);
            reciprocals += reciprocal;
            summands += reciprocal * (diagonal + peak);
            excess =
                peak_of(excess, peak_of(peak - safe_peak * diagonal, tile->gains[pivot][part] - safe_gain * diagonal));
        }
    signs any = 0;
#pragma omp simd reduction(| : any)
    for (int lane = 0; lane < LANES; lane++)
        any |= -(signs)is_extreme(least[lane]) | -(signs)is_extreme(reciprocals[lane]) |
               -(signs)is_noise(4, summands[lane]) | -(signs)(excess[lane] > 0);
    return any;
}

/* Also flags the systems that have a suspect pivot. */
static void find_failures(const struct tile *tile, u32 *blamed, signs *suspects) {
    memset(blamed, 0xff, SYSTEMS * sizeof *blamed);
    for (u32 pivot = 0; pivot < tile->problem->tables.rows; pivot++) {
        signs own[SYSTEMS];
#pragma omp simd
        for (int lane = 0; lane < SYSTEMS; lane++) own[lane] = -(signs)is_suspect_at(tile, pivot, lane);
        if (!has_any(own)) continue;
        for (int lane = 0; lane < SYSTEMS; lane++) {
            const struct factored system = factored_in(tile->problem, lane_of(tile->slots, lane));
            if (own[lane]) blamed[lane] = min_u32(blamed[lane], blame_for(system, pivot));
            suspects[lane] |= own[lane];
        }
    }
}

static void find_largest_multipliers(const struct tile *tile, cell largest) {
    const struct lu_lists lower = tile->problem->tables.lower_rows;
    for (u32 at = 0; at < lower.starts[tile->problem->tables.rows]; at++)
        for (int part = 0; part < PARTS; part++)
            largest[part] = peak_of(largest[part], magnitudes(tile->slots[lower.links[at].slot][part]));
}

static bool has_outgrown_row(const struct tile *tile, int lane) {
    const struct matrix matrix = matrix_of(tile->problem, system_in(tile, lane));
    for (u32 pivot = 0; pivot < tile->problem->tables.rows; pivot++)
        if (may_be_outgrown(tile, pivot, lane) &&
            outgrows(*lane_of(tile->gains + pivot, lane), row_size(matrix, lane_of(tile->slots, lane), pivot),
                     (real)tile->problem->growth_limit))
            return true;
    return false;
}

HOT real *marks_of(const struct tile *tile) { return lane_of(tile->slots + tile->problem->tables.slots - 1, 0); }

HOT void report(const struct tile *tile, int lane, u32 blamed) {
    if (tile->problem->info) tile->problem->info[system_in(tile, lane)] = info_of(&tile->problem->tables, blamed);
}

static void judge(const struct tile *tile) {
    const struct lu_problem *const problem = tile->problem;
    const struct lu_tables *const tables = &problem->tables;
    u32 blamed[SYSTEMS];
    signs suspects[SYSTEMS] = {};
    cell largest = {};
    find_failures(tile, blamed, suspects);
    find_largest_multipliers(tile, largest);
    for (int lane = 0; lane < SYSTEMS; lane++) {
        const bool needs_test = suspects[lane] || *lane_of(&largest, lane) > LARGEST_SAFE_MULTIPLIER;
        if (blamed[lane] == NARROW_PASS || (blamed[lane] == NO_INDEX && needs_test && has_outgrown_row(tile, lane)))
            marks_of(tile)[lane] = KEPT;
        for (u32 pivot = 0; has_failed(blamed[lane]) && pivot < tables->rows; pivot++)
            *lane_of(tile->slots + tables->pivot_slots[pivot], lane) = not_a_number();
        report(tile, lane, blamed[lane]);
    }
}

HOT bool has_doubts(const struct tile *tile) {
    signs marked[SYSTEMS];
#pragma omp simd
    for (int lane = 0; lane < SYSTEMS; lane++) marked[lane] = -(signs)(marks_of(tile)[lane] == KEPT);
    return has_any(marked);
}

/* Reads the caller's values again, for the systems that are in doubt or for the others. */
static void copy_matrices(const struct tile *tile, bool in_doubt) {
    for (int lane = 0; lane < SYSTEMS; lane++) {
        if ((marks_of(tile)[lane] == KEPT) != in_doubt) continue;
        const struct matrix matrix = matrix_of(tile->problem, system_in(tile, lane));
        copy_entries(matrix, lane_of(tile->slots, lane), 0, 1);
        copy_diagonal(matrix, lane_of(tile->slots, lane), 0, 1);
    }
}

/* Leaves the residuals in place of the unknowns. */
static bool lane_misses(const struct tile *tile, int lane, i64 side, u32 refinements) {
    const i64 system = system_in(tile, lane);
    const struct matrix matrix = matrix_of(tile->problem, system);
    const struct attempt attempt = attempt_at(tile->problem, system, side, lane_of(tile->peaks, lane), refinements);
    u32 missed = NO_INDEX;
    for (u32 pivot = tile->problem->tables.rows; pivot--;)
        if (misses_row(matrix, attempt, pivot, lane_of(tile->by_pivot, lane))) missed = pivot;
    if (missed != NO_INDEX && refinements == MAX_REFINEMENTS) report(tile, lane, missed);
    return missed != NO_INDEX;
}

static void refine(const struct tile *tile, i64 side) {
    const u32 rows = tile->problem->tables.rows;
    real *const x = lane_of(tile->peaks, 0), *const unknowns = lane_of(tile->by_pivot, 0);
    signs misses[SYSTEMS];
    for (int lane = 0; lane < SYSTEMS; lane++) misses[lane] = marks_of(tile)[lane] == KEPT;
    memcpy(x, unknowns, rows * sizeof(cell));
    for (u32 refinements = 0;; refinements++) {
        for (int lane = 0; lane < SYSTEMS; lane++)
            misses[lane] = misses[lane] && lane_misses(tile, lane, side, refinements);
        if (!has_any(misses) || refinements == MAX_REFINEMENTS) break;
        substitute(tile);
        for (u32 at = 0; at < rows * SYSTEMS; at++)
            if (misses[at % SYSTEMS]) x[at] += unknowns[at];
    }
    for (u32 at = 0; at < rows * SYSTEMS; at++) unknowns[at] = misses[at % SYSTEMS] ? not_a_number() : x[at];
}

#endif
