/* A case with all its data, in host memory. */
#ifndef CPRIM_TESTS_INSTANCE_H
#define CPRIM_TESTS_INSTANCE_H

#include "array.h"
#include "topk_cases.h"

enum argument {
    ARG_IN,
    ARG_IDS,
    ARG_VALUES,
    ARG_INDICES,
    ARG_STARTS,
    ARG_LENGTHS,
    ARG_ENDS,
    ARG_OFFSETS,
    ARG_ROW_K,
    ARG_BASES,
    ARG_TABLE,
    ARG_ROW_MAP,
    ARGUMENTS
};

struct instance {
    struct topk_case test;
    int rank;
    int64_t batch_sizes[CPRIM_TOPK_MAX_AXES];
    int64_t base, page_size;
    struct array arrays[ARGUMENTS]; /* the outputs hold noise, and have guards */
};

static inline int64_t slots_of(const struct topk_case *test) { return test->kth_only ? 1 : test->k; }

struct instance make_instance(const struct topk_case *test);
void free_instance(struct instance *instance);

/* The oracle: writes a row's right answer into the instance's outputs, and returns how many slots it used. */
int64_t solve_row(const struct instance *instance, int64_t row);

#endif
