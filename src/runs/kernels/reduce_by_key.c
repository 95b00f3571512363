/* Reduce-by-key. Each head yields its key, and the aggregate of the run before it. A warp packs both in place in shared
 * memory, so that only its first aggregate, and where they all go, must wait for the prefix. */
#define HAS_HEADS 1
#include "simt/prefix.h"
#if IN_SHARED
#include "runs/kernels/in_shared.h"
#else
#include "runs/kernels/in_registers.h"
#endif

static_assert(STAGES_START + WARPS * sizeof(struct stage) <= SHARED_BYTES, "the host reserves enough shared memory");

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
    const run_key_t previous = key_before(&params, share, 1);
    const struct skew key_skew = start_staging_keys(stage->keys, &params, share);
    const struct skew skew =
        start_staging_items(items_in(stage), item_at(params.values, share.first), share.count, WARP_ITEMS);
    prefetch_input(&params, tile + params.tiles.tiles_ahead, warp);
    finish_staging();
    remove_skew(stage->keys, key_skew);
    settle_items(items_in(stage), skew);

    struct packed packed;
    const struct tally own = pack_warp(shared, stage, share, previous, &packed);
    const struct tally prefix = prefix_of_warp(&params.tiles, shared, tile, warp, own, false);
    if (!own.heads) return;
    if (lane_index() == 0) prefix_first(shared, stage, prefix, packed.starts_with_head);
    warp_sync();

    write_keys(&params, stage->keys, (i64)prefix.heads, packed.heads);
    write_aggregates(shared, stage, &params, (i64)prefix.heads - 1, packed.heads + holds_the_end(share));
    if (lane_index() == 0 && holds_the_end(share)) *params.run_count = (i64)prefix.heads + packed.heads;
}
