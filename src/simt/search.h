/* The places of a few thousand keys in their stable order, found by many blocks at once. Each block sorts OWN of the
 * keys, and every other key searches for its place among those. The time does not depend on the keys.
 *
 * Define OWN, `struct key`, `struct row`, `row_key` and `precedes` first. If that is no order, it is still given only
 * the row's keys, and places are still within the row, but some may be equal. */
#ifndef CPRIM_SIMT_SEARCH_H
#define CPRIM_SIMT_SEARCH_H

#include "simt/search_shape.h"
#include "simt/ties.h"
#include "simt/warp.h"

#define KEY_LANES (THREADS / OWN) /* so many neighbours look after one of the block's own keys */
#define SEARCH_LOADS (sizeof(struct key) <= 16 ? 4096 / THREADS : 1)
static_assert(KEY_LANES >= 1 && KEY_LANES <= WARP && OWN % WARP == 0, "a key's lanes are in one warp");

struct __attribute__((aligned(8))) search_shared {
    struct key sorted[OWN];
    u32 claims[OWN];
    u32 arrivals[OWN + 1]; /* of other keys just before each of the sorted ones; the last is not read */
};
static_assert(sizeof(struct search_shared) <= SEARCH_BYTES(OWN, sizeof(struct key)), "the host reserves enough");

/* The position in the row of this thread's key, in the block whose keys start at `first`. It may lie past the end. */
FN u32 own_position(u32 first) { return first + thread_index() / KEY_LANES; }

/* A warp takes neighbouring keys, so that nearly all warps have them on one side of the block's own. */
FN u32 other_position(u32 begin, u32 load) {
    return begin + (thread_index() / WARP * SEARCH_LOADS + load) * WARP + lane_index();
}

FN void load_others(const struct row *row, u32 count, u32 begin, struct key *keys) {
    UNROLL
    for (u32 load = 0; load < SEARCH_LOADS; load++)
        keys[load] = row_key(row, min_u32(other_position(begin, load), count - 1));
}

/* Counts those of a thread's keys that lie from `low` to `high` in the row. Their searches take turns, without a
 * branch, so that none waits for its own last step. */
FN void count_arrivals(struct search_shared *shared, const struct key *keys, u32 begin, u32 low, u32 high,
                       bool are_later) {
    if (other_position(begin, 0) >= high || other_position(begin, SEARCH_LOADS - 1) < low) return;
    u32 offsets[SEARCH_LOADS] = {0};
    UNROLL
    for (u32 doubt = OWN; doubt > 0; doubt /= 2) {
        const u32 step = (doubt + 1) / 2;
        UNROLL
        for (u32 load = 0; load < SEARCH_LOADS; load++) {
            const struct key own = ((const struct key *)((const char *)shared->sorted + offsets[load]))[step - 1];
            offsets[load] = add_if(offsets[load], step * sizeof own, comes_before(own, keys[load], are_later));
        }
    }
    UNROLL
    for (u32 load = 0; load < SEARCH_LOADS; load++) {
        const bool counts = other_position(begin, load) >= low && other_position(begin, load) < high;
        shared_add(&shared->arrivals[counts ? offsets[load] / sizeof(struct key) : OWN], 1);
    }
}

/* Returns the key's slot in `sorted`, and above it its place among the block's own. Copies of the row's last key fill
 * slots that would be left over. */
FN u32 sort_own_keys(struct search_shared *shared, const struct row *row, u32 count, u32 first) {
    const u32 own = own_position(first), lane = thread_index() % KEY_LANES;
    const struct key key = row_key(row, min_u32(own, count - 1));
    u32 before = 0;
    UNROLL_BY(8)
    for (u32 turn = 0; turn < OWN / KEY_LANES; turn++) {
        const u32 other = first + turn * KEY_LANES + lane;
        const struct key rival = row_key(row, min_u32(other, count - 1));
        if (other != own && comes_before(rival, key, other < own)) before += other < count ? 0x10001 : 1;
    }
    before = neighbours_sum(before, KEY_LANES);
    if (lane == 0) {
        shared->sorted[own - first] = key;
        shared->claims[own - first] = shared->arrivals[own - first] = 0;
    }
    block_sync();
    if (lane == 0 && shared_add(&shared->claims[before & 0xffff], 1) == 0) shared->sorted[before & 0xffff] = key;
    block_sync();
    return before;
}

/* The place of the key at own_position, in a row of `count`. */
FN u32 search_place(struct search_shared *shared, const struct row *row, u32 count, u32 first) {
    struct key keys[SEARCH_LOADS];
    load_others(row, count, 0, keys);
    const u32 before = sort_own_keys(shared, row, count, first);
    NO_UNROLL
    for (u32 begin = 0;; begin += SEARCH_LOADS * THREADS) {
        struct key next[SEARCH_LOADS];
        const bool has_next = begin + SEARCH_LOADS * THREADS < count;
        if (has_next) load_others(row, count, begin + SEARCH_LOADS * THREADS, next);
        count_arrivals(shared, keys, begin, 0, first, false);
        count_arrivals(shared, keys, begin, first + OWN, count, true);
        if (!has_next) break;
        UNROLL
        for (u32 load = 0; load < SEARCH_LOADS; load++) keys[load] = next[load];
    }
    block_sync();
    u32 others = 0;
    UNROLL_BY(8)
    for (u32 turn = 0; turn < OWN / KEY_LANES; turn++) {
        const u32 slot = turn * KEY_LANES + thread_index() % KEY_LANES;
        others += slot <= (before & 0xffff) ? shared->arrivals[slot] : 0;
    }
    return (before >> 16) + neighbours_sum(others, KEY_LANES);
}

#endif
