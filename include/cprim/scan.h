/* Inclusive and exclusive scan. docs/scan.md is the manual, and reduce.h explains the fields and calls they share. */
#ifndef CPRIM_SCAN_H
#define CPRIM_SCAN_H

#include <cprim/reduce.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct cprim_scan_args {
    cprim_type type;
    cprim_struct item_struct;
    const void *in;
    int64_t count;

    cprim_op op;
    cprim_function function;
    bool exclusive; /* each result leaves its own item out, and the first is `initial` or the identity of `op` */

    /* On the host: a result to start from, as if it were an item before the first. An exclusive scan by a `function`
     * needs it. */
    const void *initial;

    void *out; /* may be `in`, if their items have the same size */
    cprim_type out_type;

    void *stream;
    void *scratch;
    size_t scratch_bytes;
} cprim_scan_args;

CPRIM_API cprim_status cprim_scan_sized(cprim_context *context, const cprim_scan_args *args, size_t args_size);
CPRIM_API cprim_status cprim_scan_scratch_size_sized(cprim_context *context, const cprim_scan_args *args,
                                                     size_t args_size, size_t *bytes);

static inline cprim_status cprim_scan(cprim_context *context, const cprim_scan_args *args) {
    return cprim_scan_sized(context, args, sizeof *args);
}

static inline cprim_status cprim_scan_scratch_size(cprim_context *context, const cprim_scan_args *args, size_t *bytes) {
    return cprim_scan_scratch_size_sized(context, args, sizeof *args, bytes);
}

static inline cprim_status cprim_scan_prepare(cprim_context *context, const cprim_scan_args *args) {
    size_t bytes = 0;
    return cprim_scan_scratch_size(context, args, &bytes);
}

#ifdef __cplusplus
}
#endif
#endif
