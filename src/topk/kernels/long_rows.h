/* Rows far longer than the rest of a ragged batch. The usual launch leaves them, and the larger crews of another look
 * for them. Both tell them from the bounds alone, so nothing passes between the two. */
#ifndef CPRIM_TOPK_KERNELS_LONG_ROWS_H
#define CPRIM_TOPK_KERNELS_LONG_ROWS_H

#include "topk/kernels/source.h"

#define NO_ROW (~0u)

/* Rows longer than this are long. The mean is that of 32 rows spread over the batch. */
FN i64 long_limit(const struct filter_params *params) {
    const i64 sampled = window_of(&params->problem, params->problem.rows * lane_index() / WARP).length;
    return max_i64(params->long_length, (i64)warp_sum((u32)sampled / WARP) * params->long_factor);
}

FN bool is_left_to_others(const struct filter_params *params, i64 length) {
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
                                      crew < params->slices ? crew + (i64)team_thread() * params->slices : NO_ROW};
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
