/* Element-wise functions and adjacent differences. docs/map.md is the manual. */
#ifndef CPRIM_MAP_H
#define CPRIM_MAP_H

#include <cprim/core.h>

#ifdef __cplusplus
extern "C" {
#endif

#define CPRIM_MAX_INPUTS 8
#define CPRIM_MAX_CONSTANT_BYTES 16

typedef enum cprim_input_kind {
    CPRIM_ARRAY = 0, /* `count` items in the context's memory */
    CPRIM_SINGLE,    /* one item in the context's memory, which serves every position */
    CPRIM_CONSTANT   /* the same in host memory. It is read during the call, and a new value compiles nothing. */
} cprim_input_kind;

typedef struct cprim_input {
    const void *data;
    cprim_type type;
    cprim_input_kind kind;
    cprim_struct item_struct;
} cprim_input;

/* out[i] = op(inputs[0][i], inputs[1][i], ...). Zero is the default in every field. */
typedef struct cprim_transform_args {
    cprim_function op; /* `source` for the GPU, `map` for the CPU */
    int64_t count;
    int64_t input_count;
    cprim_input inputs[CPRIM_MAX_INPUTS];
    void *out;           /* may be an input array whose items have the same size */
    cprim_type out_type; /* default: the first input's */
    cprim_struct out_struct;

    void *stream;  /* a CUstream or cudaStream_t */
    void *scratch; /* none is needed */
    size_t scratch_bytes;
} cprim_transform_args;

/* out[0] = in[0] and out[i] = op(in[i], in[i - 1]). Zero is the default in every field. */
typedef struct cprim_adjacent_difference_args {
    cprim_type type;
    cprim_struct item_struct;
    const void *in;
    void *out; /* may be `in` */
    int64_t count;
    bool right;        /* out[i] = op(in[i], in[i + 1]), and the last item is copied */
    cprim_function op; /* `source` for the GPU, `combine` for the CPU; default: a - b */

    void *stream;
    void *scratch; /* needed only in place; default: the context's own pool */
    size_t scratch_bytes;
} cprim_adjacent_difference_args;

CPRIM_API cprim_status cprim_transform_sized(cprim_context *context, const cprim_transform_args *args,
                                             size_t args_size);
CPRIM_API cprim_status cprim_transform_scratch_size_sized(cprim_context *context, const cprim_transform_args *args,
                                                          size_t args_size, size_t *bytes);
CPRIM_API cprim_status cprim_adjacent_difference_sized(cprim_context *context,
                                                       const cprim_adjacent_difference_args *args, size_t args_size);
CPRIM_API cprim_status cprim_adjacent_difference_scratch_size_sized(cprim_context *context,
                                                                    const cprim_adjacent_difference_args *args,
                                                                    size_t args_size, size_t *bytes);

/* On a GPU the work is queued on `stream`; on the CPU it is done when the call returns. */
static inline cprim_status cprim_transform(cprim_context *context, const cprim_transform_args *args) {
    return cprim_transform_sized(context, args, sizeof *args);
}

static inline cprim_status cprim_adjacent_difference(cprim_context *context,
                                                     const cprim_adjacent_difference_args *args) {
    return cprim_adjacent_difference_sized(context, args, sizeof *args);
}

/* These compile and load the call's kernels, and report its scratch memory. The arrays may be null. */
static inline cprim_status cprim_transform_scratch_size(cprim_context *context, const cprim_transform_args *args,
                                                        size_t *bytes) {
    return cprim_transform_scratch_size_sized(context, args, sizeof *args, bytes);
}

/* If `in` and `out` are both null, the answer is that for a call in place, which serves the other too. */
static inline cprim_status cprim_adjacent_difference_scratch_size(cprim_context *context,
                                                                  const cprim_adjacent_difference_args *args,
                                                                  size_t *bytes) {
    return cprim_adjacent_difference_scratch_size_sized(context, args, sizeof *args, bytes);
}

static inline cprim_status cprim_transform_prepare(cprim_context *context, const cprim_transform_args *args) {
    size_t unused = 0;
    return cprim_transform_scratch_size(context, args, &unused);
}

static inline cprim_status cprim_adjacent_difference_prepare(cprim_context *context,
                                                             const cprim_adjacent_difference_args *args) {
    size_t unused = 0;
    return cprim_adjacent_difference_scratch_size(context, args, &unused);
}

#ifdef __cplusplus
}
#endif
#endif
