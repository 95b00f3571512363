/* Batched copy. The batch's grains are cut into shares, which blocks take in turn. MODE is an enum copy_mode. */
#include "copy/kernels/tile.h"

/* What a block copies next: `grains` from a place in a tile on. */
struct share {
    u64 grain;
    u32 tile, grains;
};

struct copy_shared {
    struct tile_table table;
    struct share next;

    /* Only the first warp uses these. */
    u64 region_ends[MAX_REGIONS];
    u64 reached; /* the end of the block's last share in the batch */
};

static_assert(sizeof(struct copy_shared) <= SHARED_BYTES, "the host reserves enough");
static_assert(THREADS >= MAX_REGIONS && THREADS >= MAX_LISTED, "each has a thread");

FN struct placed_copy place_copy(struct tile_table *table, const struct copy_params *params, u32 tile) {
    const i64 index = (i64)tile * THREADS + thread_index();
    const bool present = index < params->batch.count;
    struct placed_copy own = {{0, 0, 0}, 0, 0, 0};
    if (present)
        own.copy =
            MODE == LISTED ? ((const struct listed_params *)params)->copies[index] : copy_at(&params->batch, index);
    const u64 grains = present ? grains_of(own.copy.bytes) : 0;
    own.end = block_inclusive_grains(table->grain_sums, grains, &own.total);
    own.begin = own.end - grains;
    return own;
}

/* Large shares cost less, and small ones let all blocks end together. So they shrink with the grains that are `left`,
 * down to END_SHARE, or further if the whole batch would otherwise leave blocks idle. */
FN u32 share_of(u64 total, u64 left) {
    const u32 step = MIN_SHARE / GRAIN, blocks = block_count(), enough = MAX_SHARE / GRAIN * TAPER * blocks;
    const u32 spread = ((u32)min_u64(total, END_SHARE / GRAIN * blocks) + step * blocks - 1) / (step * blocks) * step;
    return max_u32(spread, (u32)min_u64(left, enough) / (TAPER * blocks) / (END_SHARE / GRAIN) * (END_SHARE / GRAIN));
}

/* A warp finds the first of `count` rising ends that lies past `*grain`, and counts `*grain` from its start. */
FN u32 find_grain(const u64 *ends, u32 count, u64 *grain) {
    u32 found = 0;
    u64 start = 0;
    while (count > 1) {
        const u32 step = (count + WARP - 1) / WARP, own = (lane_index() + 1) * step;
        const u64 end = own < count ? ends[found + own - 1] : ~0ULL;
        const u32 passed = bit_count(warp_ballot(end <= *grain));
        if (passed) start = lane_read_64(end, passed - 1);
        found += passed * step;
        count = min_u32(step, count - passed * step);
    }
    *grain -= start;
    return found;
}

/* The first share is dealt, and later ones are taken from a counter. For the first warp. */
FN void find_next_share(struct copy_shared *shared, const struct copy_params *params, bool first) {
    const u64 total = shared->region_ends[MAX_REGIONS - 1];
    u32 grains = share_of(total, total);
    const u64 dealt = (u64)block_count() * grains;
    u64 grain = first ? (u64)block_index() * grains : total;
    if (!first && dealt < total) {
        grains = share_of(total, total - (shared->reached > dealt ? shared->reached : dealt));
        grain = dealt + lane_read_64(lane_index() == 0 ? global_fetch_add_64(&params->measures->taken, grains) : 0, 0);
    }
    struct share share = {grain, 0, grain < total ? (u32)min_u64(grains, total - grain) : 0};
    if (share.grains) {
        share.tile = find_grain(shared->region_ends, params->regions, &share.grain) * params->region_tiles;
        share.tile += find_grain(tile_ends(params) + share.tile,
                                 min_u32(params->region_tiles, params->tiles - share.tile), &share.grain);
    }
    warp_sync();
    if (lane_index() > 0) return;
    shared->next = share;
    shared->reached = grain + share.grains;
}

FN void copy_share(struct tile_table *table, const struct copy_params *params, struct share share) {
    for (; share.grains > 0; share.tile++, share.grain = 0) {
        const struct placed_copy own = place_copy(table, params, share.tile);
        const u64 end = min_u64(share.grain + share.grains, own.total);
        if (end <= share.grain) return; /* the sizes have changed since they were measured */
        copy_grains(table, own, share.grain, end);
        share.grains -= (u32)(end - share.grain);
    }
}

FN void copy_measured(struct copy_shared *shared, const struct copy_params *params) {
    await_previous_launch();
    const u64 grains = thread_index() < params->regions ? params->measures->region_grains[thread_index()] : 0;
    u64 total = 0;
    const u64 region_end = block_inclusive_grains(shared->table.grain_sums, grains, &total);
    if (thread_index() < MAX_REGIONS) shared->region_ends[thread_index()] = region_end;
    block_sync();
    for (bool first = true;; first = false) {
        if (thread_index() < WARP) find_next_share(shared, params, first);
        block_sync();
        if (!shared->next.grains) return;
        copy_share(&shared->table, params, shared->next);
    }
}

/* The tile is read again for each share: keeping it would cost the registers that copying needs. */
FN void copy_one_tile(struct tile_table *table, const struct copy_params *params) {
    for (u64 turn = block_index();; turn += block_count()) {
        const struct placed_copy own = place_copy(table, params, pinned_word(0));
        const u64 grains = share_of(own.total, 0), begin = turn * grains;
        const bool is_last = begin + block_count() * grains >= own.total;
        if (begin < own.total) copy_grains(table, own, begin, min_u64(begin + grains, own.total));
        if (is_last) return;
    }
}

#if HAS_LIST
typedef struct listed_params params_t;
#else
typedef struct copy_params params_t;
#endif

KERNEL(copy_batch, params_t) {
    struct copy_shared *const shared = (struct copy_shared *)shared_memory(0);
    if (MODE == MEASURED)
        copy_measured(shared, (const struct copy_params *)&params);
    else
        copy_one_tile(&shared->table, (const struct copy_params *)&params);
}
