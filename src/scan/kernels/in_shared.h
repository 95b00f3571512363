/* A warp's scan of structs that stay in shared memory. */
#ifndef CPRIM_SCAN_KERNELS_IN_SHARED_H
#define CPRIM_SCAN_KERNELS_IN_SHARED_H

#include "scan/kernels/params.h"
#include "simt/picks.h"

struct stage {
    in_t items[WARP_ITEMS];
    pick_t picks[WARP_ITEMS];
};

FN in_t *items_in(struct stage *stage) { return stage->items; }

/* Completes only the last item of each lane, and returns that of the warp. */
FN value_t scan_warp(struct block_shared *shared, struct stage *stage, const struct scan_params *params, i64 first,
                     u32 count) {
    if (params->has_initial && first == 0) {
        copy_struct(&shared->given, &params->first);
        if (lane_index() == 0) prepend(&shared->given, stage->items);
    }
    sweep_lanes(stage->items, items_from((i32)count));
    return &stage->items[WARP_ITEMS - 1];
}

/* The prefix goes to the last item of each lane, and from there to the other items of the next. */
FN void finish_warp(struct block_shared *shared, struct stage *stage, const struct scan_params *params, i64 first,
                    u32 count, struct tally prefix) {
    const u32 start = lane_index() * ITEMS, last = start + ITEMS - 1;
    warp_sync();
    if (prefix.filled && last < count) prepend(prefix.value, &stage->items[last]);
    warp_sync();
    NO_UNROLL
    for (u32 at = start; at < min_u32(last, count) && (start || prefix.filled); at++)
        prepend(start ? &stage->items[start - 1] : prefix.value, &stage->items[at]);

    const in_t *const before = first ? prefix.value : &shared->given;
    NO_UNROLL
    for (u32 at = lane_index(); at < count; at += WARP)
        stage->picks[at] = pick_of(shared, EXCLUSIVE && at == 0 ? before : &stage->items[at - EXCLUSIVE]);
    write_structs(result_at(params->out, first), shared, stage->picks, count);
}

#endif
