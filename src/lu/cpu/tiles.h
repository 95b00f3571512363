/* Factors and solves on the CPU, one tile of systems at a time, with a vector lane for each system. */
#include "lu/cpu/moves.h"

#include "lu/kernels/pivots.h"

struct tile {
    const struct lu_problem *problem;
    struct seats seats;
    cell *slots, *by_pivot; /* the workspace of pivots.h; the unknowns later replace the diagonal */
    cell *peaks;            /* by pivot: the largest magnitude that its sum had on the way */
    reals **row;            /* the slots of the row being eliminated, by column */
};

HOT void read_matrix(const struct tile *tile, const struct view *values) {
    const struct lu_problem *const problem = tile->problem;
    const struct lu_tables *const tables = &problem->tables;
    read_values(values, (real)problem->beta, tile->slots, problem->assembled ? nullptr : tables->entry_slots);
    for (u32 fill = tables->entries; fill < tables->slots; fill++)
        copy_cell(tile->slots[tables->sorted_slots[fill]], (cell){{0}});

    cell alphas = {{0}};
    for (int lane = 0; problem->shifted && lane < SYSTEMS; lane++)
        alphas[lane / LANES][lane % LANES] = alpha_of(problem, min_i64(tile->seats.first + lane, problem->systems - 1));
    for (u32 pivot = 0; pivot < tables->rows; pivot++) {
        reals *const diagonal = tile->slots[tables->pivot_slots[pivot]];
        for (int part = 0; problem->shifted && part < PARTS; part++)
            diagonal[part] += alphas[part] * mass_of(problem, pivot);
        copy_cell(tile->by_pivot[pivot], diagonal);
    }
}

struct links {
    const struct lu_link *first, *end;
};

HOT struct links links_of(struct lu_lists lists, u32 pivot) {
    return (struct links){lists.links + lists.starts[pivot], lists.links + lists.starts[pivot + 1]};
}

/* What the tiles of this group, or this tile alone, should fetch of an array that the next ones read. */
HOT struct lines lines_ahead(const struct tile *tile, const void *array, u32 size) {
    return lines_of(array, size, tile->seats.first + max_i64(tile->seats.width, SYSTEMS), tile->problem->systems);
}

/* A term is the difference of two partial sums, or of the first and the diagonal entry. */
HOT bool is_suspect_at(const struct tile *tile, u32 pivot, int lane) {
    const real reciprocal = ((const real *)tile->slots[tile->problem->tables.pivot_slots[pivot]])[lane];
    const real diagonal = magnitude(((const real *)tile->by_pivot[pivot])[lane]);
    const real terms = 3 * ((const real *)tile->peaks[pivot])[lane] + 2 * diagonal;
    return is_suspect(magnitude(reciprocal), diagonal, terms, (real)tile->problem->root_of_limit);
}

HOT void mark_suspects(const struct tile *tile, u32 pivot, signs *suspects) {
#pragma omp simd
    for (int lane = 0; lane < SYSTEMS; lane++) suspects[lane] |= -(signs)is_suspect_at(tile, pivot, lane);
}

HOT bool has_any(const signs *suspects) {
    signs any = 0;
    for (int lane = 0; lane < SYSTEMS; lane++) any |= suspects[lane];
    return any;
}

/* Memory would be idle meanwhile, so this fetches what will be read and written next: L has about half the entries,
 * and so each takes two cells of both. */
HOT void eliminate(const struct tile *tile, signs *suspects) {
    const struct lu_problem *const problem = tile->problem;
    const struct lu_tables tables = problem->tables;
    cell *const slots = tile->slots;
    reals **const row = tile->row;
    struct lines values = lines_ahead(tile, problem->values, values_size(problem));
    struct lines factors = problem->width > SYSTEMS
                               ? lines_ahead(tile, problem->factors, tables.slots)
                               : lines_of(problem->factors, tables.slots, tile->seats.first, problem->systems);
    for (u32 pivot = 0; pivot < tables.rows; pivot++) {
        const struct links lower = links_of(tables.lower_rows, pivot);
        /* A row with nothing to eliminate is finished as it is. */
        const struct links upper = lower.first < lower.end ? links_of(tables.upper_rows, pivot) : lower;
        for (const struct lu_link *at = lower.first; at < lower.end; at++) row[at->other] = slots[at->slot];
        for (const struct lu_link *at = upper.first; at < upper.end; at++) row[at->other] = slots[at->slot];
        reals *const own = row[pivot] = slots[tables.pivot_slots[pivot]];

        cell peak = {};
        for (const struct lu_link *left = lower.first; left < lower.end; left++) {
            cell multiplier;
            multiply(multiplier, slots[left->slot], slots[tables.pivot_slots[left->other]]);
            const struct links earlier = links_of(tables.upper_rows, left->other);
            for (const struct lu_link *at = earlier.first; at < earlier.end; at++)
                subtract_product(row[at->other], multiplier, slots[at->slot]);
            copy_cell(slots[left->slot], multiplier);
            fetch_two_cells(&values);
            fetch_two_cells(&factors);
            for (int part = 0; part < PARTS; part++) peak[part] = peak_of(peak[part], own[part]);
        }
        copy_cell(tile->peaks[pivot], peak);

        for (int part = 0; part < PARTS; part++) own[part] = 1 / own[part];
        mark_suspects(tile, pivot, suspects); /* while the next row waits for the division */
    }
}

