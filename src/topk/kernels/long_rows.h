/* Rows far longer than the rest of a ragged batch. The launch for whole rows leaves them: long ones to the larger crews
 * of a launch that starts just before it, and giants to be cut into parts. All tell them from the bounds alone, so
 * nothing passes between launches. */
#ifndef CPRIM_TOPK_KERNELS_LONG_ROWS_H
#define CPRIM_TOPK_KERNELS_LONG_ROWS_H

#include "topk/kernels/slice.h"

#define NO_ROW (~0u)

/* Rows longer than this are long. The mean is that of 32 rows scattered over the batch, without the longest. */
FN i64 long_limit(const struct filter_params *params) {
    const u32 golden_ratio = 0x9e3779b9;
    const i64 row = (i64)((u64)params->problem.rows * (u32)(lane_index() * golden_ratio) >> 32);
    const u32 share = (u32)min_i64(window_of(&params->problem, row).length, FILTER_MAX_ITEMS) / WARP;
    return max_i64(params->long_length, (i64)(warp_sum(share) - warp_max(share)) * params->long_factor);
}

/* The giant whose first multiple of the giant length is the n-th, or -1. */
FN i64 giant_at(const struct filter_params *params, i64 n) {
    const i64 row = row_at(&params->problem, n * params->giant_length);
    const struct window window = window_of(&params->problem, row);
    return window.length > params->giant_length && divide_up(window.start, params->giant_length) == n ? row : -1;
}

FN bool is_giant(const struct filter_params *params, i64 row, i64 length) {
    return params->giant_length && length > params->giant_length &&
           giant_at(params, divide_up(window_of(&params->problem, row).start, params->giant_length)) == row;
}

/* The row that a slice is of, or -1 if there is nothing to do. */
FN i64 row_of_slice(const struct filter_params *params, u32 number) {
    const i64 turn = turn_of(params, number);
    return !TOPK_PLAIN && STAGE != WHOLE_ROWS && params->giant_length ? giant_at(params, turn) : turn;
}

FN bool is_left_to_others(const struct filter_params *params, i64 row, i64 length) {
    if (TOPK_PLAIN || STAGE != WHOLE_ROWS) return false;
    return (params->long_length && length > params->long_length && length > long_limit(params)) ||
           is_giant(params, row, length);
}

/* Rows are dealt out to the crews in turn, and a crew's to its threads. */
struct row_search {
    const struct filter_params *params;
    i64 limit, row; /* the thread's next row */
};

FN struct row_search start_search(const struct filter_params *params, u32 crew) {
    const struct row_search search = {params, long_limit(params),
                                      crew < params->slices ? crew + (i64)team_thread() * params->slices : NO_ROW};
    return search;
}

FN u32 next_long_row(struct team *team, struct row_search *search) {
    const struct topk_problem *const problem = &search->params->problem;
    const i64 step = (i64)TEAM * search->params->slices;
    for (; search->row < problem->rows; search->row += step) {
        const i64 length = window_of(problem, search->row).length;
        if (length > search->limit && !is_giant(search->params, search->row, length)) break;
    }
    const u32 own = search->row < problem->rows ? (u32)search->row : NO_ROW;
    const u32 first = place_in(team_range(team, range_of(warp_min(own), 0)).low);
    if (own == first) search->row += step;
    return first;
}

#endif
