#include "core/gather.h"

#include "core/loops.h"
#include "tuning/fold_cpu.h"

#include <stdlib.h>
#include <string.h>

void cprim_merge_axes(struct strided *items) {
    int rank = 0;
    for (int at = 0; at < items->rank; at++) {
        struct strided_axis axis = items->axes[at];
        if (axis.size == 1) continue;
        if (rank && items->axes[rank - 1].stride == axis.size * axis.stride) axis.size *= items->axes[--rank].size;
        items->axes[rank++] = axis;
    }
    if (!rank) items->axes[rank++] = (struct strided_axis){1, 1};
    items->rank = rank;
}

/* An axis that only repeats items counts as the widest. */
static bool is_closer(struct strided_axis one, struct strided_axis other) {
    return (u64)llabs(one.stride) - 1 < (u64)llabs(other.stride) - 1;
}

bool cprim_order_by_address(const struct strided *items, struct strided *ordered) {
    bool changed = false;
    *ordered = *items;
    for (int at = 0; at < items->rank; at++) {
        const struct strided_axis axis = items->axes[at];
        int place = at;
        for (; place && is_closer(ordered->axes[place - 1], axis); place--)
            ordered->axes[place] = ordered->axes[place - 1];
        ordered->axes[place] = (struct strided_axis){axis.size, llabs(axis.stride)};
        if (axis.stride < 0) ordered->data += (axis.size - 1) * axis.stride * items->bytes;
        changed |= place != at || axis.stride < 0;
    }
    cprim_merge_axes(ordered);
    return changed;
}

/* How many items one step along `axis` passes. */
static i64 items_within(const struct strided *items, int axis) {
    i64 count = 1;
    while (++axis < items->rank) count *= items->axes[axis].size;
    return count;
}

int64_t cprim_gather_bytes(const struct strided *items) {
    for (int at = 0; at + 1 < items->rank; at++)
        if (is_closer(items->axes[at], items->axes[items->rank - 1]))
            return min_i64(items_within(items, at), GATHER_BYTES / GATHER_COLUMN_BYTES) * GATHER_COLUMN_BYTES;
    return 0;
}

/* A matrix to copy, whose rows come out `pitch` items apart. */
struct block {
    struct strided_axis rows, columns;
    i64 pitch;
};

typedef u8 vector [[gnu::vector_size(GATHER_VECTOR_BYTES)]];
typedef u16 vector_of_2 [[gnu::vector_size(GATHER_VECTOR_BYTES)]];
typedef u32 vector_of_4 [[gnu::vector_size(GATHER_VECTOR_BYTES)]];
typedef u64 vector_of_8 [[gnu::vector_size(GATHER_VECTOR_BYTES)]];

/* Strides are in items. */
HOT void copy_items(i64 bytes, const char *restrict in, i64 in_stride, i64 count, char *restrict out, i64 out_stride) {
#pragma GCC unroll 4
    for (i64 at = 0; at < count; at++) memcpy(out + at * out_stride * bytes, in + at * in_stride * bytes, bytes);
}

HOT vector load_spread(i64 bytes, const char *in, i64 stride) {
    vector of_1 = {};
    vector_of_2 of_2 = {};
    vector_of_4 of_4 = {};
    vector_of_8 of_8 = {};
#pragma GCC unroll 16
    for (i64 at = 0; at < GATHER_VECTOR_BYTES / bytes; at++) {
        u64 item = 0;
        memcpy(&item, in + at * stride * bytes, bytes);
        if (bytes == 1) of_1[at] = (u8)item;
        if (bytes == 2) of_2[at] = (u16)item;
        if (bytes == 4) of_4[at] = (u32)item;
        if (bytes == 8) of_8[at] = item;
    }
    return of_1 | (vector)of_2 | (vector)of_4 | (vector)of_8;
}

