/* Adds up the grains of a batch: a block takes a region, and a warp a tile of TILE copies at a time. */
#include "copy/kernels/grains.h"

/* This lane's part. A whole tile of addresses needs only its sizes, and gets all its loads under way at once. */
FN u64 grains_of_tile(const struct batch *batch, i64 tile) {
    const i64 first = tile * TILE + lane_index();
    u64 grains = 0;
    if (batch->sources.buffer || batch->destinations.buffer || (tile + 1) * TILE > batch->count) {
        UNROLL_BY(4)
        for (u32 at = 0; at < TILE; at += WARP) {
            const u64 own = grains_of(copy_at(batch, min_i64(first + at, batch->count - 1)).bytes);
            grains += first + at < batch->count ? own : 0;
        }
    } else {
        UNROLL
        for (u32 at = 0; at < TILE; at += WARP) grains += grains_of(size_at(batch, first + at) * batch->item_bytes);
    }
    return grains;
}

KERNEL(copy_measure, struct copy_params) {
    let_next_launch_start();
    u64 *const slots = (u64 *)shared_memory(0);
    const u32 first = block_index() * params.region_tiles, end = min_u32(first + params.region_tiles, params.tiles);
    u64 before = 0;
    for (u32 round = first, turn = 0; round < end; round += WARPS, turn ^= WARPS) {
        const u32 tile = round + thread_index() / WARP;
        u64 total = 0;
        const u64 sum =
            block_inclusive_grains(slots + turn, tile < end ? grains_of_tile(&params.batch, tile) : 0, &total);
        if (tile < end && lane_index() == WARP - 1) tile_ends(&params)[tile] = before + sum;
        before += total;
    }
    if (thread_index() == 0) params.measures->region_grains[block_index()] = before;
    if (thread_index() == 0 && block_index() == 0) params.measures->taken = 0;
}
