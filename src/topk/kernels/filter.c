/* Top-k for a k that fits shared memory, in one read of the input. A warp, a block or a cluster takes each slice.
 *
 *   tile.h       the first tile is a sample from all along the slice
 *   bound.h      the maxima of its groups give a bound that k items reach
 *   collect.h    only items that reach it (sieve.h) become candidates (admit.h): a few times k
 *   edge.h       a histogram finds the few candidates near the k-th best
 *   winners.h    those above them win, and comparing settles the rest
 *   finish.h     the winners are ordered as asked, and written
 *
 * Besides variant.h's macros it takes STAGE (params.h) and its policy (tuning/topk.h): TEAM, CLUSTERED, LOADS,
 * MAX_GROUPS, MAX_K, CAPACITY, EDGE, ONE_TILE, DENSE, PREFETCH and BUNDLED (bundle.h); and for the short rows of a
 * ragged batch, which go to direct.h, HELD and DIGIT_BITS. GIANTS (giants.h) says that it may have some. */
#include "topk/kernels/bundle.h"
#include "topk/kernels/collect.h"
#include "topk/kernels/finish.h"
#include "topk/kernels/giants.h"
#include "topk/kernels/long_rows.h"

#if HELD
#include "topk/kernels/direct.h"
static_assert(sizeof(struct direct_shared) <= sizeof(struct filter_shared), "one takes the place of the other");
#endif

/* The first tile of the slice that will probably take this one's place on the multiprocessor. */
FN void prefetch_successor(const struct filter_params *params, u32 number) {
    if (!PREFETCH || !TOPK_PLAIN || params->slices - number <= params->resident_slices) return;
    const u32 later = number + params->resident_slices;
    const struct slice successor = numbered_slice(params, later);
    prefetch_tile(&successor.source, 0);
}

static_assert(TEAMS * (sizeof(struct filter_shared) + SHELF_BYTES(sizeof(struct tile))) <= SHARED_BYTES,
              "the host reserves enough shared memory");

/* A tile that is wanted `again` is still on a bundle's trays. */
FN struct tile take_tile(const struct slice *slice, u32 number, [[maybe_unused]] bool again) {
#if BUNDLED
    if (!again) {
        const struct tile carried = load_tile(&slice->carried, number);
        if (number) block_sync();
        *(struct tile *)carried_tray(sizeof carried) = carried;
        block_sync();
    }
    return *(const struct tile *)own_tray(sizeof(struct tile));
#else
    return load_tile(&slice->source, number);
#endif
}

/* `fresh` says that the crew has yet to be opened. */
FN struct unsorted select_slice(struct crew *crew, bool fresh, struct slice *slice, u32 number) {
    const struct source *const source = &slice->source;
    struct progress progress = start_of_input();
    struct edge edge;
    enum stop stop = TILE_IS_DUE;

    /* Usually one round. Each time that the room fills, the team's k best so far give a higher bound. */
    NO_UNROLL
    for (bool first = true;; first = false) {
        const struct tile tile = take_tile(slice, progress.tile, stop == ROOM_IS_FULL);
        if (first) {
            if (fresh) *crew = open_crew(); /* while the loads are in flight */
            pin_outputs(slice);
            begin(crew, source, &tile, &progress);
        }
        stop = collect(crew->shared, source, tile, &progress);
        if (stop == TILE_IS_DUE) continue;
        const bool full = stop == ROOM_IS_FULL;
        if (!full) prefetch_successor(slice->params, number);

        edge = find_edge(crew, full ? OWN_TEAM : WHOLE_CREW, progress.count, source->k, progress.likely);
        if (!full) break;
        raise_bound(crew->shared, &progress, edge.range.low);
    }
    return write_best(crew, slice, &edge, progress.count);
}

FN void select_only_slice(struct slice *slice, u32 number) {
    struct crew crew;
#if HELD
    struct spread spread;
    const bool direct = slice->source.length <= TEAM * HELD;
    if (direct && member() != 0) return;
    write_sorted(slice, direct ? select_directly((struct direct_shared *)team_memory(), &spread, slice)
                               : select_slice(&crew, true, slice, number));
#else
    write_sorted(slice, select_slice(&crew, true, slice, number));
#endif
}

#if STAGE == LONG_ROWS
KERNEL(topk_filter, struct filter_params) {
    let_next_launch_start();
    struct crew crew = open_crew();
    struct row_search search = start_search(&params, slice_number());
    NO_UNROLL
    for (u32 turn = slice_number();; turn += params.slices) { /* the crew's cells, then its rows that are no giants */
        const u32 cell = GIANTS && turn < params.giants.cells ? turn : NO_CELL;
        const u32 row = cell == NO_CELL ? next_long_row(&crew.team, &search) : 0;
        if (row == NO_ROW) return;
        const struct giant giant = find_giant(&crew.team, &params, cell, row);
        if ((cell == NO_CELL) == (giant.parts > 0)) continue;
        struct slice slice = slice_of(&params, giant.parts ? giant.row : row);
        cut_giant(&slice, giant, cell);
        write_sorted(&slice, select_slice(&crew, false, &slice, row));
        finish_slice(&crew);
    }
}
#elif BUNDLED
KERNEL(topk_filter, struct filter_params) {
    if (STAGE == PARTS_OF_ROWS) let_next_launch_start();
    struct slice slice = bundled_slice(&params, sizeof(struct tile));
    select_only_slice(&slice, slice_number());
    empty_outboxes(&slice, sizeof(struct tile));
}
#else
KERNEL(topk_filter, struct filter_params) {
    if (STAGE == PARTS_OF_ROWS) let_next_launch_start();
    const u32 number = slice_number();
    if (TEAMS > 1 && number >= params.slices) return;
    struct slice slice = numbered_slice(&params, number);
    if (GIANTS && slice.row.length >= params.giants.giant_length) {
        struct team team = {&((struct filter_shared *)team_memory())->team, 0};
        cut_giant(&slice, find_giant(&team, &params, NO_CELL, row_of(&params, number)), NO_CELL);
        team_sync(); /* the selection uses that memory afresh */
    }
    if (is_merge(&slice.source) || !is_long(&params, slice.row.length)) select_only_slice(&slice, number);

    /* The launch for long rows runs beside this one, and what follows on the stream waits only for this one. */
    if (!TOPK_PLAIN && STAGE == WHOLE_ROWS && number == params.slices - 1) await_previous_launch();
}
#endif
