/* Sorts whatever fits a block's shared memory: short rows, short segments, or the leaves that partition.c left. */
#include "sort/kernels/marks.h"
#include "sort/kernels/segments.h"
#include "sort/kernels/tidy.h"

struct tiles_shared {
    struct places_shared places;
    struct team_slots team;
    struct heads heads[HEAD_WORDS];
    leaf_t next[2]; /* what the block takes after its tile, or 0; tiles take turns between the two */
};
static_assert(sizeof(struct tiles_shared) <= SHARED_BYTES, "the host reserves enough shared memory");

FN struct stretch segment_of(const struct places_shared *shared, const struct tile *tile, u32 item) {
    if (TILES == SEGMENT_TILES) return segment_at(((const struct tiles_shared *)shared)->heads, shared->words, item);
    const bool packed = TILES == PACKED_ROWS;
    const struct stretch row = {packed ? row_start(tile_position(item), tile->period) : 0,
                                packed ? tile->period : tile->count};
    return row;
}

/* A bit for each position of this thread's window, and the next, that starts a segment. */
FN u32 window_heads(const struct tiles_shared *shared, const struct tile *tile) {
    if (TILES == SEGMENT_TILES) return heads_from(shared->heads, window_start());
    if (TILES != PACKED_ROWS) return 0;
    const i32 first = window_start();
    u32 heads = 0;
    NO_UNROLL
    for (i32 head = first > 0 ? (i32)(row_start(first - 1, tile->period) + tile->period) : 0; head <= first + WINDOW;
         head += (i32)tile->period)
        heads |= 1u << (head - first);
    return heads;
}

FN bool needs_bins(const struct tiles_shared *shared, const struct tile *tile) {
    if (TILES == SEGMENT_TILES) return has_crowded_segment(shared->heads, tile->count);
    return TILES != PACKED_ROWS || tile->period > CROWD;
}

/* All of a tile's keys, or words, are read before any is written, so the output may be the source. */
FN void move_items(struct tiles_shared *shared, const struct sort_params *params, const struct tile *tile,
                   const u32 *places) {
    const u32 of_warp = team_warp() * (WARP * ITEMS);
    if (!VALUE_WORDS || params->wants_keys) {
        bits_t keys[ITEMS];
        load_keys(tile, keys);
        block_sync();
        UNROLL
        for (u32 item = 0; item < ITEMS; item++) shared->places.tags[places[item]] = keys[item];
        block_sync();
        store_keys(params, tile, shared->places.tags + of_warp);
    }
    NO_UNROLL
    for (i32 word = 0; word < VALUE_WORDS; word++) {
        stage_words(&shared->places, tile, word, places);
        store_words(params, tile, word, shared->places.values + of_warp);
    }
}

FN void prefetch_next(const struct sort_params *params, const leaf_t *next) {
    if (!next || thread_index() > 0) return;
    finish_copies();
    const struct tile tile = leaf_tile(params, *next);
    prefetch_keys(tile.source, tile.begin, tile.count);
}

/* `keys` are the tile's. They are read a second time, from the cache, which spares registers. Prefetches come late,
 * since the L2 cache keeps a line for only a few microseconds while all blocks stream. */
FN void sort_tile(struct team *team, struct tiles_shared *shared, const struct sort_params *params,
                  const struct tile *tile, bits_t *keys, const leaf_t *next) {
    u32 spots[ITEMS], fullest = TILES == PACKED_ROWS ? tile->period : CROWD;
    bool plain = BARE_KEYS || HAS_MARKS;
    UNROLL
    for (u32 item = 0; item < ITEMS; item++) {
        plain &= is_plain(keys[item]);
        keys[item] = item_key(params, keys[item]);
        spots[item] = tile_position(item);
    }
    if ((BARE_KEYS || HAS_MARKS) && FORMAT != 0) plain = !block_sync_any(!plain);

    const bool bare = BARE_KEYS && plain;
    struct key_range range = no_keys();
    if (!bare || needs_bins(shared, tile)) {
        struct verdicts verdicts = {0, 0, 0, 0, 0, 0};
        fullest = find_bins(team, &shared->places, params, tile, bare, keys, spots, &range, &verdicts);
        prefetch_values(tile);
        if (!bare && !(plain && fullest <= CROWD && fits_marks(range))) {
            compare_in_bins(team, &shared->places, fullest, keys, spots);
            prefetch_next(params, next);
            move_items(shared, params, tile, spots);
            return;
        }
        if (bare && fullest > CROWD) place_bare_keys(&shared->places, params, tile, &verdicts, spots);
        load_item_keys(params, tile, keys);
        if (HAS_MARKS) mark_keys(keys, range.low);
        if (fullest <= CROWD) {
            UNROLL
            for (u32 item = 0; item < ITEMS; item++) spots[item] = shared_next(bin_at(&shared->places, spots[item]));
        }
    }
    prefetch_next(params, next);
    const bits_t *const sorted =
        tidy_keys(shared->places.windows, tile, keys, spots, min_u32(fullest, CROWD), window_heads(shared, tile));
    if (HAS_MARKS)
        follow_marks(&shared->places, params, tile, sorted, range.low);
    else
        store_keys(params, tile, sorted);
}

