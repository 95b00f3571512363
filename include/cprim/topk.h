/* Exact top-k of each row. docs/topk.md is the manual. */
#ifndef CPRIM_TOPK_H
#define CPRIM_TOPK_H

#include <cprim/core.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum cprim_order {
    CPRIM_BY_VALUE = 0, /* best first; the lower position first among equals */
    CPRIM_BY_INDEX,     /* by rising position */
    CPRIM_ANY_ORDER     /* the same set in an arrangement that may differ between runs; the fastest */
} cprim_order;

/* One axis of a strided array. Strides count elements and are taken literally: 0 repeats, negative runs backwards. */
typedef struct cprim_topk_axis {
    int64_t size;
    int64_t in_stride, values_stride, indices_stride, ids_stride;
} cprim_topk_axis;

/* The most axes that may remain once those of size 1 are dropped and neighbours that nest are joined. */
#define CPRIM_TOPK_MAX_AXES 8

/* A paged cache: position p of a row becomes table[table row][p / page_size] * page_size + p % page_size. */
typedef struct cprim_page_table {
    cprim_ints table;
    int64_t page_size;
    int64_t pages;      /* entries in a table row; a bounded row is cut to pages * page_size items */
    int64_t row_stride; /* default: pages */
    cprim_ints row_map; /* each row's table row, clamped to the table; default: its own number */
    int64_t table_rows; /* needed with row_map */
} cprim_page_table;

/* Zero is the default in every field. All pointers but `axes` are to the context's memory. */
typedef struct cprim_topk_args {
    cprim_type type;
    const void *in;
    int64_t rows, cols;
    int64_t k; /* output slots per row; at most cols, unless rows have bounds */
    bool smallest;
    bool magnitude; /* compare absolute values; outputs keep their sign */
    bool kth_only;  /* write only the k-th best: outputs have one slot per row */
    cprim_order order;

    /* Either output may be null. Unused slots come last, with index -1 and the type's worst value. */
    void *values;
    void *indices;
    cprim_type index_type; /* CPRIM_I32 or CPRIM_I64 */

    /* Elements from one row to the next. Default: rows follow each other without a gap. */
    int64_t row_stride, values_stride, indices_stride, ids_stride;

    /* Any other layout, in place of rows, cols and the strides above. The selection runs along the last of the `rank`
     * axes. Rows are numbered in C order over the others. */
    const cprim_topk_axis *axes;
    int64_t rank;

    /* Bounds, one per row, clamped to the row. Positions count from a row's start. */
    cprim_ints starts;  /* default: 0 */
    cprim_ints lengths; /* this or ends; default: to the end of the row */
    cprim_ints ends;
    cprim_ints offsets; /* instead of those three: rows + 1 offsets into `in`, a flat array of `cols` items */
    cprim_ints row_k;   /* each row's own k, clamped between 0 and k */

    /* What to write in place of a winner's position: at most one of a base, ids and pages. Ties go by position. */
    int64_t base;     /* added to each position */
    cprim_ints bases; /* the same, one per row */
    cprim_ints ids;   /* one per item of `in`; an item whose id is -1 is absent */
    bool shared_ids;  /* `ids` is one row of `cols` ids for all rows */
    cprim_page_table pages;

    void *stream;  /* a CUstream or cudaStream_t */
    void *scratch; /* default: the context's own pool */
    size_t scratch_bytes;
} cprim_topk_args;

CPRIM_API cprim_status cprim_topk_sized(cprim_context *context, const cprim_topk_args *args, size_t args_size);
CPRIM_API cprim_status cprim_topk_prepare_sized(cprim_context *context, const cprim_topk_args *args, size_t args_size);
CPRIM_API cprim_status cprim_topk_scratch_size_sized(cprim_context *context, const cprim_topk_args *args,
                                                     size_t args_size, size_t *bytes);

/* Selects. On a GPU the work is queued on `stream`; on the CPU it is done when the call returns. */
static inline cprim_status cprim_topk(cprim_context *context, const cprim_topk_args *args) {
    return cprim_topk_sized(context, args, sizeof *args);
}

/* Compiles and loads the kernels that this call would run. `in`, `values` and `indices` may be null. */
static inline cprim_status cprim_topk_prepare(cprim_context *context, const cprim_topk_args *args) {
    return cprim_topk_prepare_sized(context, args, sizeof *args);
}

/* Prepares the call, and reports the scratch memory that it needs: often 0. */
static inline cprim_status cprim_topk_scratch_size(cprim_context *context, const cprim_topk_args *args, size_t *bytes) {
    return cprim_topk_scratch_size_sized(context, args, sizeof *args, bytes);
}

#ifdef __cplusplus
}
#endif
#endif
