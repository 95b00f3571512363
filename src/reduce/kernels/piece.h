/* Items and segment ends, merged by position, are one sequence. Warps take equal pieces of it, whatever the lengths. */
#ifndef CPRIM_REDUCE_KERNELS_PIECE_H
#define CPRIM_REDUCE_KERNELS_PIECE_H

#include "reduce/kernels/offsets.h"

/* In items, so that rounds start at a sector if the input does. A piece of structs.c is one round, with no room for
 * more. */
#define ORIGIN_ALIGNMENT (IN_SHARED ? 1 : 32)

/* The items from `low` to `high`, counted from `origin`, and the ends of so many segments. */
struct piece {
    offset_t origin;
    i32 low, high, segments;
    i64 first_segment;
    const offset_t *offsets; /* from that segment's on */
};

/* Where the piece's segment `number` starts, counted from the origin and clamped to the piece. */
FN i32 bound_of(const struct piece *piece, i32 number) {
    const offset_t offset = READ_ONLY(piece->offsets + number);
    return (i32)(LESSER(GREATER(offset, piece->origin + piece->low), piece->origin + piece->high) - piece->origin);
}

/* `start` and `stop` are the first and the last offset. Offsets that fall give pieces that overlap or leave gaps, but
 * none that is too long or out of bounds. */
FN struct piece piece_of(const struct reduce_params *params, i64 start, i64 stop, u32 number) {
    stop = max_i64(start, stop);
    const i64 total = stop - start + params->segments;
    const i64 length = IN_SHARED ? WARP_ITEMS : divide_up(total, (i64)params->tiles.count * WARPS);
    const i64 steps[2] = {start + min_i64(number * length, total), start + min_i64((number + 1) * length, total)};
    i64 found[2];
    search(params, 1, steps, found);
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
