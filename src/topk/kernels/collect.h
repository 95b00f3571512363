/* The one read of the input: tile after tile, the items that reach the bound become candidates. */
#ifndef CPRIM_TOPK_KERNELS_COLLECT_H
#define CPRIM_TOPK_KERNELS_COLLECT_H

#include "topk/kernels/admit.h"
#include "topk/kernels/bound.h"
#include "topk/kernels/sieve.h"

struct progress {
    u32 tile;
    struct flags waiting; /* the tile's items that are not yet candidates, and may still become so */
    rank_t bound;
    struct range likely; /* where the k-th best is expected */
    u32 count;           /* of candidates */
};

FN void turn_to_tile(struct progress *progress, u32 tile) {
    progress->tile = tile;
    progress->waiting = flags_of(true);
}

FN struct progress start_of_input() {
    const struct progress progress = {0, flags_of(true), 0, {0, 0}, 0};
    return progress;
}

/* After the first, tiles are taken from the end: then both rising and falling rows show their best early. 0 is none. */
FN u32 tile_after(const struct source *source, u32 tile) { return ONE_TILE ? 0 : (tile ? tile : source->tiles) - 1; }

FN void begin(struct crew *crew, const struct source *source, const struct tile *first, struct progress *progress) {
    admit_strays(crew->shared, source);
    if (PREFETCH && tile_after(source, 0)) prefetch_tile(source, tile_after(source, 0));
    const struct first_bounds bounds = first_bounds(crew, source, first);
    progress->bound = bounds.own;
    progress->likely = bounds.likely;
}

enum stop { INPUT_ENDS, ROOM_IS_FULL, TILE_IS_DUE };

/* Goes on from `tile` to the end of the input, or until the room is full. Reading a strided tile takes much code, so
 * that is left to the caller, who has it already. */
FN enum stop collect(struct filter_shared *shared, const struct source *source, struct tile tile,
                     struct progress *progress) {
    NO_UNROLL
    for (bool reloaded = false;; reloaded = true) {
        sift(source, &tile, progress->tile, progress->bound, &progress->waiting);
        if (HAS_IDS && reloaded) unflag_absent(source, progress->tile, &progress->waiting);
        admit(shared, source, &tile, progress->tile, &progress->waiting);
        const u32 next = tile_after(source, progress->tile);
        if (!next)
            finish_copies();
        else if (!STRIDED)
            reload_tile(source, next, &tile);
        if (team_sync_any(any_flag(&progress->waiting)) && !ROOM_FOR_ALL) break;
        if (!next) {
            progress->count = uniform(shared->count);
            return INPUT_ENDS;
        }
        turn_to_tile(progress, next);
        if (STRIDED) return TILE_IS_DUE;
    }
    finish_copies();
    team_sync();
    progress->count = CAPACITY;
    return ROOM_IS_FULL;
}

FN void raise_bound(struct filter_shared *shared, struct progress *progress, rank_t bound) {
    progress->bound = max_rank(progress->bound, bound);
    drop_below(shared, progress->bound);
    if (!CLUSTERED) progress->likely.low = min_rank(progress->bound, progress->likely.high);
}

#endif
