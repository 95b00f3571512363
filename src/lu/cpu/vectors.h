/* Cells with one value of each of SYSTEMS systems. Define REAL_BYTES, VECTOR_BYTES and CELL_BYTES first. */
#ifndef CPRIM_LU_CPU_VECTORS_H
#define CPRIM_LU_CPU_VECTORS_H

#include "lu/cpu/variant.h"
#include "lu/kernels/real.h"

#define LANES (VECTOR_BYTES / REAL_BYTES)
#define PARTS (CELL_BYTES / VECTOR_BYTES)
#define SYSTEMS (CELL_BYTES / REAL_BYTES)

typedef real reals __attribute__((vector_size(VECTOR_BYTES)));
typedef reals unaligned_reals __attribute__((aligned(REAL_BYTES)));
typedef typeof(_Generic((real)0, float: (i32)0, default: (i64)0)) signs;

/* Several vectors share the cost of each index and each branch. */
typedef reals cell[PARTS];

HOT void copy_cell(cell to, const cell from) {
    for (int part = 0; part < PARTS; part++) to[part] = from[part];
}

HOT void multiply(cell product, const cell a, const cell b) {
    for (int part = 0; part < PARTS; part++) product[part] = a[part] * b[part];
}

HOT void subtract_product(cell sum, const cell a, const cell b) {
    for (int part = 0; part < PARTS; part++) sum[part] -= a[part] * b[part];
}

HOT reals magnitudes(reals values) {
    for (int lane = 0; lane < LANES; lane++) values[lane] = magnitude(values[lane]);
    return values;
}

HOT reals peak_of(reals peaks, reals values) {
    for (int lane = 0; lane < LANES; lane++) peaks[lane] = larger(peaks[lane], values[lane]);
    return peaks;
}

HOT reals least_of(reals least, reals values) {
    for (int lane = 0; lane < LANES; lane++) least[lane] = values[lane] < least[lane] ? values[lane] : least[lane];
    return least;
}

/* Zips two vectors: in each span of lanes, takes units of lanes from both in turns, out of its lower or upper half. */
#define ZIPPED(lane, unit, span, half)                                                                                 \
    ((lane) / (span) * (span) + (half) * (span) / 2 + (lane) % (span) / (unit) / 2 * (unit) + (lane) % (unit) +        \
     (lane) / (unit) % 2 * LANES)
#define ZIPPED_2(lane, ...) ZIPPED(lane, __VA_ARGS__), ZIPPED((lane) + 1, __VA_ARGS__)
#define ZIPPED_4(lane, ...) ZIPPED_2(lane, __VA_ARGS__), ZIPPED_2((lane) + 2, __VA_ARGS__)
#define ZIPPED_8(lane, ...) ZIPPED_4(lane, __VA_ARGS__), ZIPPED_4((lane) + 4, __VA_ARGS__)
#define ZIPPED_16(lane, ...) ZIPPED_8(lane, __VA_ARGS__), ZIPPED_8((lane) + 8, __VA_ARGS__)
#if LANES == 2
#define ZIP(a, b, ...) __builtin_shufflevector(a, b, ZIPPED_2(0, __VA_ARGS__))
#elif LANES == 4
#define ZIP(a, b, ...) __builtin_shufflevector(a, b, ZIPPED_4(0, __VA_ARGS__))
#elif LANES == 8
#define ZIP(a, b, ...) __builtin_shufflevector(a, b, ZIPPED_8(0, __VA_ARGS__))
#else
#define ZIP(a, b, ...) __builtin_shufflevector(a, b, ZIPPED_16(0, __VA_ARGS__))
#endif

/* One instruction zips lanes within blocks of 16 bytes, or whole blocks, but not both. */
enum { BLOCK = 16 / REAL_BYTES };

struct square {
    reals rows[LANES];
};

HOT struct square zipped(struct square square, bool whole_blocks) {
    const int unit = whole_blocks ? BLOCK : 1, span = whole_blocks ? LANES : BLOCK;
    struct square result;
#pragma GCC unroll 16
    for (int row = 0; row < LANES; row++) {
        if (row / unit % 2) continue;
        const reals a = square.rows[ZIPPED(row, unit, span, 0)], b = square.rows[ZIPPED(row, unit, span, 1)];
        result.rows[row] = whole_blocks ? ZIP(a, b, BLOCK, LANES, 0) : ZIP(a, b, 1, BLOCK, 0);
        result.rows[row + unit] = whole_blocks ? ZIP(a, b, BLOCK, LANES, 1) : ZIP(a, b, 1, BLOCK, 1);
    }
    return result;
}

HOT struct square transposed(struct square square) {
#pragma GCC unroll 4
    for (int round = 1; round < LANES; round *= 2) square = zipped(square, round >= BLOCK);
    return square;
}

#endif
