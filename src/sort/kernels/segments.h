/* Packing short segments into tiles. Every block takes an equal span of items and segments together. */
#ifndef CPRIM_SORT_KERNELS_SEGMENTS_H
#define CPRIM_SORT_KERNELS_SEGMENTS_H

#include "sort/kernels/offsets.h"
#include "sort/kernels/places.h"
#include "sort/kernels/tasks.h"

#define HEAD_WORDS (TILE / WARP + 1) /* the end of the last segment counts as a head too */
#define OFFSET_LOADS 3
#define LENGTH_LOADS 8
static_assert(HEAD_WORDS <= THREADS, "each word of heads has a thread");

/* The first segment that short.c has left, if that ran. */
FN i64 first_unsorted(const struct sort_params *params) {
    return params->tries_short ? (divide_up(params->segments, WARP) - params->lists.progress->groups_left) * WARP : 0;
}

/* The first segment of this block's span, and of the next one's. Half of the block searches for each. Neighbours get
 * the same answer whatever the offsets are, so every segment is in some span. */
FN void find_span(struct team *team, const struct sort_params *params, i64 *ends) {
    const u32 probes = THREADS / 2, side = thread_index() / probes;
    const i64 target = (block_index() + side) * params->span;
    ends[0] = ends[1] = 0;
    NO_UNROLL
    for (i64 step = params->segments; step > 0;) {
        step /= probes;
        const i64 probe = (side ? ends[1] : ends[0]) + thread_index() % probes * (step + 1) + step;
        const bool before = probe < params->segments && probe + offset_at(params, probe) < target;
        const u32 found = block_sum(team, (u32)before << 16 * side);
        ends[0] += low_half(found) * (step + 1);
        ends[1] += high_half(found) * (step + 1);
    }
    ends[1] = min_i64(ends[1], params->segments);
}

FN void list_long_segment(const struct sort_params *params, i64 segment) {
    const struct sort_lists *const lists = &params->lists;
    const i64 begin = offset_at(params, segment), count = offset_at(params, segment + 1) - begin;
    if (count < 0)
        store_relaxed(&lists->progress->disordered, 1);
    else if (count <= params->leaf_capacity)
        add_leaf(lists, begin, count, INPUT_BUFFER);
    else
        add_node(lists, 0, node_of(begin, count, all_keys(params), chunks_for(lists, count), true));
}

FN void list_long_segments(const struct sort_params *params, i64 first, i64 end) {
    NO_UNROLL
    for (first += thread_index(); first < end; first += LENGTH_LOADS * THREADS) {
        u32 long_ones = 0;
        UNROLL
        for (u32 load = 0; load < LENGTH_LOADS; load++) {
            const i64 segment = first + load * THREADS;
            const i64 count = offset_at(params, min_i64(segment + 1, end)) - offset_at(params, min_i64(segment, end));
            long_ones |= (u32)((u64)count > TILE) << load;
        }
        NO_UNROLL
        for (u32 load = 0; long_ones >> load; load++)
            if (long_ones >> load & 1) list_long_segment(params, first + load * THREADS);
    }
}

/* The blocks share the items that are in no segment. */
FN void copy_loose_items(const struct sort_params *params) {
    NO_UNROLL
    for (u32 side = 0; side < 2; side++) {
        const i64 end = side ? params->count : offset_at(params, 0);
        NO_UNROLL
        for (i64 at = (side ? offset_at(params, params->segments) : 0) + (i64)block_index() * TILE; at < end;
             at += (i64)block_count() * TILE)
            copy_items(params, params->buffers[INPUT_BUFFER], at, min_i64(at + TILE, end), 0);
    }
}

/* Marks the ends of as many segments from `first` on as fit the tile at `begin`, and returns how many those are. */
FN i64 mark_heads(struct team *team, struct heads *heads, const struct sort_params *params, i64 begin, i64 first,
                  i64 end) {
    if (thread_index() < HEAD_WORDS) heads[thread_index()].bits = thread_index() == 0;
    block_sync();
    NO_UNROLL
    for (i64 taken = 0;;) {
        u64 positions[OFFSET_LOADS];
        UNROLL
        for (u32 load = 0; load < OFFSET_LOADS; load++) {
            const i64 segment = first + taken + load * THREADS + thread_index();
            positions[load] = segment < end ? (u64)(offset_at(params, segment + 1) - begin) : ~0ull;
        }
        u32 fitting = 0;
        UNROLL
        for (u32 load = 0; load < OFFSET_LOADS; load++) {
            if (positions[load] > TILE) continue;
            shared_or(&heads[(u32)positions[load] / WARP].bits, 1u << positions[load] % WARP);
            fitting++;
        }
        fitting = block_sum(team, fitting);
        taken += fitting;
        if (fitting < OFFSET_LOADS * THREADS) return taken;
    }
}

/* Lists the positions of the heads, and returns the last, which is the tile's length. */
FN u32 list_heads(struct team *team, struct heads *heads, u32 *positions) {
    u32 bits = thread_index() < HEAD_WORDS ? heads[thread_index()].bits : 0, total = 0;
    u32 number = team_exclusive_sum(team, bit_count(bits), &total);
    if (thread_index() < HEAD_WORDS) heads[thread_index()].before = number;
    NO_UNROLL
    for (; bits; bits &= bits - 1) positions[number++] = thread_index() * WARP + bit_count(~bits & (bits - 1));
    block_sync();
    return positions[total - 1];
}

/* A bit for each of the 32 positions from `first` on that starts a segment. */
FN u32 heads_from(const struct heads *heads, i32 first) {
    const u32 word = (u32)(first + WARP) / WARP;
    const u64 low = word > 0 ? heads[word - 1].bits : 0, high = word < HEAD_WORDS ? heads[word].bits : 0;
    return (u32)((high << WARP | low) >> (u32)first % WARP);
}

/* Whether some segment of the tile has more than CROWD items. It is a barrier too. */
FN bool has_crowded_segment(const struct heads *heads, u32 count) {
    const u32 first = thread_index() * ITEMS;
    const u64 bits = first < count ? (u64)heads_from(heads, first + WARP) << WARP | heads_from(heads, first) : ~0ull;
    u64 near = bits >> 1; /* the positions that have a head among the next CROWD */
    UNROLL
    for (u32 reach = 1; reach < CROWD; reach *= 2) near |= near >> reach;
    return block_sync_any((u32)~near & ((1u << min_u32(count - first, ITEMS)) - 1));
}

/* The start and length of the segment that has this position. */
FN struct stretch segment_at(const struct heads *heads, const u32 *positions, u32 item) {
    const u32 *const next = positions + heads_up_to_lane(heads[thread_index() / WARP * ITEMS + item]);
    const struct stretch segment = {next[-1], next[0] - next[-1]};
    return segment;
}

#endif
