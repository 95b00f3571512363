/* Rows far longer than the rest of a ragged batch. The launch for whole rows leaves them to the larger crews of a
 * launch that starts just before it. Both tell them from the bounds alone. */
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

FN bool is_long(const struct filter_params *params, i64 length) {
    return !TOPK_PLAIN && STAGE == WHOLE_ROWS && params->long_length && length > params->long_length &&
           length > long_limit(params);
}

/* Rows are dealt out to the crews in turn, and a crew's to its threads. */
struct row_search {
    const struct filter_params *params;
    i64 limit, row; /* the thread's next row */
};

FN struct row_search start_search(const struct filter_params *params, u32 crew) {
    const struct row_search search = {params, long_limit(params),
                                      params->long_length ? crew + (i64)team_thread() * params->slices
                                                          : params->problem.rows};
    return search;
}

FN u32 next_long_row(struct team *team, struct row_search *search) {
    const struct topk_problem *const problem = &search->params->problem;
    const i64 step = (i64)TEAM * search->params->slices;
    while (search->row < problem->rows && window_of(problem, search->row).length <= search->limit) search->row += step;
    const u32 own = search->row < problem->rows ? (u32)search->row : NO_ROW;
    const u32 first = place_in(team_range(team, range_of(warp_min(own), 0)).low);
    if (own == first) search->row += step;
    return first;
}

#endif
