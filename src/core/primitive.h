/* The way of every public call: read the arguments, check them, and hand over to a back end. */
#ifndef CPRIM_CORE_PRIMITIVE_H
#define CPRIM_CORE_PRIMITIVE_H

#include "core/arguments.h"
#include "core/context.h"

/* The steps of one primitive, in the order in which they run. `job` is a struct of the family's own that starts with
 * the public arguments. The rest of it is uninitialised, and carries what one step finds to the next. */
struct primitive {
    size_t args_size;
    size_t stream_offset; /* in the arguments, where `scratch` and `scratch_bytes` follow it */

    /* Everything but the buffers, which may be null when a call is only prepared. `has_work` starts out true. */
    cprim_status (*check)(const cprim_context *context, void *job, bool *has_work);
    cprim_status (*list_buffers)(const void *job, struct buffers *buffers);

    cprim_status (*run_on_cpu)(const cprim_context *context, void *job);

    /* These two run with the GPU's context current. `plan` loads every kernel that `launch` needs. */
    cprim_status (*plan)(const cprim_context *context, void *job, size_t *scratch_bytes);
    cprim_status (*launch)(const cprim_context *context, void *job, char *scratch, void *stream);
};

cprim_status cprim_run(const struct primitive *primitive, void *job, const cprim_context *context, const void *args,
                       size_t args_size);

/* Loads the call's kernels, and reports the scratch memory that a caller would have to supply. */
cprim_status cprim_prepare(const struct primitive *primitive, void *job, const cprim_context *context, const void *args,
                           size_t args_size, size_t *bytes);

#endif
