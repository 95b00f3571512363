/* Host arrays of f32 or f64. */
#ifndef CPRIM_TESTS_LU_REALS_H
#define CPRIM_TESTS_LU_REALS_H

#include <cprim/core.h>

static inline double real_at(const void *array, cprim_type type, size_t at) {
    return type == CPRIM_F64 ? ((const double *)array)[at] : ((const float *)array)[at];
}

static inline void set_real(void *array, cprim_type type, size_t at, double value) {
    if (type == CPRIM_F64)
        ((double *)array)[at] = value;
    else
        ((float *)array)[at] = (float)value;
}

#endif
