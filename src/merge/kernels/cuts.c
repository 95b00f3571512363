/* Finds where each tile of a pass starts in each run. */
#include "merge/kernels/runs.h"

#define LANES (WAYS > 2 ? WAYS : SEARCH_LANES) /* for one tile */

KERNEL(merge_cuts, struct merge_pass) {
    let_next_launch_start();
    await_previous_launch();
    if (params.broken && *params.broken) return;
    const u64 number = ((u64)block_index() * THREADS + thread_index()) / LANES;
    const u32 tile = (u32)min_i64((i64)number, params.tiles - 1), group = tile / params.group_tiles;
    const u32 lane = lane_index() % LANES;
    const i64 rank = (i64)(tile % params.group_tiles) * TILE_ITEMS;
    i64 *const cuts = params.cuts + (i64)tile * WAYS;
    if (WAYS > 2) {
        const struct run run = run_of(&params, group, lane);
        const i64 cut = cut_many(&run, rank, params.ways);
        if (number == tile) cuts[lane] = cut;
        return;
    }
    const struct run a = run_of(&params, group, 0), b = run_of(&params, group, 1);
    const i64 cut = cut_two(&a, &b, rank, LANES);
    if (number != tile || lane > 0) return;
    cuts[0] = cut;
    cuts[1] = rank - cut;
}
