/* Generated sparsity patterns. */
#ifndef CPRIM_TESTS_LU_PATTERNS_H
#define CPRIM_TESTS_LU_PATTERNS_H

#include "random.h"

#include <cprim/lu.h>

enum family {
    MECHANISM, /* chains of short-lived species, which all react with a few hubs */
    SCATTERED, /* three random columns in each row */
    BAND,      /* of five diagonals */
    ARROW,     /* a full first row and column */
    DENSE,
    FAMILIES
};

/* CSR from 0, with each row's columns in random order. */
struct pattern {
    int rows, entries;
    int32_t *indptr, *indices;
};

/* With `gaps`, about a third of the diagonal is missing. */
struct pattern make_pattern(enum family family, int rows, bool gaps, struct random *random);
void free_pattern(const struct pattern *pattern);

static inline cprim_lu_pattern described(const struct pattern *pattern) {
    return (cprim_lu_pattern){.rows = pattern->rows, .indptr.i32 = pattern->indptr, .indices.i32 = pattern->indices};
}

#endif
