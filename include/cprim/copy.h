/* Many copies in one call. docs/copy.md is the manual. */
#ifndef CPRIM_COPY_H
#define CPRIM_COPY_H

#include <cprim/core.h>

#ifdef __cplusplus
extern "C" {
#endif

/* No destination may overlap another, or any source but exactly its own. Zero is the default in every field. */
typedef struct cprim_batch_copy_args {
    int64_t count;
    cprim_ints sizes;   /* one for each copy; a negative one counts as 0 */
    int64_t item_bytes; /* the unit of sizes, offsets and lengths; default: 1 */

    /* Each side has either one address for each copy, ... */
    const void *const *sources;
    void *const *destinations;

    /* ... or one offset for each copy into a buffer, to which offsets and sizes are clamped. Both may have the same. */
    const void *source;
    int64_t source_length;
    cprim_ints source_offsets;
    void *destination;
    int64_t destination_length;
    cprim_ints destination_offsets;

    /* The sizes, addresses and offsets are in host memory. They are read during the call, and every copy is checked. */
    bool lists_on_host;

    void *stream;  /* a CUstream or cudaStream_t */
    void *scratch; /* default: the context's own pool */
    size_t scratch_bytes;
} cprim_batch_copy_args;

CPRIM_API cprim_status cprim_batch_copy_sized(cprim_context *context, const cprim_batch_copy_args *args,
                                              size_t args_size);
CPRIM_API cprim_status cprim_batch_copy_scratch_size_sized(cprim_context *context, const cprim_batch_copy_args *args,
                                                           size_t args_size, size_t *bytes);

/* On a GPU the work is queued on `stream`; on the CPU it is done when the call returns. */
static inline cprim_status cprim_batch_copy(cprim_context *context, const cprim_batch_copy_args *args) {
    return cprim_batch_copy_sized(context, args, sizeof *args);
}

/* Compiles and loads the call's kernels, and reports its scratch memory. Only `count` and `lists_on_host` matter. */
static inline cprim_status cprim_batch_copy_scratch_size(cprim_context *context, const cprim_batch_copy_args *args,
                                                         size_t *bytes) {
    return cprim_batch_copy_scratch_size_sized(context, args, sizeof *args, bytes);
}

static inline cprim_status cprim_batch_copy_prepare(cprim_context *context, const cprim_batch_copy_args *args) {
    size_t unused = 0;
    return cprim_batch_copy_scratch_size(context, args, &unused);
}

#ifdef __cplusplus
}
#endif
#endif
