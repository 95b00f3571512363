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
typedef signs mask __attribute__((vector_size(VECTOR_BYTES)));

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

/* Is negative in the lanes whose magnitude is above the limit: magnitudes are in the order of their bits. */
HOT mask above(reals values, reals limits) { return (mask)limits - ((mask)values & ~(mask)(-(reals){})); }

/* The lanes of two vectors in turns, from lane `at` of each on. */
#define TURNS_2(at) (at), (at) + LANES
#define TURNS_4(at) TURNS_2(at), TURNS_2((at) + 1)
#define TURNS_8(at) TURNS_4(at), TURNS_4((at) + 2)
#define TURNS_16(at) TURNS_8(at), TURNS_8((at) + 4)
#if LANES == 2
#define TURNS TURNS_2
#elif LANES == 4
#define TURNS TURNS_4
#elif LANES == 8
#define TURNS TURNS_8
#else
#define TURNS TURNS_16
#endif
#ifdef __clang__
#define ZIP(a, b, at) __builtin_shufflevector(a, b, TURNS(at))
#else
#define ZIP(a, b, at) __builtin_shuffle(a, b, (mask){TURNS(at)})
#endif

struct square {
    reals rows[LANES];
};

HOT struct square transposed(struct square square) {
#pragma GCC unroll 4
    for (int round = 1; round < LANES; round *= 2) {
        const struct square before = square;
#pragma GCC unroll 8
        for (int row = 0; row < LANES / 2; row++) {
            square.rows[2 * row] = ZIP(before.rows[row], before.rows[row + LANES / 2], 0);
            square.rows[2 * row + 1] = ZIP(before.rows[row], before.rows[row + LANES / 2], LANES / 2);
        }
    }
    return square;
}

#endif
