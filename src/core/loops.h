/* The innermost loops of fold.c, over values of one type. */
#ifndef CPRIM_CORE_LOOPS_H
#define CPRIM_CORE_LOOPS_H

#include "core/operation.h"

/* Compiles a function for AVX2 and AVX-512 as well, and lets the loader choose. */
#if defined(__x86_64__) && defined(__GLIBC__)
#define VECTORISED [[gnu::target_clones("arch=x86-64-v4", "avx2", "default")]]
#else
#define VECTORISED
#endif

enum { WIDEN_BYTES = 8192 }; /* of values: the most that are widened at a time */

struct loops {
    /* Of `count` stretches that are not empty, each from one bound to the next. */
    void (*fold)(const struct operation *operation, const void *values, const i64 *bounds, i64 count, void *results);
    void (*scan)(const struct operation *operation, const void *values, void *results, i64 count, bool exclusive,
                 void *carry);
    /* The position of the first of `count` values that ranks with their minimum or maximum, `value`. */
    i64 (*find)(const void *values, i64 count, const void *value);
    void (*widen)(cprim_type type, const void *items, i64 count, void *values);
    /* Adds each floating value to its total, or multiplies that by it. */
    void (*combine_each)(const struct operation *operation, void *totals, const void *values, i64 count);
    /* Deals whole rounds of values that lie `stride` apart out to the lanes of a sum or product. Or null. */
    void (*fill_lanes)(const struct operation *operation, const void *values, i64 stride, i64 rounds, void *lanes);
};

/* By cprim_type. The first are for min and max; the second for the other operators, and for widening. */
extern const struct loops *const cprim_ordered_loops[], *const cprim_arithmetic_loops[];

#endif
