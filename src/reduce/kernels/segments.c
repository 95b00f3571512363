/* Reduces segments of any mix of lengths. Of the segments that end in a warp's piece, only the first needs the prefix.
 */
#define HAS_HEADS 1
#include "reduce/kernels/piece.h"
#include "reduce/kernels/stream.h"
#include "simt/prefix.h"

/* All lanes read their items before any writes values over them. */
union buffer {
    value_t values[ROUND_ITEMS]; /* since the last head, up to each item */
    in_t items[ROUND_ITEMS];
};

struct stage {
    union buffer buffers[2];
    u32 heads[2 * WARP]; /* for each lane; and in one more word, whether a segment ends with the round */
};
static_assert(STAGES_START + WARPS * sizeof(struct stage) <= SHARED_BYTES, "the host reserves enough shared memory");

#define NO_END 0x7fffffff

struct progress {
    i32 first;             /* item of the round */
    i32 segment, next_end; /* the next segment to end, and where it does */
    struct carry carry;
    value_t pending;      /* of the lane's latest segment, until those of all lanes can be written at once */
    struct carry opening; /* the piece's own part of its first segment, in that segment's lane */
};

FN i32 end_of(const struct piece *piece, i32 segment) {
    return segment < piece->segments ? bound_of(piece, segment + 1) : NO_END;
}

/* Notes a head after each segment that ends in the round, and returns the first segment that does not. */
FN i32 mark_ends(struct stage *stage, const struct piece *piece, struct progress *progress) {
    const i32 lane = (i32)lane_index();
    stage->heads[lane] = stage->heads[WARP + lane] = 0;
    warp_sync();
    for (i32 segment = progress->segment;; segment += WARP) {
        const i32 end = end_of(piece, segment + lane);
        if (segment + lane + OFFSETS_AHEAD < piece->segments)
            prefetch_line(piece->offsets + segment + lane + OFFSETS_AHEAD);
        const u32 position = (u32)GREATER(end - progress->first, 0), later = warp_ballot(position > ROUND_ITEMS);
        if (position <= ROUND_ITEMS) shared_or(&stage->heads[position / ITEMS], 1u << position % ITEMS);
        if (!later) continue;
        const u32 count = trailing_zeros(later);
        progress->next_end = (i32)lane_read((u32)end, count);
        warp_sync();
        return segment + (i32)count;
    }
}

/* Only the last value before each head is of use, so only that gets what earlier lanes carry. */
FN void scan_between_heads(union buffer *buffer, i64 first, u32 heads, struct carry *carry) {
    in_t items[ITEMS];
    read_element(items, buffer->items, lane_index(), sizeof items);
    if (sizeof(value_t) > sizeof(in_t)) warp_sync();
    const i64 position = first + lane_index() * ITEMS;
    value_t values[ITEMS];
    values[0] = value_of(items[0], position);
    UNROLL
    for (u32 at = 1; at < ITEMS; at++) {
        values[at] = value_of(items[at], position + at);
        if (!(heads >> at & 1)) values[at] = combine(values[at - 1], values[at]);
    }
    write_element(buffer->values, lane_index(), values, sizeof values);
    const struct carry before = carry_into_lane(carry, values[ITEMS - 1], heads != 0);
    if (before.filled && !(heads & 1)) {
        value_t *const last = &buffer->values[lane_index() * ITEMS + LESSER(trailing_zeros(heads), ITEMS) - 1];
        *last = combine(before.value, *last);
    }
    warp_sync();
}

/* Counted from the piece's first segment, this lane's among the 32 neighbours that hold `segment`. */
FN i32 segment_of_lane(const struct piece *piece, i32 segment) {
    return segment - (i32)(((u32)piece->first_segment + (u32)segment) % WARP) + (i32)lane_index();
}