FN void sort_rows(struct team *team, struct tiles_shared *shared, const struct sort_params *params) {
    const i64 items = params->span * params->row_items, begin = block_index() * items;
    const struct tile tile = {params->buffers[INPUT_BUFFER], begin, (u32)min_i64(items, params->count - begin), 0,
                              (u32)params->row_items};
    bits_t keys[ITEMS];
    load_keys(&tile, keys);
    sort_tile(team, shared, params, &tile, keys, nullptr);
}

FN void sort_segments(struct team *team, struct tiles_shared *shared, const struct sort_params *params) {
    const struct columns input = params->buffers[INPUT_BUFFER];
    await_previous_launch();
    copy_loose_items(params);
    const i64 first = first_unsorted(params);
    if (first >= params->segments) return;
    i64 span[2];
    find_span(team, params, span);
    span[0] = max_i64(span[0], first);
    if (params->count > TILE) list_long_segments(params, span[0], span[1]);
    NO_UNROLL
    for (i64 segment = span[0]; segment < span[1];) {
        const i64 begin = offset_at(params, segment);
        if (begin == params->count) return;
        if ((u64)(offset_at(params, segment + 1) - begin) > TILE) {
            segment++;
            continue;
        }
        /* Keys are on their way before the tile's end is known. Those past it only widen its range. */
        struct tile tile = {input, begin, (u32)min_i64(TILE, params->count - begin), 0, 0};
        bits_t keys[ITEMS];
        load_keys(&tile, keys);
        segment += mark_heads(team, shared->heads, params, begin, segment, span[1]);
        tile.count = list_heads(team, shared->heads, shared->places.words);
        const i64 end = begin + tile.count;
        if (thread_index() == 0)
            *shared->next = segment < span[1] ? leaf_of(end, min_i64(TILE, params->count - end), INPUT_BUFFER) : 0;
        if (tile.count) sort_tile(team, shared, params, &tile, keys, shared->next);
    }
}

/* Leaves differ in length and in rounds, so after its first a block takes them by ticket. The leaf is there after
 * finish_copies. */
FN void request_leaf(const struct sort_lists *lists, u32 count, leaf_t *next) {
    const u32 at = count > block_count() ? block_count() + take_ticket(&lists->progress->leaf_tickets) : count;
    if (at >= count) *next = 0;
    UNROLL
    for (u32 word = 0; word < 2 && at < count; word++)
        start_copy((u32 *)next + word, (const u32 *)&lists->leaves[at] + word);
}

FN void sort_leaves(struct team *team, struct tiles_shared *shared, const struct sort_params *params) {
    await_previous_launch();
    const struct sort_lists *const lists = &params->lists;
    leaf_t leaf = lists->leaves[block_index()];
    const u32 count = min_u32(lists->progress->leaves, lists->max_leaves);
    if (block_index() >= count) return;
    NO_UNROLL
    for (u32 turn = 0; leaf; leaf = shared->next[turn], turn ^= 1) {
        const struct tile tile = leaf_tile(params, leaf);
        bits_t keys[ITEMS];
        load_keys(&tile, keys);
        if (thread_index() == 0) request_leaf(lists, count, &shared->next[turn]);
        if (!(leaf & SORTED_LEAF)) {
            sort_tile(team, shared, params, &tile, keys, &shared->next[turn]);
            continue;
        }
        copy_items(params, tile.source, tile.begin, tile.begin + tile.count, 0);
        finish_copies();
        block_sync();
    }
}

KERNEL(sort_tiles, struct sort_params) {
    struct tiles_shared *const shared = (struct tiles_shared *)shared_memory(0);
    struct team team = {&shared->team, 0};
    if (TILES == SEGMENT_TILES) let_next_launch_start();
    if (TILES == LONE_ROWS || TILES == PACKED_ROWS) sort_rows(&team, shared, &params);
    if (TILES == SEGMENT_TILES) sort_segments(&team, shared, &params);
    if (TILES == LEAF_TILES) sort_leaves(&team, shared, &params);
}
