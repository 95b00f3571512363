/* Reduces few segments, with a block for each.
 *
 * Where one could be too long for a block, an earlier launch has a block for each chunk of the input, which leaves the
 * chunk's tally. The block of a long segment then reduces only its ends, and joins the whole chunks between them. */
#include "reduce/kernels/offsets.h"
#include "reduce/kernels/part.h"

FN void prefetch_stretch(const struct reduce_params *params, i64 start, i64 end) {
    if (thread_index() == 0 && start < end) prefetch_items(params->in, start, (u32)(end - start), IN_BYTES);
}

FN i64 segment_holding(const struct reduce_params *params, i64 position) {
    if (block_index() == 0 && thread_index() == WARP) /* for the search's later steps, and the next launch */
        prefetch_items(params->offsets.data, 0, (u32)params->segments, OFFSET_BYTES);
    const i64 positions[2] = {position, position};
    i64 found[2];
    search(params, 0, positions, found);
    return min_i64(found[0], params->segments - 1);
}

FN struct stretch stretch_of(const struct reduce_params *params, i64 segment) {
    const i64 start = offset_at(params, segment);
    const struct stretch stretch = {start, max_i64(start, offset_at(params, segment + 1))};
    return stretch;
}

FN bool is_long(const struct reduce_params *params, struct stretch segment) {
    return !ONE_LAUNCH && segment.end - segment.start > params->lone_items;
}

/* What the block of a chunk reduces. Only one that lies within a long segment is needed, but finding that out takes a
 * microsecond. */
FN struct stretch part_of_chunk(const struct reduce_params *params) {
    const i64 start = block_index() * params->block_items;
    struct stretch part = {start, min_i64(start + params->block_items, params->count)};
    if (!params->guessed_items) return part;
    prefetch_stretch(params, start, min_i64(start + params->guessed_items, params->count));
    const struct stretch segment = stretch_of(params, segment_holding(params, start));
    if (!is_long(params, segment) || segment.start > start || segment.end < part.end) part.end = start;
    return part;
}

/* The number of the chunk that holds `position`. */
FN u32 chunk_at(const struct reduce_params *params, i64 position) { return (u32)position / (u32)params->block_items; }

/* For thread 0, which gives the tallies of what lies before and after a segment's whole chunks. */
FN struct tally join_chunks(struct block_shared *shared, const struct reduce_params *params, u32 first, u32 end,
                            struct tally before, struct tally after) {
    await_previous_launch();
    const struct tally chunks = join_blocks(shared, (const struct tally *)params->tiles.state + first, end - first);
    return thread_index() == 0 ? join(join(before, chunks), after) : after;
}

KERNEL(reduce_few_segments, struct reduce_params) {
    struct block_shared *const shared = (struct block_shared *)shared_memory(0);
    const bool has_segment = ONE_LAUNCH || params.is_last_launch;
    struct stretch segment = {0, 0}, part;
    if (__builtin_expect(has_segment, true)) {
        part = segment = stretch_of(&params, block_index());
    } else {
        let_next_launch_start();
        part = part_of_chunk(&params);
    }
    const bool has_chunks = is_long(&params, segment);
    const u32 first = has_chunks ? chunk_at(&params, segment.start + params.block_items - 1) : 0;
    const u32 end = has_chunks ? chunk_at(&params, segment.end) : 0;
    if (has_chunks) part.end = first * params.block_items;
    if (ONE_LAUNCH) prefetch_stretch(&params, part.start + TILE_ITEMS, part.end);

    /* A loop over the two ends keeps the code to one copy. */
    struct tally before = no_tally(), tally;
    NO_UNROLL
    for (bool is_second = false;; is_second = true) {
        tally = part.start < part.end ? reduce_part(shared, &params, part, 0, 1) : no_tally();
        if (has_chunks) block_sync(); /* the warps' tallies have been read */
        if (!has_chunks || is_second) break;
        before = tally;
        part.start = end * params.block_items;
        part.end = segment.end;
    }
    if (!has_segment) {
        if (thread_index() == 0) ((struct tally *)params.tiles.state)[block_index()] = tally;
        return;
    }

    if (has_chunks) tally = join_chunks(shared, &params, first, end, before, tally);
    if (thread_index() == 0) write_result(&params, block_index(), tally.filled, tally.value, segment.start);
    if (!ONE_LAUNCH && block_index() == 0) await_previous_launch(); /* the stream must wait for its writes too */
}
