/* A checked top-k call in the one form that both back ends and the kernels read. */
#ifndef CPRIM_TOPK_PROBLEM_H
#define CPRIM_TOPK_PROBLEM_H

#include "simt/base.h"

#define TOPK_BATCH_AXES 7

/* The first three match cprim_order. */
#define TOPK_BY_VALUE 0
#define TOPK_BY_INDEX 1
#define TOPK_ANY_ORDER 2
#define TOPK_KTH_ONLY 3

struct topk_axis {
    i64 size;
    i64 in, values, indices, ids; /* strides, in elements */
};

/* What every kernel needs comes first: each further line of parameters that it reads costs a cache miss. */
struct topk_problem {
    const void *in;
    i64 k;                  /* at least 1 */
    void *values, *indices; /* either may be null */
    bool wide_indices;
    bool for_sort;  /* the outputs take keys and positions, for a sort to order */
    u32 batch_axes; /* at least 1 */
    struct topk_axis item;
    struct topk_axis batch[TOPK_BATCH_AXES]; /* the fastest-varying first */
    i64 rows;
    u32 output; /* TOPK_BY_VALUE, ... */
    u32 item_bytes;
    struct order order;

    /* Offsets arrive as starts and ends, over rows whose stride is 0, with `flat` set. */
    bool flat;
    struct int_array starts, ends, lengths, row_k;

    i64 base;
    struct int_array bases, ids, page_table, page_rows;
    i64 page_size, pages, page_row_stride, page_table_rows;
    u32 page_shift; /* of a size that is a power of two; otherwise 64 */
};

FN bool has_bounds(const struct topk_problem *problem) {
    return problem->starts.data || problem->lengths.data || problem->ends.data;
}

FN u32 bytes_of_ids(const struct topk_problem *problem) { return !problem->ids.data ? 0 : problem->ids.wide ? 8 : 4; }

FN i64 topk_slots(const struct topk_problem *problem) { return problem->output == TOPK_KTH_ONLY ? 1 : problem->k; }

#endif