/* A store for each item would set the pace. */
HOT void copy_row(i64 bytes, const char *in, i64 stride, i64 count, char *out) {
    const i64 side = GATHER_VECTOR_BYTES / bytes;
    i64 at = 0;
#pragma GCC unroll 2
    for (; at + side <= count; at += side) {
        const vector items = load_spread(bytes, in + at * stride * bytes, stride);
        memcpy(out + at * bytes, &items, sizeof items);
    }
    if (at < count) copy_items(bytes, in + at * stride * bytes, stride, count - at, out + at * bytes, 1);
}

/* Where byte `at` comes from when the items of two vectors take turns, starting at byte `from` of each. */
#define PICK(at, bytes, from)                                                                                          \
    ((at) / (bytes) % 2 * GATHER_VECTOR_BYTES + (from) + (at) / (bytes) / 2 * (bytes) + (at) % (bytes))
#define PICK_4(at, ...)                                                                                                \
    PICK(at, __VA_ARGS__), PICK((at) + 1, __VA_ARGS__), PICK((at) + 2, __VA_ARGS__), PICK((at) + 3, __VA_ARGS__)
#define PICK_16(...) PICK_4(0, __VA_ARGS__), PICK_4(4, __VA_ARGS__), PICK_4(8, __VA_ARGS__), PICK_4(12, __VA_ARGS__)
#define INTERLEAVE(a, b, bytes, upper)                                                                                 \
    ((upper) ? __builtin_shufflevector(a, b, PICK_16(bytes, GATHER_VECTOR_BYTES / 2))                                  \
             : __builtin_shufflevector(a, b, PICK_16(bytes, 0)))

/* The lower or upper halves of two vectors, item by item. GCC finds the one instruction only from constant indices. */
HOT vector interleave(i64 bytes, vector a, vector b, bool upper) {
    switch (bytes) {
    case 1: return INTERLEAVE(a, b, 1, upper);
    case 2: return INTERLEAVE(a, b, 2, upper);
    case 4: return INTERLEAVE(a, b, 4, upper);
    default: return INTERLEAVE(a, b, 8, upper);
    }
}

/* Transposes a square with a vector on each side, by interleaving its halves once for each bit of a row's number. */
HOT void copy_square(i64 bytes, const char *in, i64 stride, i64 pitch, char *out) {
    const i64 side = GATHER_VECTOR_BYTES / bytes;
    vector rows[GATHER_VECTOR_BYTES], mixed[GATHER_VECTOR_BYTES];
#pragma GCC unroll 16
    for (i64 at = 0; at < side; at++) memcpy(&rows[at], in + at * stride * bytes, sizeof(vector));
#pragma GCC unroll 4
    for (i64 bit = 1; bit < side; bit *= 2) {
#pragma GCC unroll 16
        for (i64 at = 0; at < side; at++) mixed[at] = interleave(bytes, rows[at / 2], rows[(side + at) / 2], at % 2);
#pragma GCC unroll 16
        for (i64 at = 0; at < side; at++) rows[at] = mixed[at];
    }
#pragma GCC unroll 16
    for (i64 at = 0; at < side; at++) memcpy(out + at * pitch * bytes, &rows[at], sizeof(vector));
}

/* Goes down strips of columns, so that a cache line is used up while it is at hand. The last squares of each side reach
 * back. */
HOT void copy_squares(i64 bytes, const char *in, struct block block, char *out) {
    const i64 side = GATHER_VECTOR_BYTES / bytes, width = FOLD_LINE_BYTES / bytes, stride = block.columns.stride;
    const i64 rows = block.rows.size, columns = block.columns.size;
    const bool is_far = llabs(stride) * bytes >= GATHER_FAR_BYTES;
    for (i64 strip = 0; strip < columns; strip += width) {
        for (i64 column = strip + width; is_far && column < min_i64(columns, strip + 2 * width); column++)
            for (i64 row = 0; row < rows + width; row += width)
                __builtin_prefetch(in + (min_i64(row, rows - 1) + column * stride) * bytes);
        for (i64 next = 0; next < rows; next += side) {
            const i64 row = min_i64(next, rows - side);
#pragma GCC unroll 4
            for (i64 at = 0; at < width; at += side) {
                if (strip + at >= columns) break;
                const i64 column = min_i64(strip + at, columns - side);
                copy_square(bytes, in + (row + column * stride) * bytes, stride, block.pitch,
                            out + (row * block.pitch + column) * bytes);
            }
        }
    }
}

