/* The one read of the input: tile after tile, keep the items that reach the bound, and raise it when room runs out. */
#ifndef CPRIM_TOPK_KERNELS_COLLECT_H
#define CPRIM_TOPK_KERNELS_COLLECT_H

#include "topk/kernels/bound.h"
#include "topk/kernels/candidates.h"
#include "topk/kernels/sieve.h"

STATIC_ASSERT(CAPACITY >= MAX_SELECTED + TILE_ITEMS, "after a selection, one thread's items fit");

struct collector {
    struct team team;
#if CLUSTERED
    struct cluster cluster;
#endif
    u32 count; /* of candidates */
};

FN struct collector open_collector(void) {
    struct collector collector;
    collector.team.slots = &team_shared()->team;
    collector.team.turn = 0;
#if CLUSTERED
    if (thread_index() == 0) mailbox_open(&team_shared()->inbox);
    collector.cluster = cluster_open(&team_shared()->cluster);
#endif
    collector.count = 0;
    return collector;
}

FN u32 share_of(u32 k) { return (k + members() - 1) / members(); }

FN rank_t lowest_in_cluster(struct collector *collector, rank_t bound) {
#if CLUSTERED
    return warp_min_rank(cluster_exchange(&collector->cluster, bound));
#else
    (void)collector;
    return bound;
#endif
}

/* The items before and after the body are few, and become candidates unseen. */
FN void collect_strays(struct collector *collector, const struct slice *slice) {
    if (SCALAR_LOADS || member() != 0) return;
    collector->count = slice->length - slice->vectors * VECTOR_ITEMS;
    if (team_thread() >= collector->count) return;
    const u32 position = team_thread() + (team_thread() < slice->head ? 0 : slice->vectors * VECTOR_ITEMS);
    team_shared()->candidates[team_thread()] =
        rank_of(READ_ONLY(item_address(slice, position)), place_of(slice, position));
}

/* Adds the tile's items that pass the sieve, and says whether all fitted. If not it adds none; or, with `in_part`,
 * those of as many threads as fit, who are then `done`. */
FN bool offer(struct collector *collector, const struct slice *slice, const struct tile *tile,
              const struct sieve *sieve, bool in_part, bool *done) {
    const struct flags passed = sift(tile, sieve);
    const u32 own = *done ? 0 : flag_count(&passed);
    u32 total = 0;
    const u32 slot = collector->count + team_exclusive_sum(&collector->team, own, &total);
    const bool all_fit = collector->count + total <= CAPACITY;
    if (!all_fit && !in_part) return false;
    *done = *done || slot + own <= CAPACITY;
    if (own && *done) store_flagged(slice, tile, &passed, team_shared()->candidates + slot);
    if (!all_fit) team_exclusive_sum(&collector->team, *done ? own : 0, &total);
    collector->count += total;
    return all_fit;
}

/* The last tile comes second: then both rising and falling rows show their best early. */
FN u32 tile_start(u32 step, u32 tiles) { return (step == 1 ? tiles - 1 : step - (step > 0)) * LOADS * load_width(); }

FN void prefetch_next(const struct slice *slice, u32 number, u32 step, u32 tiles) {
    const struct filter_params *const params = slice->params;
    if (!PREFETCH || team_thread() != 0) return;
    if (step + 1 < tiles) {
        prefetch_tile(slice, tile_start(step + 1, tiles));
    } else if (TOPK_PLAIN && params->prefetch_distance && params->slices - number > params->prefetch_distance) {
        const struct slice next = slice_of(params, number + params->prefetch_distance);
        prefetch_tile(&next, 0);
    }
}

FN void collect(struct collector *collector, const struct slice *slice, u32 number) {
    const u32 tile_shift = 31 - leading_zeros(LOADS * load_width());
    const u32 tiles = (slice->vectors + (1u << tile_shift) - 1) >> tile_shift;
    rank_t bound = 0;
    struct sieve sieve = sieve_of(slice, bound);
    u32 attempt = 0;
    bool done = false;
    NO_UNROLL
    for (u32 step = 0; step < max_u32(tiles, 1);) {
        const struct tile tile = load_tile(slice, tile_start(step, tiles));
        const bool first = step == 0 && attempt == 0;
        if (attempt == 0) prefetch_next(slice, number, step, tiles);
        if (first) collect_strays(collector, slice);
        if (first || attempt == 1) {
            const rank_t own = team_bound(&collector->team, slice, &tile, first ? share_of(slice->k) : slice->k);
            bound = max_rank(bound, first ? lowest_in_cluster(collector, own) : own);
            sieve = sieve_of(slice, bound);
        }
        if (offer(collector, slice, &tile, &sieve, first || attempt > 0, &done)) {
            step++;
            attempt = 0;
            done = false;
            continue;
        }
        attempt++;
        if (collector->count <= slice->k + EDGE) continue;
        const struct thinned thinned = select_to_make_room(collector->team.turn, collector->count, slice->k);
        collector->team.turn = thinned.turn;
        bound = max_rank(bound, thinned.bound);
        sieve = sieve_of(slice, bound);
        collector->count = keep_selected(&collector->team, thinned.count, bound);
    }
    team_sync();
}

#endif
