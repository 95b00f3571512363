/* The runs of a pass, and cutting them so that the pieces before the cuts hold the first items of their merge. */
#ifndef CPRIM_MERGE_KERNELS_RUNS_H
#define CPRIM_MERGE_KERNELS_RUNS_H

#include "merge/kernels/order.h"

struct run {
    struct pairs array;
    i64 first, length;
};

FN struct run run_of(const struct merge_pass *pass, u32 group, u32 way) {
    const i64 first = ((i64)group * pass->ways + way) * pass->run;
    struct run run = {pass->source, first, way < pass->ways ? clamp_i64(pass->count - first, 0, pass->run) : 0};
    if (pass->second.keys && way == 1) {
        const struct run second = {pass->second, 0, pass->count - pass->run};
        run = second;
    }
    return run;
}

FN struct key key_in_run(const struct run *run, i64 at) {
    return ((const struct key *)run->array.keys)[run->first + at];
}

/* The merge path: how many of the first `rank` items come from `a`. Each `lanes` neighbours search together. */
FN i64 cut_two(const struct run *a, const struct run *b, i64 rank, u32 lanes) {
    const u32 lane = lane_index() % lanes;
    i64 low = max_i64(0, rank - b->length), high = min_i64(rank, a->length);
    NO_UNROLL
    while (warp_ballot(low < high)) {
        const i64 step = (i64)((u64)(high - low) / (lanes + 1)) + 1, probe = low + (lane + 1) * step - 1;
        const bool taken = probe < high && !precedes(key_in_run(b, rank - 1 - probe), key_in_run(a, probe));
        const u32 votes = warp_ballot(taken) >> (lane_index() - lane) << (WARP - lanes);
        low += bit_count(votes) * step;
        high = min_i64(high, low + step - 1);
    }
    return low;
}

#endif