/* For a block whose items lie closer along its columns than along its rows. */
HOT void copy_transposed(i64 bytes, const char *in, struct block block, char *out) {
    const i64 side = GATHER_VECTOR_BYTES / bytes, stride = block.columns.stride, columns = block.columns.size;
    if (columns < side) {
        for (i64 column = 0; column < columns; column++)
            copy_items(bytes, in + column * stride * bytes, block.rows.stride, block.rows.size, out + column * bytes,
                       block.pitch);
    } else if (block.rows.stride == 1 && block.rows.size >= side) {
        copy_squares(bytes, in, block, out);
    } else {
        for (i64 strip = 0; strip < columns; strip += GATHER_STRIP_ITEMS)
            for (i64 row = 0; row < block.rows.size; row++)
                copy_row(bytes, in + (row * block.rows.stride + strip * stride) * bytes, stride,
                         min_i64(columns - strip, GATHER_STRIP_ITEMS), out + (row * block.pitch + strip) * bytes);
    }
}

HOT void copy_block_of(i64 bytes, const char *in, struct block block, char *out) {
    if (block.rows.size > 1 && is_closer(block.rows, block.columns)) {
        copy_transposed(bytes, in, block, out);
        return;
    }
    for (i64 row = 0; row < block.rows.size; row++) {
        const char *const from = in + row * block.rows.stride * bytes;
        char *const to = out + row * block.pitch * bytes;
        switch (block.columns.stride) { /* a constant stride is vectorised */
        case -1: copy_items(bytes, from, -1, block.columns.size, to, 1); break;
        case 1: copy_items(bytes, from, 1, block.columns.size, to, 1); break;
        case 2: copy_items(bytes, from, 2, block.columns.size, to, 1); break;
        default: copy_row(bytes, from, block.columns.stride, block.columns.size, to);
        }
    }
}

VECTORISED static void copy_block(i64 bytes, const char *in, struct block block, char *out) {
    switch (bytes) {
    case 1: copy_block_of(1, in, block, out); break;
    case 2: copy_block_of(2, in, block, out); break;
    case 4: copy_block_of(4, in, block, out); break;
    default: copy_block_of(8, in, block, out);
    }
}

/* Copies a block for each position along the axes from `axis` up to the last. */
static void copy_blocks(const struct strided *items, int axis, const char *in, struct block block, char *out) {
    if (axis == items->rank - 1) {
        copy_block(items->bytes, in, block, out);
        return;
    }
    const i64 in_step = items->axes[axis].stride * items->bytes, out_step = items_within(items, axis) * items->bytes;
    for (i64 at = 0; at < items->axes[axis].size; at++)
        copy_blocks(items, axis + 1, in + at * in_step, block, out + at * out_step);
}

static void gather_along(const struct strided *items, int axis, const char *in, i64 first, i64 count, char *out) {
    const struct strided_axis own = items->axes[axis], last = items->axes[items->rank - 1];
    if (axis == items->rank - 1) {
        copy_block(items->bytes, in + first * own.stride * items->bytes, (struct block){{1, 0}, {count, own.stride}, 0},
                   out);
        return;
    }
    const i64 within = items_within(items, axis);
    const bool gives_rows = axis == items->rank - 2 || is_closer(own, last);
    for (i64 done = 0, step = 0; done < count; done += step) {
        const i64 skipped = (first + done) % within, rows = gives_rows && !skipped ? (count - done) / within : 0;
        const char *const from = in + (first + done) / within * own.stride * items->bytes;
        char *const to = out + done * items->bytes;
        step = rows ? rows * within : min_i64(count - done, within - skipped);
        if (rows)
            copy_blocks(items, axis + 1, from, (struct block){{rows, own.stride}, last, within}, to);
        else
            gather_along(items, axis + 1, from, skipped, step, to);
    }
}

void cprim_gather(const struct strided *items, int64_t first, int64_t count, void *out) {
    gather_along(items, 0, items->data, first, count, out);
}
