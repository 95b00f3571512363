/* Finds where each tile of a pass starts in each run. */
#include "merge/kernels/cut_many.h"

#define CUT_LANES (WAYS > 2 ? WARP : SEARCH_WIDTH)

KERNEL(merge_cuts, struct merge_pass) {
    let_next_launch_start();
    await_previous_launch();
    if (params.broken && *params.broken) return;
    const u64 number = ((u64)block_index() * THREADS + thread_index()) / CUT_LANES;
    const u32 tile = (u32)min_i64((i64)number, params.tiles - 1), group = tile / params.group_tiles;
    const i64 rank = (i64)(tile % params.group_tiles) * TILE_ITEMS;
    find_cut(params.cuts + (i64)tile * WAYS, number == tile, &params, group, rank, CUT_LANES);
}
