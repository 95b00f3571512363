/* Finds where each tile of a pass starts in each run. */
#if WAYS > 2
#include "merge/kernels/cut_many.h"
#else
#include "merge/kernels/runs.h"
#define CUT_THREADS SEARCH_LANES
#endif

KERNEL(merge_cuts, struct merge_pass) {
    let_next_launch_start();
    await_previous_launch();
    if (params.broken && *params.broken) return;
    const u64 number = ((u64)block_index() * THREADS + thread_index()) / CUT_THREADS;
    const u32 tile = (u32)min_i64((i64)number, params.tiles - 1), group = tile / params.group_tiles;
    const i64 rank = (i64)(tile % params.group_tiles) * TILE_ITEMS;
    const bool writes = number == tile && thread_index() % SEARCH_LANES == 0;
    i64 *const cuts = params.cuts + (i64)tile * WAYS;
#if WAYS > 2
    const i64 cut =
        cut_many((struct cut_shared *)shared_memory(0) + thread_index() / CUT_THREADS, &params, group, rank);
    if (writes) cuts[cut_way()] = cut;
#else
    const struct run a = run_of(&params, group, 0), b = run_of(&params, group, 1);
    const i64 cut = cut_two(&a, &b, rank, SEARCH_LANES);
    if (!writes) return;
    cuts[0] = cut;
    cuts[1] = rank - cut;
#endif
}