/* Results leave 32 at a time, since stores of parts of a sector slow the reads down. */
FN void write_segments(const union buffer *buffer, const struct reduce_params *params, const struct piece *piece,
                       i32 segment_end, struct progress *progress) {
    NO_UNROLL
    for (i32 own = segment_of_lane(piece, progress->segment); progress->segment < segment_end; own += WARP) {
        const bool has_ended = own >= 0 && own < segment_end;
        const i32 end = has_ended ? bound_of(piece, own + 1) : 0, line_end = own - (i32)lane_index() + WARP;
        if (has_ended && own >= progress->segment)
            progress->pending = buffer->values[min_u32((u32)(end - progress->first - 1), ROUND_ITEMS - 1)];
        progress->segment = LESSER(line_end, segment_end);
        if (!has_ended || progress->segment < LESSER(line_end, piece->segments)) continue;

        const i32 start = bound_of(piece, own);
        const struct carry result = {end > start, progress->pending};
        if (own > 0)
            write_result(params, piece->first_segment + own, result.filled, result.value, (i64)piece->origin + start);
        else
            progress->opening = result;
    }
}

/* For a round in which a segment or the piece starts or ends. What lies outside the piece is all heads. */
FN void cut_round(struct stage *stage, union buffer *buffer, const struct reduce_params *params,
                  const struct piece *piece, struct progress *progress) {
    const i32 segment_end = mark_ends(stage, piece, progress), end = LESSER(piece->high - progress->first, ROUND_ITEMS);
    u32 heads = stage->heads[lane_index()];
    if (end < ROUND_ITEMS) heads |= items_from(end);
    if (progress->first < piece->low) heads |= LANE_BITS & ~items_from(piece->low - progress->first + 1);
    scan_between_heads(buffer, (i64)piece->origin + progress->first, heads, &progress->carry);
    write_segments(buffer, params, piece, segment_end, progress);

    const bool ends_with_segment = stage->heads[end / ITEMS] >> end % ITEMS & 1;
    progress->carry.filled = !ends_with_segment && piece->high > piece->low;
    if (progress->carry.filled && end < ROUND_ITEMS) progress->carry.value = buffer->values[end - 1];
}

FN void reduce_piece(struct stage *stage, const struct reduce_params *params, const struct piece *piece,
                     struct skew skew, struct progress *progress) {
    const char *const items = item_at(params->in, piece->origin);
    u32 turn = 0;
    do {
        const i32 next = progress->first + ROUND_ITEMS;
        skew = turn_round(stage->buffers[turn].items, skew, stage->buffers[turn ^ 1].items, item_at(items, next),
                          piece->high - next);
        if (progress->first >= piece->low && next <= piece->high && next < progress->next_end)
            fold_round(&progress->carry, stage->buffers[turn].items, (i64)piece->origin + progress->first, 0);
        else
            cut_round(stage, &stage->buffers[turn], params, piece, progress);
        turn ^= 1;
        progress->first = next;
    } while (progress->first < piece->high);
}

KERNEL(reduce_segments, struct reduce_params) {
    const u32 warp = warp_in_block();
    struct block_shared *const shared = (struct block_shared *)shared_memory(0);
    struct stage *const stage = (struct stage *)shared_memory(STAGES_START + warp * sizeof(struct stage));
    const i64 start = offset_at(&params, 0), stop = offset_at(&params, params.segments);
    const u32 tile = claim_tile(&params.tiles, shared);
    const struct piece piece = piece_of(&params, start, stop, tile * WARPS + warp);

    const struct skew skew = start_round(stage->buffers[0].items, item_at(params.in, piece.origin), piece.high);
    struct progress progress = {0, 0, end_of(&piece, 0), {false, no_value()}, no_value(), {false, no_value()}};
    reduce_piece(stage, &params, &piece, skew, &progress);

    const struct tally own = {piece.segments > 0, progress.carry.filled, progress.carry.value};
    const struct tally prefix = prefix_of_warp(&params.tiles, shared, tile, warp, own, true);
    if (!own.heads || segment_of_lane(&piece, 0) != 0) return;
    const struct tally opening = {0, progress.opening.filled, progress.opening.value}, all = join(prefix, opening);
    write_result(&params, piece.first_segment, all.filled, all.value, offset_at(&params, piece.first_segment));
}
