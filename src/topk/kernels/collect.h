/* The one read of the input: tile after tile, keep the items that reach the bound, and raise it when room runs out. */
#ifndef CPRIM_TOPK_KERNELS_COLLECT_H
#define CPRIM_TOPK_KERNELS_COLLECT_H

#include "topk/kernels/bound.h"
#include "topk/kernels/sieve.h"
#include "topk/kernels/winners.h"

STATIC_ASSERT(CAPACITY >= MAX_K + TILE_ITEMS, "beside the k best, one thread's items fit");

#define ALL_STORED (~0u)

/* The items before and after the body are few, and become candidates unseen. */
FN void collect_strays(struct filter_shared *shared, const struct source *source) {
    const u32 strays = SCALAR_LOADS || member() != 0 ? 0 : source->length - source->vectors * VECTOR_ITEMS;
    if (team_thread() == 0) shared->count = strays;
    if (team_thread() >= strays) return;
    const u32 position = team_thread() + (team_thread() < source->head ? 0 : source->vectors * VECTOR_ITEMS);
    shared->candidates[team_thread()] = rank_of(READ_ONLY(item_address(source, position)), place_of(position));
}

/* Stores the thread's items that reach the bound. If they do not fit, returns the slot where they would have begun. */
FN u32 offer(struct filter_shared *shared, const struct source *source, const struct tile *tile, rank_t bound) {
    const struct flags passed = sift(source, tile, bound);
    const u32 own = flag_count(&passed);
    if (own == 0) return ALL_STORED;
    const u32 slot = shared_add(&shared->count, own);
    if (slot + own > CAPACITY) return slot;
    store_flagged(source, tile, &passed, shared->candidates + slot);
    return ALL_STORED;
}

/* Keeps only the k best of more than k candidates, and returns the worst of them. */
FN rank_t keep_best(struct crew *crew, const struct source *source) {
    const u32 count = crew->shared->count, k = source->k;
    struct filter_shared *const shared = crew->shared;
    const rank_t *const winners = (const rank_t *)shared->winners;
    struct edge edge = whole_edge(k, count);
    narrow_edge(crew, OWN_TEAM, &edge, count);
    split_at_edge(crew, 0, TO_KEEP, &edge, count);
    settle_edge(crew, 0, TO_KEEP, &edge);
    team_sync();
    NO_UNROLL
    for (u32 at = team_thread(); at < k; at += TEAM) {
        const rank_t rank = winners[at];
        shared->candidates[at] = rank_of(own_bits(key_in(rank), item_address(source, position_of(rank))), place_in(rank));
    }
    if (team_thread() == 0) {
        shared->count = k;
        shared->next_winner = shared->next_on_edge = 0;
    }
    return winners[k - 1];
}

struct progress {
    rank_t bound;
    u32 turn;
};

/* Finishes a tile in which some threads were `refused`. A rising row would fill the room again at once, so the tile's
 * own maxima raise the bound too. */
COLD_FN struct progress make_room(struct source source, u32 start, u32 refused, struct progress progress) {
    struct crew crew = crew_at(progress.turn);
    do {
        if (refused != ALL_STORED) shared_min(&crew.shared->count, refused);
        team_sync();
        progress.bound = max_rank(progress.bound, keep_best(&crew, &source));
        const struct tile tile = load_tile(&source, start);
        progress.bound = max_rank(progress.bound, team_bound(&crew.team, &source, &tile, source.k).low);
        if (refused != ALL_STORED) refused = offer(crew.shared, &source, &tile, progress.bound);
    } while (team_sync_any(refused != ALL_STORED));
    progress.turn = crew.team.turn;
    return progress;
}

/* Returns the range that the first tile's best items span. */
FN struct range collect(struct crew *crew, struct slice *slice) {
    const struct source *const source = &slice->source;
    struct tile tile = load_tile(source, 0);
    pin_outputs(slice);
    collect_strays(crew->shared, source);
    const u32 share = (source->k + members() - 1) >> (31 - leading_zeros(members()));
    const struct range likely = across_members(crew, team_bound(&crew->team, source, &tile, share));

    /* After the first, tiles are taken from the end: then both rising and falling rows show their best early. */
    u32 next = (max_u32(source->vectors, 1) - 1) & (0 - tile_vectors());
    rank_t bound = likely.low;
    NO_UNROLL
    for (;; next -= tile_vectors()) {
        const u32 start = tile.start, refused = offer(crew->shared, source, &tile, bound);
        if (next) tile = load_tile(source, next);
        if (team_sync_any(refused != ALL_STORED)) {
            struct progress progress = {bound, crew->team.turn};
            progress = make_room(*source, start, refused, progress);
            bound = progress.bound;
            crew->team.turn = progress.turn;
            tile = load_tile(source, next); /* again, so that no tile holds registers during the call */
        }
        if (!next) return likely;
    }
}

#endif
