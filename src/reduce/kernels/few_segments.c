/* Reduces few segments, with a block for each.
 *
 * Where one could be too long for a block, an earlier launch has a block for each chunk of the input. If a chunk starts
 * in a long segment, its block leaves the tally of that segment's part of it. */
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

/* The first chunk that starts at `position` or later. */
FN u32 chunk_from(const struct reduce_params *params, i64 position) {
    return (u32)(position + params->block_items - 1) / (u32)params->block_items;
}

/* What the block of a chunk reduces: nothing, unless the chunk starts in a long segment. */
FN struct stretch part_of_chunk(const struct reduce_params *params) {
    const i64 start = block_index() * params->block_items;
    prefetch_stretch(params, start, min_i64(start + params->guessed_items, params->count));
    const struct stretch segment = stretch_of(params, segment_holding(params, start));
    const bool has_part = is_long(params, segment) && segment.start <= start;
    const struct stretch part = {start, has_part ? min_i64(start + params->block_items, segment.end) : start};
    return part;
}

/* What the block of a segment reduces: all of it, or of a long one what lies before its first chunk. */
FN struct stretch part_of_segment(const struct reduce_params *params, struct stretch segment) {
    if (is_long(params, segment)) segment.end = chunk_from(params, segment.start) * params->block_items;
    return segment;
}

KERNEL(reduce_few_segments, struct reduce_params) {
    struct block_shared *const shared = (struct block_shared *)shared_memory(0);
    struct tally *const tallies = (struct tally *)params.tiles.state;
    const bool has_segment = ONE_LAUNCH || params.is_last_launch;
    struct stretch segment = {0, 0}, part;
    if (__builtin_expect(has_segment, true)) {
        segment = stretch_of(&params, block_index());
        part = part_of_segment(&params, segment);
    } else {
        let_next_launch_start();
        part = part_of_chunk(&params);
    }

    struct tally tally = no_tally();
    if (part.start < part.end) {
        prefetch_stretch(&params, part.start + TILE_ITEMS, part.end);
        tally = reduce_part(shared, &params, part, 0, 1);
    }
    if (!has_segment) {
        if (thread_index() == 0) tallies[block_index()] = tally;
        return;
    }

    if (is_long(&params, segment)) {
        const u32 first = chunk_from(&params, segment.start);
        await_previous_launch();
        block_sync(); /* the warps' tallies have been read */
        const struct tally rest = join_blocks(shared, tallies + first, chunk_from(&params, segment.end) - first);
        if (thread_index() == 0) tally = join(tally, rest);
    }
    if (thread_index() == 0) write_result(&params, block_index(), tally.filled, tally.value, segment.start);
    if (!ONE_LAUNCH && block_index() == 0) await_previous_launch(); /* the stream must wait for its writes too */
}
