/* A warp's runs of items that its lanes hold in registers, a round at a time. They pack the aggregates in place. */
#ifndef CPRIM_RUNS_KERNELS_IN_REGISTERS_H
#define CPRIM_RUNS_KERNELS_IN_REGISTERS_H

#include "runs/kernels/heads.h"
#include "simt/write_structs.h"

struct stage {
    run_key_t keys[WARP_ITEMS];
    value_t aggregates[WARP_ITEMS];
};

FN in_t *items_in(struct stage *stage) { return items_among(stage->aggregates); }

struct progress {
    u32 heads;
    bool starts_with_head;
    run_key_t previous;
    struct carry carry;
};

FN void pack_round(struct stage *stage, struct share share, u32 round, struct progress *progress) {
    run_key_t keys[ITEMS];
    in_t items[ITEMS];
    const u32 heads = find_heads(keys, stage->keys, share, round, &progress->previous);
    read_element(items, items_in(stage), round * WARP + lane_index(), sizeof items);
    const u32 first = first_slot(heads, &progress->heads);
    if (round == 0) progress->starts_with_head = heads & 1;
    warp_sync(); /* all lanes have read what is now overwritten */

    if (heads & 1) stage->keys[first] = keys[0];
    u32 slot = first + (heads & 1);
    value_t running = number_of(items[0]);
    UNROLL
    for (u32 at = 1; at < ITEMS; at++) {
        if (heads & 1u << at) {
            stage->keys[slot] = keys[at];
            stage->aggregates[slot++] = running;
            running = number_of(items[at]);
        } else {
            running = combine(running, number_of(items[at]));
        }
    }
    const struct carry before = carry_into_lane(&progress->carry, running, heads != 0);
    if (heads && before.filled)
        stage->aggregates[first] = heads & 1 ? before.value : combine(before.value, stage->aggregates[first]);
}

/* Returns the warp's tally, for lane 0. */
FN struct tally pack_warp(struct block_shared *, struct stage *stage, struct share share, run_key_t previous,
                          struct packed *packed) {
    struct progress progress = {0, false, previous, {false, no_value()}};
    i32 done = 0;
    NO_UNROLL
    for (; done < WARP_ITEMS && done <= share.end; done += ROUND_ITEMS)
        pack_round(stage, share, (u32)done / ROUND_ITEMS, &progress);
    packed->heads = progress.heads - (u32)(done - share.end);
    packed->starts_with_head = progress.starts_with_head;
    const struct tally tally = {progress.heads, share.end == WARP_ITEMS, progress.carry.value};
    return tally;
}

FN void prefix_first(struct block_shared *, struct stage *stage, struct tally prefix, bool starts_with_head) {
    if (prefix.filled)
        stage->aggregates[0] = starts_with_head ? prefix.value : combine(prefix.value, stage->aggregates[0]);
}

FN void write_aggregates(struct block_shared *, const struct stage *stage, const struct runs_params *params, i64 first,
                         u32 count) {
    const struct sweep sweep = sweep_of(params, first, count);
    const value_t *const packed = stage->aggregates;
#if IS_LARGE
    const i32 begin = first < 0;
    write_structs(result_at(params->results, first + begin), packed + begin, nullptr,
                  (u32)GREATER(sweep.end - begin, 0));
#else
    out_t *const aggregates = (out_t *)pinned((out_t *)params->results + first);
    if (sizeof(value_t) == 1 && wrote_bytes(aggregates, packed, first < 0, sweep.end)) return;
    if (sweep.leads) aggregates[sweep.lead] = out_of(packed[sweep.lead]);
    UNROLL_BY(4)
    for (i32 at = sweep.lead + WARP; at < sweep.end; at += WARP) aggregates[at] = out_of(packed[at]);
#endif
}

#endif
