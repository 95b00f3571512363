/* Inclusive and exclusive scan. A warp scans its items by themselves in shared memory, and puts the prefix in front of
 * each on their way out. */
#define HAS_HEADS 0
#include "simt/prefix.h"
#if IN_SHARED
#include "scan/kernels/in_shared.h"
#else
#include "scan/kernels/in_registers.h"
#endif

static_assert(STAGES_START + WARPS * sizeof(struct stage) <= SHARED_BYTES, "the host reserves enough shared memory");

KERNEL(scan_tiles, struct scan_params) {
    const u32 warp = warp_in_block();
    struct block_shared *const shared = (struct block_shared *)shared_memory(0);
    struct stage *const stage = (struct stage *)shared_memory(STAGES_START + warp * sizeof(struct stage));
    if (block_index() < params.tiles.tiles_ahead) prefetch_tile(params.in, IN_BYTES, params.count, block_index(), warp);
    const u32 tile = claim_tile(&params.tiles, shared);

    const i64 first = first_of_warp(tile, warp);
    const u32 count = (u32)clamp_i64(params.count - first, 0, WARP_ITEMS);
    const struct skew skew = start_staging_items(items_in(stage), item_at(params.in, first), count, WARP_ITEMS);
    prefetch_tile(params.in, IN_BYTES, params.count, tile + params.tiles.tiles_ahead, warp);
    finish_staging();
    settle_items(items_in(stage), skew);

    const struct tally own = {0, count == WARP_ITEMS, scan_warp(shared, stage, &params, first, count)};
    const struct tally prefix = prefix_of_warp(&params.tiles, shared, tile, warp, own, false);
    finish_warp(shared, stage, &params, first, count, prefix);
}
