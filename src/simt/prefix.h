/* The single-pass tile prefix: each warp of each tile learns the tally of everything before it.
 *
 * A tile publishes its own tally. The last of each group of 32 tiles also publishes the group's, and for every 32nd
 * group that includes all that came before. So a prefix is at most 32 groups and 31 tiles, which a warp reads at once.
 * Which tallies are joined, and in what order, depends on the tile's number alone: floats repeat bit for bit.
 * Tiles are numbered by ticket, so a block waits only for blocks that are running. Where all tiles are one cluster,
 * members.h takes the place of all that. */
#ifndef CPRIM_SIMT_PREFIX_H
#define CPRIM_SIMT_PREFIX_H

#include "simt/members.h"

/* Each word of a slot holds 32 bits of the value and a mark that it is written, so that no fence is needed. The other
 * bits of the first two words hold the rest of the tally. Structs in shared memory would take too many registers that
 * way, so they follow those two words as they are, and are written before them. */
#define MARKED_BYTES (IN_SHARED ? 1 : sizeof(value_t))
#define SLOT SLOT_WORDS(MARKED_BYTES)
#define WRITTEN_MARK (1ull << 63)

FN void publish(u64 *slot, struct tally tally) {
    const u64 packed = tally.heads << 1 | tally.filled;
    u32 halves[SLOT] = {};
#if IN_SHARED
    if (tally.filled) *(in_t *)(slot + SLOT) = *(const in_t *)pinned_shared(tally.value);
    global_fence();
#else
    COPY_BYTES(halves, &tally.value, sizeof tally.value);
#endif
    UNROLL
    for (u32 at = 0; at < SLOT; at += 2)
        store_relaxed_pair(slot + at, WRITTEN_MARK | (at ? 0 : packed << 32) | halves[at],
                           WRITTEN_MARK | (at ? 0 : packed >> 31 << 32) | halves[at + 1]);
}

struct watch {
    const u64 *slot;
    bool missing;
    u64 words[SLOT];
};

FN struct watch watch_slot(const u64 *slot, bool wanted) {
    const struct watch watch = {slot, wanted, {0}};
    return watch;
}

FN void poll(struct watch *watch) {
    UNROLL
    for (u32 at = 0; at < SLOT; at += 2)
        if (watch->missing) load_relaxed_pair(watch->words + at, watch->slot + at);
}

FN bool all_arrived(struct watch *watch) {
    u64 marks = WRITTEN_MARK;
    UNROLL
    for (u32 at = 0; at < SLOT; at++) marks &= watch->words[at];
    watch->missing = watch->missing && !marks;
    return !warp_ballot(watch->missing);
}

/* The join of what the lanes have watched, for all of them. */
FN struct tally join_watched([[maybe_unused]] struct block_shared *shared, const struct watch *watch) {
    const u64 packed = (watch->words[0] & ~WRITTEN_MARK) >> 32 | (watch->words[1] & ~WRITTEN_MARK) >> 32 << 31;
    struct tally tally = {packed >> 1, (packed & 1) != 0, no_value()};
#if IN_SHARED
    tally.value = &shared->watched[lane_index()];
    warp_sync(); /* the first lane has read those of the level before */
    global_fence();
    if (tally.filled) *tally.value = *(const in_t *)(watch->slot + SLOT);
#else
    u32 halves[SLOT];
    UNROLL
    for (u32 at = 0; at < SLOT; at++) halves[at] = (u32)watch->words[at];
    copy_from_words(&tally.value, halves, sizeof tally.value);
#endif
    return join_lanes(tally);
}

FN u64 *group_slot(const struct tiles *tiles, u32 group) { return tiles->state + (u64)(1 + group) * tiles->slot_words; }
FN u64 *tile_slot(const struct tiles *tiles, u32 tile) { return group_slot(tiles, tiles->count / TILE_GROUP + tile); }

/* For one warp. Publishes the tile's tally, and returns that of all tiles before it if that is `wanted`. */
FN struct tally look_back(const struct tiles *tiles, struct block_shared *shared, u32 tile, struct tally own,
                          bool wanted) {
    const u32 lane = lane_index(), group = tile / TILE_GROUP, place = tile % TILE_GROUP;
    const bool ends_group = place == TILE_GROUP - 1, sums_up = ends_group && group % TILE_GROUP == 0;
    if (lane == 0 && !ends_group) publish(tile_slot(tiles, tile), own);
    if (!wanted && !ends_group) return no_tally();

    const u32 watched_group = (group ? (group - 1) / TILE_GROUP * TILE_GROUP : 0) + lane;
    struct watch watch = watch_slot(tile_slot(tiles, tile - place + lane), lane < place);
    struct watch groups = watch_slot(group_slot(tiles, watched_group), watched_group < group && (wanted || sums_up));
    struct tally before = no_tally();
#if IN_SHARED
    before.value = &shared->of_before;
#endif

    /* First the group's tiles, and then the groups. Those are watched from the start if the registers allow. */
    UNROLL_IF_SMALL(2)
    for (u32 level = 0; level < 2; level++, watch = groups) {
        for (;; wait_for_other_blocks()) {
            const bool watches_both = level == 0 && (IN_SHARED || !IS_LARGE);
            poll(&watch);
            if (watches_both) poll(&groups);
            if (watches_both) all_arrived(&groups);
            if (all_arrived(&watch)) break;
        }
        before = join(join_watched(shared, &watch), before);
        if (lane == 0 && ends_group && level == sums_up) publish(group_slot(tiles, group), join(before, own));
    }
    return before;
}

/* For the whole block, which it synchronises. */
FN u32 claim_tile(const struct tiles *tiles, struct block_shared *shared) {
    if (tiles->count == 1) return 0;
#if CLUSTERED
    if (!tiles->state) {
        open_to_members(shared);
        return block_index();
    }
#endif
    await_previous_launch(); /* which clears the state */
    if (thread_index() == 0) shared->tile = take_ticket((u32 *)tiles->state);

    /* The input has long since pushed the cleared slots out of the cache. */
    const u32 ahead = block_index() + tiles->slots_ahead;
    if (thread_index() == WARP && ahead < tiles->count) {
        prefetch_line(tile_slot(tiles, ahead));
        if (ahead % TILE_GROUP == 0) prefetch_line(group_slot(tiles, ahead / TILE_GROUP));
    }
    block_sync();
    return shared->tile;
}

/* For the whole block, which it synchronises. Lane 0 gives its warp's tally, and all lanes get that of everything
 * before the warp. With `only_for_heads`, a tile without a head does not wait for that, and gets nothing of use. */
FN struct tally prefix_of_warp(const struct tiles *tiles, struct block_shared *shared, u32 tile, u32 warp,
                               struct tally own, bool only_for_heads) {
    struct tally earlier = join_warps(shared, warp, own);
    if (tiles->count == 1) return warp ? earlier : emptied(earlier);
#if CLUSTERED
    if (!tiles->state) {
        const struct tally before = tally_of_earlier_members(shared, earlier);
        if (thread_index() == 0) shared->before = before;
    }
#endif
    if (warp == 0 && (!CLUSTERED || tiles->state)) {
        const bool wanted = !only_for_heads || earlier.heads;
        const struct tally before = look_back(tiles, shared, tile, earlier, wanted);
        if (lane_index() == 0) shared->before = wanted ? before : emptied(before);
    }
    if (warp == 0) earlier = emptied(earlier);
    block_sync();
    return join(shared->before, earlier);
}

#endif
