#include "core/primitive.h"

#include "core/error.h"
#include "cuda/gpu.h"

#include <string.h>

static cprim_status read_job(const struct primitive *primitive, void *job, const cprim_context *context,
                             const void *args, size_t args_size, bool *has_work) {
    if (!context) return INVALID("context is null");
    TRY(cprim_read_args(job, primitive->args_size, args, args_size));
    return primitive->check(context, job, has_work);
}

static cprim_status run_on_gpu(const struct primitive *primitive, void *job, const cprim_context *context,
                               const struct buffers *buffers, const struct queue *queue) {
    size_t bytes = 0;
    struct scratch scratch;
    TRY(cprim_gpu_check_reach(context->gpu, buffers, queue->stream));
    TRY(primitive->plan(context, job, &bytes));
    TRY(cprim_scratch_take(context->gpu, bytes, queue, &scratch));
    const cprim_status status = primitive->launch(context, job, scratch.memory, queue->stream);
    return cprim_scratch_return(context->gpu, &scratch, queue->stream, status);
}

cprim_status cprim_run(const struct primitive *primitive, void *job, const cprim_context *context, const void *args,
                       size_t args_size) {
    bool has_work = true;
    TRY(read_job(primitive, job, context, args, args_size, &has_work));
    if (!has_work) return CPRIM_OK;

    struct queue queue;
    memcpy(&queue, (char *)job + primitive->stream_offset, sizeof queue);
    struct buffers buffers;
    buffers.count = 0;
    TRY(primitive->list_buffers(job, &buffers));
    if (queue.scratch)
        TRY(cprim_add_buffer(&buffers, "scratch", queue.scratch, 1,
                             &(struct extent){(i64)(queue.scratch_bytes & INT64_MAX), 1}, 1, WRITTEN));
    if (!context->gpu) return primitive->run_on_cpu(context, job);

    nv_context previous = nullptr;
    TRY(cprim_gpu_enter(context->gpu, &previous));
    return cprim_gpu_leave(context->gpu, previous, run_on_gpu(primitive, job, context, &buffers, &queue));
}

cprim_status cprim_prepare(const struct primitive *primitive, void *job, const cprim_context *context, const void *args,
                           size_t args_size, size_t *bytes) {
    if (!bytes) return INVALID("bytes is null");
    bool has_work = true;
    TRY(read_job(primitive, job, context, args, args_size, &has_work));
    *bytes = 0;
    if (!has_work || !context->gpu) return CPRIM_OK;

    nv_context previous = nullptr;
    TRY(cprim_gpu_enter(context->gpu, &previous));
    const cprim_status status = primitive->plan(context, job, bytes);
    *bytes = scratch_to_supply(*bytes);
    return cprim_gpu_leave(context->gpu, previous, status);
}
