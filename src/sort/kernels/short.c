/* Sorts segments of a few bare keys. A warp stages 32 of them, and each thread sorts one by a network in its registers.
 * From the first segment that does not suit, the rest is left to tiles.c. */
#include "sort/kernels/offsets.h"

#define SHORT_BITS 4
#define VECTOR_ITEMS (16 / ITEM_BYTES)
#define SHORT_VECTORS (WARP * SHORT / VECTOR_ITEMS)
#define POLL_ROUNDS 8 /* so often a warp asks whether another has given up */
static_assert(SHORT == 1 << SHORT_BITS, "the network has no gaps");
static_assert(TEAM_WARPS * SHORT_STAGE_BYTES(ITEM_BYTES) <= SHARED_BYTES, "the host reserves enough shared memory");

/* Batcher's odd-even merge sort. */
FN void sort_short(bits_t *keys) {
    UNROLL
    for (u32 stage = 0; stage < SHORT_BITS * SHORT_BITS; stage++) {
        const u32 run = 1u << stage / SHORT_BITS, distance = run >> stage % SHORT_BITS;
        UNROLL
        for (u32 at = 0; at < SHORT; at++) {
            const u32 other = at + distance;
            if (!distance || at / (2 * run) != other / (2 * run) || at / distance % 2 != (distance < run)) continue;
            const bits_t lesser = min_key(keys[at], keys[other]);
            keys[other] = max_key(keys[at], keys[other]);
            keys[at] = lesser;
        }
    }
}

/* A warp's keys as whole vectors, and the loose ones around those, of which a lane has one if it is below the count. */
struct staging {
    item_t *keys; /* on the stage, aligned as in global memory */
    u32 head, vectors, loose;
};

FN struct staging staging_for(struct vector *stage, const item_t *global, u32 count) {
    const u32 phase = (u32)((u64)global / ITEM_BYTES) % VECTOR_ITEMS, head = (0 - phase) % VECTOR_ITEMS;
    const u32 vectors = (max_u32(count, head) - head) / VECTOR_ITEMS;
    const struct staging staging = {(item_t *)stage + phase, head, vectors,
                                    lane_index() + (lane_index() < head ? 0 : vectors * VECTOR_ITEMS)};
    return staging;
}

FN struct vector *own_vector(const item_t *first) { return (struct vector *)first + lane_index(); }

FN const item_t *stage_keys(struct vector *stage, const item_t *keys, u32 count) {
    const struct staging staging = staging_for(stage, keys, count);
    struct vector *const to = (struct vector *)pinned_shared(own_vector(staging.keys + staging.head));
    const struct vector *const from = (const struct vector *)pinned(own_vector(keys + staging.head));
    UNROLL
    for (i32 at = 0; at < SHORT_VECTORS; at += WARP)
        if (at < (i32)(staging.vectors - lane_index())) start_vector_copy(to + at, from + at);
    if (staging.loose < count) staging.keys[staging.loose] = keys[staging.loose];
    finish_copies();
    warp_sync();
    return staging.keys;
}

/* Each thread's `keys` go to `output + start`. */
FN void write_short(struct vector *stage, item_t *output, u32 count, u32 start, u32 length, const bits_t *keys) {
    const struct staging staging = staging_for(stage, output, count);
    item_t *const own = (item_t *)pinned_shared(staging.keys + start);
    UNROLL
    for (u32 at = 0; at < SHORT; at++)
        if (at < length) own[at] = (item_t)bits_of(keys[at], item_order());
    warp_sync();
    const struct vector *const from = own_vector(staging.keys + staging.head);
    struct vector *const to = (struct vector *)pinned(own_vector(output + staging.head));
    UNROLL
    for (i32 at = 0; at < SHORT_VECTORS; at += WARP)
        if (at < (i32)(staging.vectors - lane_index())) to[at] = from[at];
    if (staging.loose < count) output[staging.loose] = staging.keys[staging.loose];
    warp_sync();
}

struct bounds {
    offset_t begin, end;
};

/* Of this lane's segment. Those past the last are empty. */
FN struct bounds own_segment(const struct sort_params *params, i64 first) {
    const i64 segment = min_i64(first + lane_index(), params->segments);
    const struct bounds bounds = {(offset_t)offset_at(params, segment),
                                  (offset_t)offset_at(params, segment + (segment < params->segments))};
    return bounds;
}

/* Sorts the segments of all lanes and says so, or writes nothing. */
FN bool sort_group(struct vector *stage, const struct sort_params *params, struct bounds own) {
    if (warp_ballot(own.end - own.begin > SHORT)) return false;
    const u32 start = (u32)own.begin - uniform((u32)own.begin), length = (u32)(own.end - own.begin);
    const u32 count = lane_read(start + length, WARP - 1);
    const offset_t begin = own.begin - start;
    const item_t *const input = (const item_t *)params->buffers[INPUT_BUFFER].keys + begin;
    const item_t *const staged = (item_t *)pinned_shared(stage_keys(stage, input, count) + start);
    bits_t keys[SHORT];
    bool bare = true;
    UNROLL
    for (u32 at = 0; at < SHORT; at++) {
        keys[at] = at < length ? key_of(staged[at], item_order()) : BEST_KEY;
        if (at < length) bare &= is_bare(staged[at]);
    }
    warp_sync();
    if (FORMAT != 0 && warp_ballot(!bare)) return false;
    sort_short(keys);
    write_short(stage, (item_t *)params->buffers[OUTPUT_BUFFER].keys + begin, count, start, pinned_word(length), keys);
    return true;
}

KERNEL(sort_short_segments, struct sort_params) {
    struct vector *const stage = (struct vector *)shared_memory(team_warp() * SHORT_STAGE_BYTES(ITEM_BYTES));
    u32 *const left = &params.lists.progress->groups_left;
    const u32 groups = (u32)divide_up(params.segments, WARP), stride = block_count() * TEAM_WARPS;
    u32 group = block_index() * TEAM_WARPS + uniform(team_warp());
    struct bounds own = own_segment(&params, (i64)group * WARP);
    await_previous_launch(); /* the next may not start early, as it would keep this one's smaller shared memory */
    NO_UNROLL
    for (u32 round = 0; group < groups; group += stride, round++) {
        const struct bounds next = own_segment(&params, (i64)(group + stride) * WARP);
        if (round % POLL_ROUNDS == 0 && groups - group <= uniform(load_relaxed(left))) return;
        if (!sort_group(stage, &params, own)) {
            if (lane_index() == 0 && groups - group > load_relaxed(left)) global_max(left, groups - group);
            return;
        }
        own = next;
    }
}
