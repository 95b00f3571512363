/* Ragged rows with too large a share of the batch for one crew. The rows are laid end to end and divided into cells of
 * one length, and a giant is cut into a part for each cell that it fills. The launch for long rows selects from the
 * parts, and the row's own crew in the launch for whole rows merges them. Both find all this from the bounds alone. */
#ifndef CPRIM_TOPK_KERNELS_GIANTS_H
#define CPRIM_TOPK_KERNELS_GIANTS_H

#include "topk/kernels/slice.h"

#define NO_CELL (~0u)

struct giant {
    i64 row;
    u32 first_cell, parts; /* 0 parts if there is none */
};

FN bool has_cell(struct giant giant, u32 cell) { return cell - giant.first_cell < giant.parts; }

FN i64 row_of_cell(const struct filter_params *params, u32 cell) {
    return row_at(&params->problem, (cell + 1LL) * params->giants.cell_length - 1);
}

/* Where offsets decrease, rows overlap, and only one of them may have a cell. */
FN struct giant giant_between_offsets(const struct filter_params *params, i64 row) {
    const struct window window = window_of(&params->problem, row);
    struct giant giant = {row, 0, 0};
    if (window.length < params->giants.giant_length) return giant;
    giant.first_cell = (u32)(window.start / params->giants.cell_length);
    giant.parts = (u32)(window.length / params->giants.cell_length);
    if (row_of_cell(params, giant.first_cell) != row || row_of_cell(params, giant.first_cell + giant.parts - 1) != row)
        giant.parts = 0;
    return giant;
}

/* Lengths are added up in grains, of which a row has fewer than 2^16. The giant's thread tells the others. */
FN struct giant giant_among_rows(struct team *team, const struct filter_params *params, u32 cell, i64 wanted_row) {
    static_assert(MAX_ROWS_WITH_GIANTS <= 1 << 16 && MAX_CELLS < 1 << 8, "sums and giants fit a word");
    const struct topk_problem *const problem = &params->problem;
    const u32 shift = bit_length((u32)(problem->item.size >> 16)), each = ((u32)problem->rows + TEAM - 1) / TEAM;
    const u32 first = team_thread() * each, end = min_u32(first + each, (u32)problem->rows);
    u32 grains = 0, total = 0, found = 0;
    NO_UNROLL
    for (u32 row = first; row < end; row++) grains += (u32)window_of(problem, row).length >> shift;
    u32 start = team_exclusive_sum(team, grains, &total);

    const u32 per_cell = max_u32(total / params->giants.cells, ((params->giants.cell_length - 1) >> shift) + 1);
    NO_UNROLL
    for (u32 row = first; row < end; row++, start += grains) {
        const u32 length = (u32)window_of(problem, row).length;
        grains = length >> shift;
        if (length < params->giants.giant_length) continue;
        const struct giant giant = {row, start / per_cell, grains / per_cell};
        if (giant.parts > 1 && giant.first_cell + giant.parts <= params->giants.cells &&
            (cell == NO_CELL ? row == wanted_row : has_cell(giant, cell)))
            found = row << 16 | giant.first_cell << 8 | giant.parts;
    }
    team_exclusive_sum(team, found, &found);
    const struct giant giant = {found >> 16, (u8)(found >> 8), (u8)found};
    return giant;
}

/* The giant that has this cell; or with NO_CELL, this row as a giant. */
FN struct giant find_giant(struct team *team, const struct filter_params *params, u32 cell, i64 row) {
    if (!GIANTS) {
        const struct giant none = {row, 0, 0};
        return none;
    }
    if (!params->problem.flat) return giant_among_rows(team, params, cell, row);
    struct giant giant = giant_between_offsets(params, cell == NO_CELL ? row : row_of_cell(params, cell));
    if (cell != NO_CELL && !has_cell(giant, cell)) giant.parts = 0;
    return giant;
}

/* Turns the slice of a row, if that is a giant, into its part in this cell or into the merge. */
FN void cut_giant(struct slice *slice, struct giant giant, u32 cell) {
    if (giant.parts)
        cut_slice(slice, giant.first_cell, (u32)divide_up(slice->row.length, giant.parts), cell - giant.first_cell);
}

#endif
