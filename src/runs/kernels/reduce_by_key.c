/* Reduce-by-key. Each head yields its key, and the aggregate of the run before it. A warp packs both in place in shared
 * memory, so that only its first aggregate, and where they all go, must wait for the prefix. */
#define HAS_HEADS 1
#include "runs/kernels/heads.h"
#include "simt/items.h"
#include "simt/prefix.h"

struct stage {
    run_key_t keys[WARP_ITEMS];
    value_t aggregates[WARP_ITEMS];
};
static_assert(STAGES_START + WARPS * sizeof(struct stage) <= SHARED_BYTES, "the host reserves enough shared memory");

struct progress {
    u32 heads;
    bool starts_with_head; /* in lane 0: the first aggregate has no item in this warp */
    run_key_t previous;
    struct carry carry;
};

FN void pack_round(struct stage *stage, struct share share, u32 round, struct progress *progress) {
    run_key_t keys[ITEMS];
    in_t items[ITEMS];
    const u32 heads = find_heads(keys, stage->keys, share, round, &progress->previous);
    read_element(items, items_among(stage->aggregates), round * WARP + lane_index(), sizeof items);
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

FN void write_aggregates(const struct runs_params *params, const value_t *packed, i64 first, u32 count) {
    const struct sweep sweep = sweep_of(params, first, count);
#if IS_LARGE
    const i32 begin = first < 0;
    write_structs(result_at(params->results, first + begin), packed + begin, (u32)GREATER(sweep.end - begin, 0));
#else
    out_t *const aggregates = (out_t *)pinned((out_t *)params->results + first);
    if (sizeof(value_t) == 1 && wrote_bytes(aggregates, packed, first < 0, sweep.end)) return;
    if (sweep.leads) aggregates[sweep.lead] = out_of(packed[sweep.lead]);
    UNROLL_BY(4)
    for (i32 at = sweep.lead + WARP; at < sweep.end; at += WARP) aggregates[at] = out_of(packed[at]);
#endif
}

FN void prefetch_input(const struct runs_params *params, u32 tile, u32 warp) {
    prefetch_tile(params->keys, KEY_BYTES, params->count, tile, warp);
    prefetch_tile(params->values, IN_BYTES, params->count, tile, warp);
}

KERNEL(reduce_by_key, struct runs_params) {
    const u32 warp = warp_in_block();
    struct block_shared *const shared = (struct block_shared *)shared_memory(0);
    struct stage *const stage = (struct stage *)shared_memory(STAGES_START + warp * sizeof(struct stage));
    if (block_index() < params.tiles.tiles_ahead) prefetch_input(&params, block_index(), warp);
    const u32 tile = claim_tile(&params.tiles, shared);

    const struct share share = share_of(&params, tile, warp);
    struct progress progress = {0, false, key_before(&params, share, 1), {false, no_value()}};
    const struct skew key_skew = start_staging_keys(stage->keys, &params, share);
    const struct skew skew = start_staging_items(items_among(stage->aggregates), item_at(params.values, share.first),
                                                 share.count, WARP_ITEMS);
    prefetch_input(&params, tile + params.tiles.tiles_ahead, warp);
    finish_staging();
    remove_skew(stage->keys, key_skew);
    settle_items(items_among(stage->aggregates), skew, WARP_ITEMS);

    i32 done = 0;
    NO_UNROLL
    for (; done < WARP_ITEMS && done <= share.end; done += ROUND_ITEMS)
        pack_round(stage, share, (u32)done / ROUND_ITEMS, &progress);

    const struct tally own = {progress.heads, share.end == WARP_ITEMS, progress.carry.value};
    const struct tally prefix = prefix_of_warp(&params.tiles, shared, tile, warp, own, false);
    if (!progress.heads) return;
    if (lane_index() == 0 && prefix.filled)
        stage->aggregates[0] = progress.starts_with_head ? prefix.value : combine(prefix.value, stage->aggregates[0]);
    warp_sync();

    const u32 heads = progress.heads - (u32)(done - share.end);
    write_keys(&params, stage->keys, (i64)prefix.heads, heads);
    write_aggregates(&params, stage->aggregates, (i64)prefix.heads - 1, heads + holds_the_end(share));
    if (lane_index() == 0 && holds_the_end(share)) *params.run_count = (i64)prefix.heads + heads;
}
