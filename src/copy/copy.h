/* Batched copy's checks and back ends. */
#ifndef CPRIM_COPY_COPY_H
#define CPRIM_COPY_COPY_H

#include "copy/kernels/params.h"
#include "core/context.h"

/* For a batch whose lists the host can read: refuses null, unreachable and overlapping copies. `gpu` may be null. */
cprim_status cprim_check_copies(const struct gpu *gpu, const struct batch *batch, void *stream);

cprim_status cprim_batch_copy_cpu(const struct batch *batch);

struct copy_plan {
    enum copy_mode mode;
    const struct copy_tuning *tuning;
    const struct kernel *measure, *copy;
};

cprim_status cprim_batch_copy_plan(const cprim_context *context, i64 count, bool lists_on_host, struct copy_plan *plan,
                                   size_t *scratch_bytes);
cprim_status cprim_batch_copy_launch(const struct gpu *gpu, const struct batch *batch, const struct copy_plan *plan,
                                     char *scratch, void *stream);

#endif
