/* The floating-point type of REAL_BYTES, and a call's numbers in it, for kernels and host. */
#ifndef CPRIM_LU_KERNELS_REAL_H
#define CPRIM_LU_KERNELS_REAL_H

#include "lu/kernels/problem.h"

#ifndef __CUDACC__
#include <math.h>
#endif

/* Without the instruction, the C library's is very slow. */
#if defined __x86_64__ && !defined __FMA__ && !defined __CUDACC__
#define HAS_FMA false
#else
#define HAS_FMA true
#endif

#if REAL_BYTES == 8
typedef double real;
#define REAL_EPSILON 0x1p-52
#define HALF_THE_DIGITS HALF_THE_DIGITS_F64
#define ROOT_OF_LEAST_NORMAL 0x1p-511
FN real magnitude(real value) { return fabs(value); }
FN real multiply_add(real a, real b, real c) { return HAS_FMA ? fma(a, b, c) : a * b + c; }
FN real not_a_number() { return nan(""); }
#else
typedef float real;
#define REAL_EPSILON 0x1p-23f
#define HALF_THE_DIGITS HALF_THE_DIGITS_F32
#define ROOT_OF_LEAST_NORMAL 0x1p-63f
FN real magnitude(real value) { return fabsf(value); }
FN real multiply_add(real a, real b, real c) { return HAS_FMA ? fmaf(a, b, c) : a * b + c; }
FN real not_a_number() { return nanf(""); }
#endif

/* NVRTC has no constant for it, and would carry out a division by zero. */
FN real infinity() {
    const u32 bits = 0x7f800000;
    float value = 0;
    COPY_BYTES(&value, &bits, sizeof value);
    return value;
}

/* The sign, the exponent and the first digits. */
enum { LEADING_WORD = REAL_BYTES / 4 - 1, ALL_BUT_SIGN = 0x7fffffff };

FN u32 leading_word(real value) {
    u32 words[REAL_BYTES / 4];
    COPY_BYTES(words, &value, sizeof value);
    return words[LEADING_WORD];
}

FN real of_leading_word(u32 word) {
    u32 words[REAL_BYTES / 4] = {};
    words[LEADING_WORD] = word;
    real value = 0;
    COPY_BYTES(&value, words, sizeof value);
    return value;
}

/* A NaN in `other` is passed over. */
FN real larger(real value, real other) { return other > value ? other : value; }

FN real alpha_of(const struct lu_problem *problem, i64 system) {
    return problem->alphas ? ((const real *)problem->alphas)[system] : (real)problem->alpha;
}

FN real mass_of(const struct lu_problem *problem, u32 pivot) {
    return problem->mass ? ((const real *)problem->mass)[problem->tables.row_of_pivot[pivot]] : 1;
}

FN real shifted(const struct lu_problem *problem, real alpha, u32 pivot, real diagonal) {
    return problem->shifted ? multiply_add(alpha, mass_of(problem, pivot), diagonal) : diagonal;
}

#endif
