/* Stable sorts of numbers: a whole array, its rows or its segments. docs/sort.md is the manual. */
#ifndef CPRIM_SORT_H
#define CPRIM_SORT_H

#include <cprim/core.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Zero is the default in every field. An output is either exactly its input, or overlaps no other buffer. */
typedef struct cprim_sort_args {
    cprim_type key_type; /* of up to 64 bits */
    const void *keys;
    void *sorted_keys; /* optional if there are values or indices */
    int64_t count;

    /* Optional: values that move with their keys. */
    cprim_type value_type;
    cprim_struct value_struct;
    const void *values;
    void *sorted_values;

    /* Instead of values: where each key came from, in its row if there are rows and otherwise in `keys`. */
    cprim_type index_type; /* CPRIM_I32 or CPRIM_I64 */
    void *indices;

    bool descending; /* equal keys keep their order here too */

    /* Only bits from begin_bit to end_bit - 1 count, of the unsigned integer that has the key's place in the order. */
    int begin_bit;
    int end_bit;      /* default: all bits of the type */
    bool has_end_bit; /* takes an end_bit of 0 as it is */

    /* Optional: sort so many parts, each by itself. Without offsets they are rows of equal length. */
    int64_t segments;
    cprim_ints offsets; /* segments + 1, ascending. Items before the first and from the last on are copied. */

    void *stream;  /* a CUstream or cudaStream_t */
    void *scratch; /* default: the context's own pool */
    size_t scratch_bytes;
} cprim_sort_args;

CPRIM_API cprim_status cprim_sort_sized(cprim_context *context, const cprim_sort_args *args, size_t args_size);
CPRIM_API cprim_status cprim_sort_scratch_size_sized(cprim_context *context, const cprim_sort_args *args,
                                                     size_t args_size, size_t *bytes);

/* Sorts. On a GPU the work is queued on `stream`; on the CPU it is done when the call returns. */
static inline cprim_status cprim_sort(cprim_context *context, const cprim_sort_args *args) {
    return cprim_sort_sized(context, args, sizeof *args);
}

/* Prepares the call, and reports the scratch memory that it needs. */
static inline cprim_status cprim_sort_scratch_size(cprim_context *context, const cprim_sort_args *args, size_t *bytes) {
    return cprim_sort_scratch_size_sized(context, args, sizeof *args, bytes);
}

/* Compiles and loads the kernels that this call would run. Arrays of items may be null: a value_type or index_type
 * then says that there will be values or indices. */
static inline cprim_status cprim_sort_prepare(cprim_context *context, const cprim_sort_args *args) {
    size_t unused;
    return cprim_sort_scratch_size(context, args, &unused);
}

#ifdef __cplusplus
}
#endif
#endif
