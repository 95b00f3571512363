/* Reductions, whole or by segments. docs/scan.md is the manual. */
#ifndef CPRIM_REDUCE_H
#define CPRIM_REDUCE_H

#include <cprim/core.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum cprim_op {
    CPRIM_SUM = 0, /* integers wrap; f16 and bf16 accumulate in f32, as they do in a product */
    CPRIM_PRODUCT,
    CPRIM_MIN, /* the first NaN if there is one, else the first of the least */
    CPRIM_MAX,
    CPRIM_AND, /* these three work on the bits of integers */
    CPRIM_OR,
    CPRIM_XOR,
    CPRIM_ARGMIN, /* for cprim_reduce alone: min and max, and where they are */
    CPRIM_ARGMAX
} cprim_op;

/* Zero is the default in every field. All pointers but `identity` are to the context's memory. */
typedef struct cprim_reduce_args {
    cprim_type type;
    cprim_struct item_struct; /* for CPRIM_STRUCT */
    const void *in;
    int64_t count;

    /* Segment i runs from offsets[i] up to offsets[i + 1]. Default: one segment of all items. */
    cprim_ints offsets;
    int64_t segments;

    cprim_op op;
    cprim_function function; /* in place of `op`: any associative operator */

    /* On the host: the result of an empty segment. Default: the identity of `op`. A `function` needs it wherever a
     * segment can be empty, and is never called with it. */
    const void *identity;

    void *out;           /* one per segment; optional with `indices` */
    cprim_type out_type; /* default: `type`; items are converted to a wider one before they are combined */

    /* For argmin and argmax, one per segment: counted from its start, and -1 if it is empty. */
    void *indices;
    cprim_type index_type; /* CPRIM_I32 or CPRIM_I64 */

    void *stream;  /* a CUstream or cudaStream_t */
    void *scratch; /* default: the context's own pool */
    size_t scratch_bytes;
} cprim_reduce_args;

CPRIM_API cprim_status cprim_reduce_sized(cprim_context *context, const cprim_reduce_args *args, size_t args_size);
CPRIM_API cprim_status cprim_reduce_scratch_size_sized(cprim_context *context, const cprim_reduce_args *args,
                                                       size_t args_size, size_t *bytes);

/* On a GPU the work is queued on `stream`; on the CPU it is done when the call returns. */
static inline cprim_status cprim_reduce(cprim_context *context, const cprim_reduce_args *args) {
    return cprim_reduce_sized(context, args, sizeof *args);
}

/* Prepares the call, and reports the scratch memory that it needs. */
static inline cprim_status cprim_reduce_scratch_size(cprim_context *context, const cprim_reduce_args *args,
                                                     size_t *bytes) {
    return cprim_reduce_scratch_size_sized(context, args, sizeof *args, bytes);
}

/* Compiles and loads the kernels that this call would run. The input and the outputs may be null. */
static inline cprim_status cprim_reduce_prepare(cprim_context *context, const cprim_reduce_args *args) {
    size_t bytes = 0;
    return cprim_reduce_scratch_size(context, args, &bytes);
}

#ifdef __cplusplus
}
#endif
#endif
