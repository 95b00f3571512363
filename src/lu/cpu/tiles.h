/* Factors and solves on the CPU, one tile of systems at a time, with a vector lane for each system. */
#include "lu/cpu/tiny.h"
#include "lu/cpu/verdicts.h"

enum { MIN_FETCHED_SLOTS = 32 }; /* the processor looks past a smaller tile by itself */

HOT void zero_fill_in(const struct tile *tile) {
    const struct lu_tables *const tables = &tile->problem->tables;
    for (u32 fill = tables->entries; fill < tables->slots; fill++)
        copy_cell(tile->slots[tables->sorted_slots[fill]], (cell){{0}});
}

HOT void shift_diagonal(const struct tile *tile) {
    const struct lu_problem *const problem = tile->problem;
    real alphas[SYSTEMS];
    for (int lane = 0; lane < SYSTEMS; lane++) alphas[lane] = alpha_of(problem, system_in(tile, lane));
    for (u32 pivot = 0; pivot < problem->tables.rows; pivot++) {
        cell *const diagonal = tile->slots + problem->tables.pivot_slots[pivot];
        const real mass = mass_of(problem, pivot);
#pragma omp simd
        for (int lane = 0; lane < SYSTEMS; lane++)
            *lane_of(diagonal, lane) = multiply_add(alphas[lane], mass, *lane_of(diagonal, lane));
    }
}

/* Memory would be idle meanwhile, so this fetches what will be read and written next: L has about half the entries,
 * and so each takes two cells of both. */
HOT void eliminate(const struct tile *tile) {
    const struct lu_problem *const problem = tile->problem;
    const struct lu_tables tables = problem->tables;
    cell *const slots = tile->slots;
    reals **const row = tile->row;
    const bool fetches = tables.slots >= MIN_FETCHED_SLOTS;
    struct lines values = {}, factors = {};
    if (fetches) {
        const struct seats next = seats_at(problem->width, tile->seats.first + SYSTEMS, problem->systems);
        values = lines_of(problem->values, values_size(problem), next);
        factors = lines_of(problem->factors, tables.slots, tile->seats);
    }
    for (u32 pivot = 0; pivot < tables.rows; pivot++) {
        const struct links lower = links_of(tables.lower_rows, pivot), upper = links_of(tables.upper_rows, pivot);
        for (const struct lu_link *at = lower.first; at < lower.end; at++) row[at->other] = slots[at->slot];
        if (lower.first < lower.end)
            for (const struct lu_link *at = upper.first; at < upper.end; at++) row[at->other] = slots[at->slot];
        reals *const own = row[pivot] = slots[tables.pivot_slots[pivot]];
        copy_cell(tile->by_pivot[pivot], own);

        cell peak = {}, gain = {}, size = {};
        for (const struct lu_link *left = lower.first; left < lower.end; left++) {
            cell multiplier;
            multiply(multiplier, slots[left->slot], slots[tables.pivot_slots[left->other]]);
            const struct links earlier = links_of(tables.upper_rows, left->other);
            for (const struct lu_link *at = earlier.first; at < earlier.end; at++)
                subtract_product(row[at->other], multiplier, slots[at->slot]);
            copy_cell(slots[left->slot], multiplier);
            if (fetches) {
                fetch_two_cells(&values);
                fetch_two_cells(&factors);
            }
            for (int part = 0; part < PARTS; part++) {
                peak[part] = peak_of(peak[part], magnitudes(own[part]));
                gain[part] = peak_of(gain[part], magnitudes(multiplier[part]) * tile->sizes[left->other][part]);
            }
        }
        for (int part = 0; part < PARTS; part++) own[part] = 1 / own[part];

        /* This fills the time in which the next row waits for the division. */
        for (const struct lu_link *at = upper.first; at < upper.end; at++)
            for (int part = 0; part < PARTS; part++)
                size[part] = peak_of(size[part], magnitudes(slots[at->slot][part]));
        copy_cell(tile->peaks[pivot], peak);
        copy_cell(tile->gains[pivot], gain);
        copy_cell(tile->sizes[pivot], size);
    }
}

HOT struct view whole_view(const struct tile *tile, const void *array, u32 size) {
    return view_of(array, tile->seats, size, 0, size);
}

HOT void solve_sides(const struct tile *tile, bool with_doubts) {
    const struct lu_problem *const problem = tile->problem;
    const u32 rows = problem->tables.rows;
    for (i64 side = 0; side < problem->sides; side++) {
        const struct view b = view_of(problem->b, tile->seats, problem->sides * rows, side * rows, rows);
        const struct view x = view_of(problem->x, tile->seats, problem->sides * rows, side * rows, rows);
        read_values(&b, 1, tile->by_pivot, problem->tables.pivot_of_row);
        substitute(tile);
        if (with_doubts) refine(tile, side);
        write_values(&x, tile->by_pivot, problem->tables.pivot_of_row);
    }
}

HOT void run_tile(const struct tile *tile, const struct tiny *tiny) {
    const struct lu_problem *const problem = tile->problem;
    const struct view values = whole_view(tile, problem->values, values_size(problem));
    read_values(&values, (real)problem->beta, tile->slots, problem->assembled ? nullptr : problem->tables.entry_slots);
    if (problem->factoring) zero_fill_in(tile);
    if (problem->shifted) shift_diagonal(tile);
    bool with_doubts = !problem->factoring && has_doubts(tile);
    if (tiny->bits)
        eliminate_tiny(tile, tiny);
    else if (problem->factoring || with_doubts)
        eliminate(tile);
    if (problem->factoring && needs_judging(tile)) {
        judge(tile);
        with_doubts = has_doubts(tile);
    }
    if (with_doubts && !problem->factoring) copy_matrices(tile, false); /* those were factors already */
    if (problem->solving) solve_sides(tile, with_doubts);
    if (!problem->factoring || !problem->factors) return;
    if (with_doubts) copy_matrices(tile, true);
    const struct view factors = whole_view(tile, problem->factors, problem->tables.slots);
    write_values(&factors, tile->slots, nullptr);
}

lu_variant VARIANT_NAME;

void VARIANT_NAME(const struct lu_problem *problem, void *workspace, i64 first, i64 end, bool unrolls) {
    const u32 rows = problem->tables.rows;
    cell *const slots = workspace, *const by_pivot = slots + problem->tables.slots;
    if (problem->factoring && problem->info) memset(problem->info + first, 0, (size_t)(end - first) * sizeof(i32));
    struct tile tile = {problem,
                        {},
                        slots,
                        by_pivot,
                        by_pivot + rows,
                        by_pivot + 2 * rows,
                        by_pivot + 3 * rows,
                        (reals **)(by_pivot + 4 * rows)};
    const struct tiny tiny = unrolls && problem->factoring && rows <= MAX_TINY_ROWS ? tiny_of(&tile) : (struct tiny){};
    for (; first < end; first += SYSTEMS) {
        tile.seats = seats_at(problem->width, first, end);
        run_tile(&tile, &tiny);
    }
}
