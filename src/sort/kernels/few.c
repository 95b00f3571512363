/* Sorts a few thousand items, whole, in rows or in segments, with all multiprocessors. The output must not be the
 * input. */
#include "sort/kernels/offsets.h"

#define NEAR_BLOCKS 3

struct key {
    bits_t value;
#if SEGMENTED
    u32 segment; /* counts from that of the block's first key */
#endif
};

/* The items among which a block's own have their places: a row, or all segments that it has a part of. */
struct row {
    const struct sort_params *params;
    u32 begin, count, first;
    u32 sorted_begin, sorted_end; /* items outside are in no segment */
    const u32 *segments;          /* of the block's own keys */
};

FN struct key row_key(const struct row *row, u32 at) {
    const u32 position = row->begin + at;
    const bits_t value = item_key(row->params, ((const item_t *)row->params->buffers[INPUT_BUFFER].keys)[position]);
#if SEGMENTED
    const struct key key = {position >= row->sorted_begin && position < row->sorted_end ? value : 0,
                            row->segments[min_u32(at - min_u32(at, row->first), OWN - 1)]};
#else
    const struct key key = {value};
#endif
    return key;
}

FN bool precedes(struct key a, struct key b) {
#if SEGMENTED
    return ((rank_t)a.segment << KEY_BITS | a.value) < ((rank_t)b.segment << KEY_BITS | b.value);
#else
    return a.value < b.value;
#endif
}

#include "simt/search.h"

struct few_shared {
    struct search_shared search;
    u32 segments[OWN], heads[OWN / WARP], begin, end;
};
static_assert(sizeof(struct few_shared) <= SHARED_BYTES, "the host reserves enough shared memory");

FN struct row own_row(const struct sort_params *params) {
    const u32 count = (u32)params->row_items;
    const struct row row = {
        params, block_index() / params->row_chunks * count, count, block_index() % params->row_chunks * OWN, 0, 0,
        nullptr};
    return row;
}

/* Every block reads all offsets, which is quicker than a search. It takes them as cuts, in any order. */
FN struct row own_segments(struct few_shared *shared, const struct sort_params *params) {
    const u32 first = block_index() * OWN, count = (u32)params->count, segments = (u32)params->segments;
    const u32 sorted_begin = (u32)offset_at(params, 0), sorted_end = (u32)offset_at(params, segments);
    u32 begin = 0, end = count;
    if (thread_index() < OWN / WARP) shared->heads[thread_index()] = 0;
    if (thread_index() == 0) shared->begin = 0, shared->end = count;
    if (thread_index() < NEAR_BLOCKS) /* the keys of this block and its neighbours */
        prefetch_line((const item_t *)params->buffers[INPUT_BUFFER].keys +
                      clamp_i64((i64)first + OWN / 2 + ((i32)thread_index() - NEAR_BLOCKS / 2) * OWN, 0, count - 1));
    u32 cut = (u32)offset_at(params, min_u32(thread_index(), segments));
    block_sync();
    NO_UNROLL
    for (u32 at = thread_index(); at <= segments;) {
        at += THREADS;
        const u32 next = at <= segments ? (u32)offset_at(params, at) : 0;
        if (cut <= first)
            begin = max_u32(begin, cut);
        else if (cut >= first + OWN)
            end = min_u32(end, cut);
        else if (cut < count)
            shared_or(&shared->heads[(cut - first) / WARP], 1u << cut % WARP);
        cut = next;
    }
    begin = warp_max(begin);
    end = warp_min(end);
    if (lane_index() == 0 && begin > 0) shared_max(&shared->begin, begin);
    if (lane_index() == 0 && end < count) shared_min(&shared->end, end);
    block_sync();
    NO_UNROLL
    for (u32 own = thread_index(); own < OWN; own += THREADS) {
        struct heads heads = {shared->heads[own / WARP], 0};
        UNROLL
        for (u32 word = 0; word + 1 < OWN / WARP; word++)
            heads.before += word < own / WARP ? bit_count(shared->heads[word]) : 0;
        shared->segments[own] = heads_up_to_lane(heads);
    }
    block_sync();
    begin = shared->begin;
    const struct row row = {params,       begin,      shared->end - begin, first - begin,
                            sorted_begin, sorted_end, shared->segments};
    return row;
}

KERNEL(sort_few, struct sort_params) {
    struct few_shared *const shared = (struct few_shared *)shared_memory(0);
    const struct columns input = params.buffers[INPUT_BUFFER], output = params.buffers[OUTPUT_BUFFER];
    const struct row row = SEGMENTED ? own_segments(shared, &params) : own_row(&params);
    const u32 in_row = min_u32(own_position(row.first), row.count - 1), own = row.begin + in_row;

    const i32 lane = (i32)(thread_index() % KEY_LANES);
    const word_t *const value = (const word_t *)input.values + own * VALUE_WORDS;
    const item_t bits = ((const item_t *)input.keys)[own];
    const word_t word = INDICES || lane >= VALUE_WORDS ? (word_t)(SEGMENTED ? own : in_row) : value[lane];
    const u32 place = row.begin + search_place(&shared->search, &row, row.count, row.first);
    if (own_position(row.first) >= row.count) return;

    if (lane == 0 && params.wants_keys) ((item_t *)output.keys)[place] = bits;
    NO_UNROLL
    for (i32 at = lane; at < VALUE_WORDS; at += KEY_LANES)
        ((word_t *)output.values)[place * VALUE_WORDS + at] = at == lane ? word : value[at];
}
