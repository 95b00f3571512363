/* Items and segment ends, merged by position, are one sequence. Warps take equal pieces of it, whatever the lengths. */
#ifndef CPRIM_REDUCE_KERNELS_PIECE_H
#define CPRIM_REDUCE_KERNELS_PIECE_H

#include "reduce/kernels/params.h"
#include "simt/stage.h"

typedef SIGNED_OF(OFFSET_BYTES) offset_t;

#define ORIGIN_ALIGNMENT 32 /* in items, so that rounds start at a sector if the input does */

/* The items from `low` to `high`, counted from `origin`, and the ends of so many segments. */
struct piece {
    offset_t origin;
    i32 low, high, segments;
    i64 first_segment;
    const offset_t *offsets; /* from that segment's on */
};

FN i64 offset_at(const struct reduce_params *params, i64 index) {
    return clamp_i64(READ_ONLY((const offset_t *)params->offsets.data + index), 0, params->count);
}

/* Where the piece's segment `number` starts, counted from the origin and clamped to the piece. */
FN i32 bound_of(const struct piece *piece, i32 number) {
    const offset_t offset = READ_ONLY(piece->offsets + number);
    return (i32)(LESSER(GREATER(offset, piece->origin + piece->low), piece->origin + piece->high) - piece->origin);
}

/* Finds the last index at which offset plus index is at most `steps`: so many segments end before that step. The warp
 * looks for two such indices together, at 32 places each. */
FN void search(const struct reduce_params *params, const i64 steps[2], i64 found[2]) {
    found[0] = found[1] = 0;
    for (i64 span = params->segments + 1; span > 1;) {
        span = (span + WARP - 1) / WARP;
        bool within[2];
        UNROLL
        for (u32 end = 0; end < 2; end++) {
            const i64 index = found[end] + lane_index() * span;
            within[end] =
                offset_at(params, min_i64(index, params->segments)) + index <= steps[end] && index <= params->segments;
        }
        UNROLL
        for (u32 end = 0; end < 2; end++) found[end] += (31 - leading_zeros(warp_ballot(within[end]) | 1)) * span;
    }
}

/* `start` and `stop` are the first and the last offset. Offsets that fall give pieces that overlap or leave gaps, but
 * none that is too long or out of bounds. */
FN struct piece piece_of(const struct reduce_params *params, i64 start, i64 stop, u32 number) {
    stop = max_i64(start, stop);
    const i64 total = stop - start + params->segments, length = divide_up(total, (i64)params->tiles.count * WARPS);
    const i64 steps[2] = {start + min_i64(number * length, total), start + min_i64((number + 1) * length, total)};
    i64 found[2];
    search(params, steps, found);
    const i64 low = clamp_i64(steps[0] - found[0], start, stop), origin = low & -ORIGIN_ALIGNMENT;
    const i64 high = clamp_i64(steps[1] - found[1], low, min_i64(low + length, stop));
    const struct piece piece = {(offset_t)origin,
                                (i32)(low - origin),
                                (i32)(high - origin),
                                (i32)clamp_i64(found[1] - found[0], 0, length),
                                found[0],
                                (const offset_t *)params->offsets.data + found[0]};
    return piece;
}

#endif
