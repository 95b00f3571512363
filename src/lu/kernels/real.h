/* The floating-point type of REAL_BYTES, and a call's numbers in it, for kernels and host. */
#ifndef CPRIM_LU_KERNELS_REAL_H
#define CPRIM_LU_KERNELS_REAL_H

#include "lu/kernels/problem.h"

#ifndef __CUDACC__
#include <math.h>
#endif

#if REAL_BYTES == 8
typedef double real;
#define REAL_EPSILON 0x1p-52
#define ROOT_OF_LEAST_NORMAL 0x1p-511
FN real magnitude(real value) { return fabs(value); }
FN real multiply_add(real a, real b, real c) { return fma(a, b, c); }
FN real not_a_number() { return nan(""); }
#else
typedef float real;
#define REAL_EPSILON 0x1p-23f
#define ROOT_OF_LEAST_NORMAL 0x1p-63f
FN real magnitude(real value) { return fabsf(value); }
FN real multiply_add(real a, real b, real c) { return fmaf(a, b, c); }
FN real not_a_number() { return nanf(""); }
#endif

FN real infinity() { return 1 / (real)0; }

/* A NaN in `other` is passed over. */
FN real larger(real value, real other) { return other > value ? other : value; }

FN real alpha_of(const struct lu_problem *problem, i64 system) {
    return problem->alphas ? ((const real *)problem->alphas)[system] : (real)problem->alpha;
}

FN real mass_of(const struct lu_problem *problem, u32 pivot) {
    return problem->mass ? ((const real *)problem->mass)[problem->tables.row_of_pivot[pivot]] : 1;
}

#endif
