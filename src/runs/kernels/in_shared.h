/* A warp's runs of structs that stay in shared memory. Each aggregate grows in the place of its run's last item. */
#ifndef CPRIM_RUNS_KERNELS_IN_SHARED_H
#define CPRIM_RUNS_KERNELS_IN_SHARED_H

#include "runs/kernels/heads.h"
#include "simt/picks.h"

struct stage {
    run_key_t keys[WARP_ITEMS];
    in_t items[WARP_ITEMS];
    pick_t picks[WARP_ITEMS];
};

FN in_t *items_in(struct stage *stage) { return stage->items; }

FN struct tally pack_warp(struct block_shared *shared, struct stage *stage, struct share share, run_key_t previous,
                          struct packed *packed) {
    run_key_t keys[ITEMS];
    u32 total = 0;
    const u32 heads = find_heads(keys, stage->keys, share, 0, &previous);
    u32 slot = first_slot(heads, &total);
    warp_sync(); /* all lanes have read what is now overwritten */
    UNROLL
    for (u32 at = 0; at < ITEMS; at++) {
        if (!(heads >> at & 1)) continue;
        stage->keys[slot] = keys[at];
        stage->picks[slot++] = pick_of(shared, &stage->items[lane_index() * ITEMS + at]) - PITCH;
    }
    reduce_between_heads(stage->items, heads);
    packed->heads = total - (u32)(WARP_ITEMS - share.end);
    packed->starts_with_head = heads & 1;
    const struct tally tally = {share.end < 0 ? 0 : total, share.end == WARP_ITEMS, &stage->items[WARP_ITEMS - 1]};
    return tally;
}

FN void prefix_first(struct block_shared *shared, struct stage *stage, struct tally prefix, bool starts_with_head) {
    prefix_first_pick(shared, stage->picks, prefix, starts_with_head);
}

FN void write_aggregates(struct block_shared *shared, const struct stage *stage, const struct runs_params *params,
                         i64 first, u32 count) {
    const i32 begin = first < 0, end = sweep_of(params, first, count).end;
    write_structs(result_at(params->results, first + begin), shared, stage->picks + begin,
                  (u32)GREATER(end - begin, 0));
}

#endif
