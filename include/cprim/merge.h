/* Merging, and sorting by the user's comparison. Both are stable. docs/merge.md is the manual. */
#ifndef CPRIM_MERGE_H
#define CPRIM_MERGE_H

#include <cprim/core.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Zero is the default in every field. No output may overlap another buffer. */
typedef struct cprim_merge_args {
    cprim_type key_type;
    cprim_struct key_struct;
    const void *a, *b; /* both sorted; of equal keys, those of `a` come first */
    int64_t a_count, b_count;
    void *merged_keys;

    /* Optional: values that move with their keys. */
    cprim_type value_type;
    cprim_struct value_struct;
    const void *a_values, *b_values;
    void *merged_values;

    cprim_function less; /* default: the library's order, which structs do not have */
    bool descending;

    void *stream;  /* a CUstream or cudaStream_t */
    void *scratch; /* default: the context's own pool */
    size_t scratch_bytes;
} cprim_merge_args;

/* Zero is the default in every field. An output is either exactly its input, or overlaps no other buffer. */
typedef struct cprim_merge_sort_args {
    cprim_type key_type;
    cprim_struct key_struct;
    const void *keys;
    void *sorted_keys;
    int64_t count;

    /* Optional: values that move with their keys. */
    cprim_type value_type;
    cprim_struct value_struct;
    const void *values;
    void *sorted_values;

    cprim_function less; /* as above. If it is no strict weak order, the items come out in some order, none lost. */
    bool descending;     /* equal keys keep their order here too */

    void *stream;
    void *scratch;
    size_t scratch_bytes;
} cprim_merge_sort_args;

CPRIM_API cprim_status cprim_merge_sized(cprim_context *context, const cprim_merge_args *args, size_t args_size);
CPRIM_API cprim_status cprim_merge_scratch_size_sized(cprim_context *context, const cprim_merge_args *args,
                                                      size_t args_size, size_t *bytes);
CPRIM_API cprim_status cprim_merge_sort_sized(cprim_context *context, const cprim_merge_sort_args *args,
                                              size_t args_size);
CPRIM_API cprim_status cprim_merge_sort_scratch_size_sized(cprim_context *context, const cprim_merge_sort_args *args,
                                                           size_t args_size, size_t *bytes);

/* On a GPU the work is queued on `stream`; on the CPU it is done when the call returns. */
static inline cprim_status cprim_merge(cprim_context *context, const cprim_merge_args *args) {
    return cprim_merge_sized(context, args, sizeof *args);
}

static inline cprim_status cprim_merge_sort(cprim_context *context, const cprim_merge_sort_args *args) {
    return cprim_merge_sort_sized(context, args, sizeof *args);
}

/* These prepare the call, and report the scratch memory that it needs. */
static inline cprim_status cprim_merge_scratch_size(cprim_context *context, const cprim_merge_args *args,
                                                    size_t *bytes) {
    return cprim_merge_scratch_size_sized(context, args, sizeof *args, bytes);
}

static inline cprim_status cprim_merge_sort_scratch_size(cprim_context *context, const cprim_merge_sort_args *args,
                                                         size_t *bytes) {
    return cprim_merge_sort_scratch_size_sized(context, args, sizeof *args, bytes);
}

/* These compile and load the kernels that the call would run. Arrays may be null: a value_type then says that there
 * will be values. */
static inline cprim_status cprim_merge_prepare(cprim_context *context, const cprim_merge_args *args) {
    size_t unused;
    return cprim_merge_scratch_size(context, args, &unused);
}

static inline cprim_status cprim_merge_sort_prepare(cprim_context *context, const cprim_merge_sort_args *args) {
    size_t unused;
    return cprim_merge_sort_scratch_size(context, args, &unused);
}

#ifdef __cplusplus
}
#endif
#endif
