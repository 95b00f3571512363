/* One pass: each block loads the pieces of its tile, and merges them two by two. */
#include "merge/kernels/runs.h"
#include "merge/kernels/tile.h"
#if SEARCH_LANES
#include "merge/kernels/cut_many.h"
#endif

#define PIECE_THREADS (WAYS == 2 ? THREADS : max_u32(THREADS / WAYS, WARP)) /* so many load one piece */
static_assert(THREADS >= 2 * WARP && WAYS <= WARP, "a warp looks after each end of the tile");

/* Where a tile starts in one of the group's runs. Past the group, that is the run's end. */
FN i64 listed_cut(const struct merge_pass *pass, u32 group, u32 tile, u32 way) {
    const bool past_group = tile == pass->tiles || tile / pass->group_tiles > group;
    return past_group ? run_of(pass, group, way).length : pass->cuts[(i64)tile * WAYS + way];
}

#if SEARCH_LANES
/* Searches take turns between where the tile starts and where it ends. They work where the tile's keys will be. */
FN void find_cuts(struct merge_shared *shared, const struct merge_pass *pass, u32 group, i64 rank, u32 count) {
    const u32 search = thread_index() / CUT_THREADS;
    const i64 cut = cut_many((struct cut_shared *)shared->keys + search, pass, group, rank + search % 2 * count);
    if (search < 2 && thread_index() % PROBES == 0) shared->cuts[search][cut_way()] = cut;
}
#else
/* The first warp finds where the tile starts, and the second where it ends. */
FN void find_cuts(struct merge_shared *shared, const struct merge_pass *pass, u32 group, i64 rank, u32 count) {
    const u32 side = uniform(thread_index() / WARP), way = lane_index();
    if (side > 1) return;
    if (WAYS == 2 && !pass->cuts) {
        const struct run a = run_of(pass, group, 0), b = run_of(pass, group, 1);
        const i64 cut = cut_two(&a, &b, rank + side * count, WARP);
        if (way < 2) shared->cuts[side][way] = way ? rank + side * count - cut : cut;
        return;
    }
    if (way < WAYS) shared->cuts[side][way] = listed_cut(pass, group, block_index() + side, way);
}
#endif

FN void prefetch_ahead(const struct merge_pass *pass) {
    const u32 tile = block_index() + pass->lead, way = THREADS - 1 - thread_index();
    if (!pass->lead || way >= WAYS || tile >= pass->tiles) return;
    const u32 group = tile / pass->group_tiles;
    const struct run run = run_of(pass, group, way);
    const i64 cut = listed_cut(pass, group, tile, way);
    const u32 count = (u32)clamp_i64(listed_cut(pass, group, tile + 1, way) - cut, 0, TILE);
    prefetch_items(run.array.keys, run.first + cut, count, sizeof(struct key));
    if (VALUE_WORDS) prefetch_items(run.array.values, run.first + cut, count, VALUE_WORDS * WORD_BYTES);
}

/* The first warp works out where the pieces come from and go to, and says whether the cuts are in order. If not, it
 * takes some `count` items all the same. */
FN bool list_pieces(struct merge_shared *shared, const struct merge_pass *pass, u32 group, u32 count) {
    const u32 way = lane_index() % WAYS;
    const struct run run = run_of(pass, group, way);
    const i64 first = run.first + shared->cuts[0][way], length = shared->cuts[1][way] - shared->cuts[0][way];
    const u32 end = leading_lanes_inclusive_sum((u32)clamp_i64(length, 0, count), WAYS);
    if (lane_index() >= WAYS) return true;
    shared->pieces[way].keys = (struct key *)run.array.keys + first;
    shared->pieces[way].values = (word_t *)run.array.values + first * VALUE_WORDS;
    shared->bounds[way + 1] = min_u32(end, count);
    if (way == 0) shared->bounds[0] = 0;
    return length >= 0;
}

/* This thread's share of the merges whose parts are `width` pieces each. */
FN struct share share_of(const u32 *bounds, u32 width) {
    u32 way = 0, thread = thread_index();
    NO_UNROLL
    for (; way + 2 * width < WAYS; way += 2 * width) {
        const u32 threads = (bounds[way + 2 * width] - bounds[way] + ITEMS - 1) / ITEMS;
        if (thread < threads) break;
        thread -= threads;
    }
    const struct share share = {bounds[way], bounds[way + width], bounds[way + 2 * width],
                                bounds[way] + thread * ITEMS};
    return share;
}

/* The last launch of a sort. It is given the buffer that is not the output, and the number of the last pass. */
FN void recover(struct merge_shared *shared, const struct merge_pass *pass, u32 broken) {
    if (!broken || (pass->number - broken) % 2) return;
    NO_UNROLL
    for (i64 first = (i64)block_index() * TILE; first < pass->count; first += (i64)block_count() * TILE) {
        const u32 count = (u32)min_i64(TILE, pass->count - first);
        load_piece(shared, 0, pass->source, first, count, THREADS);
        finish_copies();
        block_sync();
        store_tile(shared, pass->destination, first, count, false);
        block_sync();
    }
}

KERNEL(merge_tiles, struct merge_pass) {
    struct merge_shared *const shared = (struct merge_shared *)shared_memory(0);
    const u32 group = block_index() / params.group_tiles;
    const i64 rank = (i64)(block_index() % params.group_tiles) * TILE_ITEMS;
    const i64 group_items = params.second.keys ? params.count : params.run * params.ways,
              first = group * group_items + rank;
    const u32 count = (u32)min_i64(TILE_ITEMS, min_i64(group_items - rank, params.count - first));
    let_next_launch_start();
    await_previous_launch();
    const u32 broken = params.broken ? load_relaxed(params.broken) : 0;
    if (!params.ways) {
        recover(shared, &params, broken);
        return;
    }
    find_cuts(shared, &params, group, rank, count);
    block_sync();
    if (broken && broken < params.number) return; /* the pass that breaks still fills its output with real keys */
    bool sound = uniform(thread_index() / WARP) > 0 || list_pieces(shared, &params, group, count);
    block_sync();
    UNROLL_BY(2)
    for (u32 way = thread_index() % THREADS / PIECE_THREADS; way < WAYS; way += THREADS / PIECE_THREADS)
        load_piece(shared, shared->bounds[way], shared->pieces[way], 0, shared->bounds[way + 1] - shared->bounds[way],
                   PIECE_THREADS);
    pad_tile(shared, count, (const struct key *)(params.second.keys ? params.second.keys : params.source.keys));
    prefetch_ahead(&params);
    finish_copies();
    block_sync();

    NO_UNROLL
    for (u32 width = 1; width < WAYS && width < params.ways; width *= 2)
        sound &= merge_round(shared, share_of(shared->bounds, width), width > 1);
    if (!sound && params.broken) store_relaxed(params.broken, params.number);
    store_tile(shared, params.destination, first, count, true);
}
