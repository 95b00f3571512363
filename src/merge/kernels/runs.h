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

FN struct key lane_read_key(struct key key, u32 mask) {
    u32 words[(sizeof key + 3) / 4] = {};
    COPY_BYTES(words, &key, sizeof key);
    UNROLL
    for (u32 at = 0; at < sizeof words / 4; at++) words[at] = lane_read_xor(words[at], mask);
    COPY_BYTES(&key, words, sizeof key);
    return key;
}

/* The same for `ways` runs, one for each of WAYS neighbouring lanes. While ways x step items are still wanted, the run
 * whose next `step` items end first has only wanted ones among them. */
FN i64 cut_many(const struct run *run, i64 rank, u32 ways) {
    const u32 way = lane_index() % WAYS, none = WAYS;
    i64 cut = 0, held = -1;
    struct key own = {{0}};
    NO_UNROLL
    while (warp_ballot(rank > 0)) {
        const i64 step = (i64)1 << max_i64(0, (i64)leading_zeros_64(ways) - leading_zeros_64((u64)rank));
        u32 best = rank > 0 && cut + step <= run->length ? way : none;
        if (best != none && held != cut + step - 1) own = key_in_run(run, held = cut + step - 1);
        struct key key = own;
        UNROLL
        for (u32 mask = 1; mask < WAYS; mask *= 2) { /* right in the first lane, whose rivals are always later runs */
            const struct key rival_key = lane_read_key(key, mask);
            const u32 rival = lane_read_xor(best, mask);
            if (rival == none || (best != none && !precedes(rival_key, key))) continue;
            best = rival;
            key = rival_key;
        }
        if (lane_read(best, lane_index() - way) == way) cut += step;
        rank = max_i64(0, rank - step);
    }
    return cut;
}

#endif
