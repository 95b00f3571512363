/* Checks any back end against a plain oracle, through the public API. */
#ifndef CPRIM_TESTS_TOPK_CASES_H
#define CPRIM_TESTS_TOPK_CASES_H

#include "calls.h"

#include <cprim/topk.h>

enum pattern {
    NORMAL,
    ALL_EQUAL,
    ASCENDING,
    DESCENDING,
    MOSTLY_MINUS_INF,
    MOSTLY_PLUS_INF,
    MOSTLY_ZERO,
    SIGNED_ZEROS,
    NANS,
    DENORMALS,
    WITHIN_ONE_PERCENT,
    ADJACENT_BITS,
    FEW_DISTINCT,
    EXTREMES,
    RANDOM_BITS,
    RANDOM_WALK,
    PERIODIC,
    CLUMPS,
    MIXED_PATTERNS, /* each row has one of the above */
    PATTERNS
};

enum layout {
    DENSE,
    ROW_STRIDES,
    BATCH_AXES,    /* `axes` with any strides, but a row's items are adjacent */
    STRIDED_ITEMS, /* `axes`, and a row's items are not adjacent */
    LAYOUTS
};

/* With OFFSETS, all rows share the `cols` items. */
enum bounds { NO_BOUNDS, LENGTHS, STARTS, ENDS, STARTS_AND_LENGTHS, STARTS_AND_ENDS, OFFSETS, BOUNDS };
enum mapping { POSITIONS, BASE, BASES, PAGES, MAPPED_PAGES, IDS, SHARED_IDS, MAPPINGS };
enum outputs { BOTH_OUTPUTS, VALUES_ONLY, INDICES_ONLY, OUTPUTS };

/* Zero is the default in every field. The seed decides the rest: items, strides, bounds, and their widths. */
struct topk_case {
    uint64_t seed;
    cprim_type type;
    int64_t rows, cols, k;
    bool smallest, magnitude, kth_only;
    cprim_order order;
    enum pattern pattern;
    enum layout layout;
    enum bounds bounds;
    enum mapping mapping;
    enum outputs outputs;
    bool row_k, wide_indices, misaligned;
    bool wide_ids; /* if the indices are wide too */
};

struct backend {
    cprim_context *context;
    /* In place of a call made in `way`. Outputs are read back by cprim_copy on the null stream. */
    cprim_status (*call)(struct backend *backend, const cprim_topk_args *args);
    void *data; /* for `call` */
    enum way way;
};

/* Compares the outputs and the guard bytes around them bit for bit. A failure prints the case and the first fault. */
bool check_case(struct backend *backend, const struct topk_case *test);

/* What selects a GPU kernel, apart from sizes. */
struct variant {
    cprim_type type;
    bool smallest, magnitude, kth_only;
    cprim_order order;
    bool plain;           /* DENSE or ROW_STRIDES, and no bounds, row_k or mapping */
    bool strided, ids;    /* STRIDED_ITEMS; IDS or SHARED_IDS. Neither goes with `plain`. */
    bool wide_ids, paged; /* with `ids`; without them */
};

/* Inclusive. k gives way to cols where rows have no bounds, and rows to max_items. */
struct limits {
    int64_t min_rows, max_rows, min_cols, max_cols, min_k, max_k;
    int64_t max_items; /* rows * max(cols, k); 0 for no limit */
};

struct variant random_variant(uint64_t seed);

/* Sizes are spread evenly over orders of magnitude, and favour the limits and the neighbours of powers of two. */
struct topk_case random_case(uint64_t seed, const struct variant *variant, const struct limits *limits);

#endif