static void judge(const struct tile *tile) {
    const struct lu_problem *const problem = tile->problem;
    const struct lu_tables *const tables = &problem->tables;
    u32 failed[SYSTEMS];
    memset(failed, 0xff, sizeof failed);
    for (u32 pivot = 0; pivot < tables->rows; pivot++) {
        signs suspects[SYSTEMS] = {};
        mark_suspects(tile, pivot, suspects);
        if (!has_any(suspects)) continue;
        for (int lane = 0; lane < SYSTEMS; lane++) {
            const struct factored system = factored_in(problem, (real *)tile->slots + lane);
            if (suspects[lane]) failed[lane] = min_u32(failed[lane], blame_for(system, pivot));
        }
    }
    for (int lane = 0; lane < SYSTEMS; lane++) {
        for (u32 pivot = 0; failed[lane] != NO_INDEX && pivot < tables->rows; pivot++)
            ((real *)tile->slots[tables->pivot_slots[pivot]])[lane] = not_a_number();
        if (problem->info && lane < tile->seats.count)
            problem->info[tile->seats.first + lane] = info_of(tables, failed[lane]);
    }
}

HOT struct view whole_view(const struct tile *tile, const void *array, u32 size) {
    return view_of(array, tile->seats, size, 0, size);
}

HOT void factor_tile(const struct tile *tile) {
    const struct lu_problem *const problem = tile->problem;
    const struct view values = whole_view(tile, problem->values, values_size(problem));
    read_matrix(tile, &values);
    signs suspects[SYSTEMS] = {};
    eliminate(tile, suspects);
    if (has_any(suspects))
        judge(tile);
    else if (problem->info)
        memset(problem->info + tile->seats.first, 0, (size_t)tile->seats.count * sizeof *problem->info);
    if (!problem->factors) return;
    const struct view factors = whole_view(tile, problem->factors, problem->tables.slots);
    write_values(&factors, tile->slots, nullptr);
}

HOT void substitute(const struct tile *tile) {
    const struct lu_tables tables = tile->problem->tables;
    cell *const slots = tile->slots, *const unknowns = tile->by_pivot;
    cell sum;
    for (u32 pivot = 0; pivot < tables.rows; pivot++) {
        const struct links lower = links_of(tables.lower_rows, pivot);
        copy_cell(sum, unknowns[pivot]);
        for (const struct lu_link *at = lower.first; at < lower.end; at++)
            subtract_product(sum, slots[at->slot], unknowns[at->other]);
        copy_cell(unknowns[pivot], sum);
    }
    for (u32 pivot = tables.rows; pivot--;) {
        const struct links upper = links_of(tables.upper_rows, pivot);
        copy_cell(sum, unknowns[pivot]);
        for (const struct lu_link *at = upper.end; at > upper.first; at--)
            subtract_product(sum, slots[at[-1].slot], unknowns[at[-1].other]);
        multiply(unknowns[pivot], sum, slots[tables.pivot_slots[pivot]]);
    }
}

HOT void run_tile(const struct tile *tile) {
    const struct lu_problem *const problem = tile->problem;
    const u32 rows = problem->tables.rows, slots = problem->tables.slots;
    if (problem->factoring) {
        factor_tile(tile);
    } else {
        const struct view factors = whole_view(tile, problem->factors, slots);
        read_values(&factors, 1, tile->slots, nullptr);
    }
    for (i64 side = 0; problem->solving && side < problem->sides; side++) {
        const struct view b = view_of(problem->b, tile->seats, problem->sides * rows, side * rows, rows);
        const struct view x = view_of(problem->x, tile->seats, problem->sides * rows, side * rows, rows);
        read_values(&b, 1, tile->by_pivot, problem->tables.pivot_of_row);
        substitute(tile);
        write_values(&x, tile->by_pivot, problem->tables.pivot_of_row);
    }
}

lu_variant VARIANT_NAME;

void VARIANT_NAME(const struct lu_problem *problem, void *workspace, i64 first, i64 end) {
    const u32 rows = problem->tables.rows;
    cell *const slots = workspace, *const by_pivot = slots + problem->tables.slots;
    for (; first < end; first += SYSTEMS) {
        const struct seats seats = {problem->width, first, first % problem->width, (int)min_i64(end - first, SYSTEMS)};
        run_tile(&(struct tile){problem, seats, slots, by_pivot, by_pivot + rows, (reals **)(by_pivot + 2 * rows)});
    }
}
