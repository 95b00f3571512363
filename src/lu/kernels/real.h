/* The floating-point type of REAL_BYTES, for kernels and host. */
#ifndef CPRIM_LU_KERNELS_REAL_H
#define CPRIM_LU_KERNELS_REAL_H

#include "simt/base.h"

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

/* A NaN in `other` is passed over. */
FN real larger(real value, real other) { return other > value ? other : value; }

#endif
