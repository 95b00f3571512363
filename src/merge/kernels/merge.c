/* One pass: each block loads the pieces of its tile, and merges them two by two. */
#include "merge/kernels/cut_many.h"
#include "merge/kernels/tile.h"
#include "simt/prefetch.h"

#define PIECE_THREADS (WAYS == 2 ? THREADS : max_u32(THREADS / WAYS, WARP)) /* so many load one piece */
static_assert(THREADS >= 2 * WARP && WAYS <= WARP, "a warp looks after each end of the tile");

/* Where a tile starts in one of the group's runs. Past the group, that is the run's end. */
FN i64 listed_cut(const struct merge_pass *pass, u32 group, u32 tile, u32 way) {
    const bool past_group = tile == pass->tiles || tile / pass->group_tiles > group;
    return past_group ? run_of(pass, group, way).length : pass->cuts[(i64)tile * WAYS + way];
}

/* The first warp finds where the tile starts, and the second where it ends. */
FN void find_cuts(struct merge_shared *shared, const struct merge_pass *pass, u32 group, i64 rank, u32 count) {
    const u32 side = uniform(thread_index() / WARP), way = lane_index();
    if (side > 1) return;
    if (!LISTED) find_cut(shared->cuts[side], true, pass, group, rank + side * count, WARP);
    if (LISTED && way < WAYS) shared->cuts[side][way] = listed_cut(pass, group, block_index() + side, way);
}

FN void prefetch_ahead(const struct merge_pass *pass) {
    const u32 tile = block_index() + pass->lead, way = THREADS - 1 - thread_index();
    if (!LISTED || way >= WAYS || tile >= pass->tiles) return;
    const u32 group = tile / pass->group_tiles;
    const struct run run = run_of(pass, group, way);
    const i64 cut = listed_cut(pass, group, tile, way);
    const u32 count = (u32)clamp_i64(listed_cut(pass, group, tile + 1, way) - cut, 0, TILE);
    prefetch_items(run.array.keys, run.first + cut, count, sizeof(struct key));
    if (VALUE_WORDS) prefetch_items(run.array.values, run.first + cut, count, VALUE_WORDS * WORD_BYTES);
}

/* The first warp works out where the pieces come from and go to, and says whether the cuts are in order. If not, it
 * takes some `count` items all the same. Each two pieces start where a thread's items do, and so do all their merges.
 */
FN bool list_pieces(struct merge_shared *shared, const struct merge_pass *pass, u32 group, i64 rank, u32 count) {
    const u32 way = lane_index() % WAYS;
    const u32 early = SLACK ? (u32)rank - neighbours_sum((u32)shared->cuts[0][way], WAYS) : 0;
    if (SLACK) count = neighbours_sum((u32)(shared->cuts[1][way] - shared->cuts[0][way]), WAYS);
    const struct run run = run_of(pass, group, way);
    const i64 first = run.first + shared->cuts[0][way], length = shared->cuts[1][way] - shared->cuts[0][way];
    const u32 own = (u32)clamp_i64(length, 0, count), sum = leading_lanes_inclusive_sum(own, WAYS);
    const u32 items = min_u32(sum, count) - min_u32(sum - own, count), both = neighbours_sum(items, 2);
    const u32 room = way % 2 ? (both + ITEMS - 1) / ITEMS * ITEMS - (both - items) : items;
    const struct mark end = {leading_lanes_inclusive_sum(room, WAYS), min_u32(sum, count)}, start = {0, 0};
    if (lane_index() >= WAYS) return true;
    shared->pieces[way].keys = (struct key *)run.array.keys + first;
    shared->pieces[way].values = (word_t *)run.array.values + first * VALUE_WORDS;
    shared->marks[way + 1] = end;
    if (way == 0) shared->marks[0] = start;
    if (way == 0) shared->early = early;
    return length >= 0;
}

FN void load_pieces(struct merge_shared *shared, const struct key *real) {
    const struct key filler = *real;
    UNROLL_BY(2)
    for (u32 way = thread_index() % THREADS / PIECE_THREADS; way < WAYS; way += THREADS / PIECE_THREADS) {
        const struct mark start = shared->marks[way];
        load_piece(shared, start.slot, shared->pieces[way], 0, shared->marks[way + 1].items - start.items,
                   PIECE_THREADS);
    }
    NO_UNROLL
    for (u32 way = thread_index() / WARP * 2 + 1; way < WAYS; way += THREADS / WARP * 2) {
        const struct mark start = shared->marks[way], end = shared->marks[way + 1];
        pad_tile(shared, start.slot + end.items - start.items, end.slot + (way == WAYS - 1 ? ITEMS + 1 : 0), filler);
    }
}

/* The first of the two pieces in which this thread's slots lie. */
FN u32 own_way(const struct mark *marks) {
    u32 way = 0;
    UNROLL
    for (u32 step = WAYS / 2; step > 1; step /= 2) way += marks[way + step].slot <= own_slot() ? step : 0;
    return way;
}

/* The merge of the `width` pieces from `marks` on with as many more. */
FN struct merge merge_of(const struct mark *marks, u32 width) {
    const struct mark a = marks[0], b = marks[width];
    const struct merge merge = {{a.slot, b.items - a.items}, {b.slot, marks[2 * width].items - b.items}};
    return merge;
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
    bool sound = uniform(thread_index() / WARP) > 0 || list_pieces(shared, &params, group, rank, count);
    block_sync();
    load_pieces(shared, (const struct key *)(params.second.keys ? params.second.keys : params.source.keys));
    prefetch_ahead(&params);
    const u32 way = own_way(shared->marks);
    finish_copies();
    block_sync();

    NO_UNROLL
    for (u32 width = 1; width < WAYS && width < params.ways; width *= 2)
        sound &= merge_round(shared, merge_of(shared->marks + (way & -(2 * width)), width), width > 1);
    if (!sound && params.broken) store_relaxed(params.broken, params.number);
    store_tile(shared, params.destination, first - shared->early, shared->marks[WAYS].items, true);
}
