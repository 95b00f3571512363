/* Factors and solves on the CPU, one tile of systems at a time, with a vector lane for each system. */
#include "lu/cpu/variant.h"
#include "lu/cpu/vectors.h"

#include "lu/kernels/pivots.h"

/* A tile's systems are those from `first` on. */
struct tile {
    const struct lu_problem *problem;
    i64 first;
    reals *slots, *by_pivot; /* the workspace of pivots.h; the unknowns later replace the diagonal */
    reals *row;              /* the row being eliminated, by column */
};

static void read_matrix(struct tile tile, const struct view *values) {
    const struct lu_problem *const problem = tile.problem;
    const struct lu_tables tables = problem->tables;
    read_values(values, values_size(problem), (real)problem->beta, tile.slots,
                problem->assembled ? NULL : tables.entry_slots);
    for (u32 fill = tables.entries; fill < tables.slots; fill++) tile.slots[tables.sorted_slots[fill]] = (reals){0};

    reals alphas = (reals){0} + (real)problem->alpha;
    for (int lane = 0; problem->alphas && lane < SYSTEMS; lane++)
        alphas[lane] = alpha_of(problem, min_i64(tile.first + lane, problem->systems - 1));
    for (u32 pivot = 0; pivot < tables.rows; pivot++) {
        reals *const diagonal = &tile.slots[tables.pivot_slots[pivot]];
        if (problem->shifted) *diagonal += alphas * mass_of(problem, pivot);
        tile.by_pivot[pivot] = *diagonal;
    }
}

struct links {
    const struct lu_link *first, *end;
};

static struct links links_of(struct lu_lists lists, u32 pivot) {
    return (struct links){lists.links + lists.starts[pivot], lists.links + lists.starts[pivot + 1]};
}

/* Returns the lanes in which an entry of L passed the limit. Memory would be idle meanwhile, so it fetches what will
 * be read and written next: L has about half the entries, and so each takes two lines of both. */
static mask eliminate(struct tile tile, struct lines next_values, struct lines factors) {
    const struct lu_tables tables = tile.problem->tables;
    const real limit = (real)tile.problem->growth_limit;
    mask passed = {0};
    for (u32 pivot = 0; pivot < tables.rows; pivot++) {
        const struct links lower = links_of(tables.lower_rows, pivot), upper = links_of(tables.upper_rows, pivot);
        for (const struct lu_link *at = lower.first; at < lower.end; at++) tile.row[at->other] = tile.slots[at->slot];
        for (const struct lu_link *at = upper.first; at < upper.end; at++) tile.row[at->other] = tile.slots[at->slot];
        tile.row[pivot] = tile.by_pivot[pivot];

        for (const struct lu_link *left = lower.first; left < lower.end; left++) {
            const reals multiplier = tile.row[left->other] * tile.slots[tables.pivot_slots[left->other]];
            const struct links above = links_of(tables.upper_rows, left->other);
            for (const struct lu_link *at = above.first; at < above.end; at++)
                tile.row[at->other] -= multiplier * tile.slots[at->slot];
            tile.slots[left->slot] = multiplier;
            for (int turn = 0; turn < 2; turn++) {
                prefetch_line(&next_values);
                prefetch_line(&factors);
            }
            passed |= (mask)((multiplier > limit) | (multiplier < -limit));
        }

        tile.slots[tables.pivot_slots[pivot]] = 1 / tile.row[pivot];
        for (const struct lu_link *at = upper.first; at < upper.end; at++) tile.slots[at->slot] = tile.row[at->other];
    }
    return passed;
}

static void judge(struct tile tile, const struct view *values, mask suspects) {
    const struct lu_problem *const problem = tile.problem;
    const struct lu_tables *const tables = &problem->tables;
    const real limit = (real)problem->growth_limit;
    for (u32 pivot = 0; pivot < tables->rows; pivot++) {
        const reals reciprocals = tile.slots[tables->pivot_slots[pivot]], diagonals = tile.by_pivot[pivot];
#pragma omp simd
        for (int lane = 0; lane < SYSTEMS; lane++)
            suspects[lane] |= is_suspect(magnitude(reciprocals[lane]), magnitude(diagonals[lane]), limit);
    }
    for (int lane = 0; lane < SYSTEMS; lane++) {
        const struct factored system = {(const real *)tile.slots + lane, values->systems[lane]};
        const u32 failed = suspects[lane] ? first_failure(problem, system, 0, 1) : NO_INDEX;
        for (u32 pivot = 0; failed != NO_INDEX && pivot < tables->rows; pivot++)
            tile.slots[tables->pivot_slots[pivot]][lane] = not_a_number();
        if (problem->info && tile.first + lane < problem->systems)
            problem->info[tile.first + lane] = info_of(tables, failed);
    }
}

static void factor_tile(struct tile tile) {
    const struct lu_problem *const problem = tile.problem;
    const u32 size = values_size(problem), slots = problem->tables.slots;
    const struct view values = view_of(problem->values, problem, tile.first, size, 0);
    const struct view next =
        view_of(problem->values, problem, min_i64(tile.first + SYSTEMS, problem->systems - 1), size, 0);
    const struct view factors = problem->factors ? view_of(problem->factors, problem, tile.first, slots, 0) : values;
    read_matrix(tile, &values);
    judge(tile, &values, eliminate(tile, lines_of(&next, size), lines_of(&factors, problem->factors ? slots : 0)));
    if (problem->factors) write_values(&factors, slots, tile.slots, NULL);
}

static void substitute(struct tile tile) {
    const struct lu_tables tables = tile.problem->tables;
    reals *const unknowns = tile.by_pivot;
    for (u32 pivot = 0; pivot < tables.rows; pivot++) {
        const struct links lower = links_of(tables.lower_rows, pivot);
        reals sum = unknowns[pivot];
        for (const struct lu_link *at = lower.first; at < lower.end; at++)
            sum -= tile.slots[at->slot] * unknowns[at->other];
        unknowns[pivot] = sum;
    }
    for (u32 pivot = tables.rows; pivot--;) {
        const struct links upper = links_of(tables.upper_rows, pivot);
        reals sum = unknowns[pivot];
        for (const struct lu_link *at = upper.end; at > upper.first; at--)
            sum -= tile.slots[at[-1].slot] * unknowns[at[-1].other];
        unknowns[pivot] = sum * tile.slots[tables.pivot_slots[pivot]];
    }
}

static void run_tile(struct tile tile) {
    const struct lu_problem *const problem = tile.problem;
    const u32 rows = problem->tables.rows, slots = problem->tables.slots;
    if (problem->factoring) {
        factor_tile(tile);
    } else {
        const struct view factors = view_of(problem->factors, problem, tile.first, slots, 0);
        read_values(&factors, slots, 1, tile.slots, NULL);
    }
    for (i64 side = 0; problem->solving && side < problem->sides; side++) {
        const struct view b = view_of(problem->b, problem, tile.first, problem->sides * rows, side * rows);
        const struct view x = view_of(problem->x, problem, tile.first, problem->sides * rows, side * rows);
        read_values(&b, rows, 1, tile.by_pivot, problem->tables.pivot_of_row);
        substitute(tile);
        write_values(&x, rows, tile.by_pivot, problem->tables.pivot_of_row);
    }
}

lu_variant VARIANT_NAME;

void VARIANT_NAME(const struct lu_problem *problem, void *workspace, i64 first, i64 end) {
    reals *const slots = workspace, *const by_pivot = slots + problem->tables.slots;
    for (; first < end; first += SYSTEMS)
        run_tile((struct tile){problem, first, slots, by_pivot, by_pivot + problem->tables.rows});
}
