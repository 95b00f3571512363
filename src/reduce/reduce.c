/* The public calls that reduce. */
#include "reduce/reduce.h"

#include "core/error.h"
#include "core/primitive.h"
#include "reduce/strided.h"

struct job {
    cprim_reduce_args args;
    struct operation operation;
    struct item_type index;
    struct reduce_params params;
    struct tiled_plan plan;
};

static cprim_status read_segments(const cprim_reduce_args *args, struct reduce_params *params) {
    TRY(cprim_check_count("count", args->count));
    TRY(cprim_check_count("segments", args->segments));
    TRY(cprim_read_ints("offsets", args->offsets, &params->offsets));
    if (args->segments && !params->offsets.data)
        return INVALID("segments is %lld, but offsets is null", (i64)args->segments);
    params->segments = params->offsets.data ? args->segments : 1;
    return CPRIM_OK;
}

static cprim_status check(const cprim_context *context, void *own, bool *has_work) {
    struct job *const job = own;
    const cprim_reduce_args *const args = &job->args;
    struct reduce_params *const params = &job->params;
    TRY(cprim_read_operation((struct operation_args){"type", "out_type", args->type, args->out_type, &args->item_struct,
                                                     args->op, CPRIM_ARGMAX, &args->function},
                             context->gpu != nullptr, &job->operation));
    *params = (struct reduce_params){.in = args->in, .count = args->count, .out = args->out, .indices = args->indices};
    TRY(read_segments(args, params));
    TRY(cprim_read_index_type(args->index_type, has_position(&job->operation) ? args->count - 1 : 0, &job->index));
    if (args->indices && !has_position(&job->operation))
        return INVALID("indices is given, but op is %d and not CPRIM_ARGMIN or CPRIM_ARGMAX", args->op);
    const bool can_be_empty = params->offsets.data || args->count == 0;
    if (job->operation.op == OP_USER && !args->identity && can_be_empty)
        return INVALID("identity is null, but a function needs it for the result of %s",
                       params->offsets.data ? "an empty segment" : "no items");
    params->wide_indices = job->index.type == CPRIM_I64;
    if (can_be_empty) cprim_empty_result(&job->operation, args->identity, &params->identity);
    *has_work = params->segments > 0;
    return CPRIM_OK;
}

static cprim_status list_buffers(const void *own, struct buffers *buffers) {
    const struct job *const job = own;
    const struct reduce_params *const params = &job->params;
    TRY(cprim_add_items(buffers, "in", params->in, &job->operation.in, params->count, READ));
    TRY(cprim_add_ints(buffers, "offsets", params->offsets, params->segments + 1));
    if (has_position(&job->operation)) {
        TRY(cprim_add_items(buffers, "indices", params->indices, &job->index, params->segments, WRITTEN));
        if (!params->out) return CPRIM_OK;
    }
    return cprim_add_items(buffers, "out", params->out, &job->operation.out, params->segments, WRITTEN);
}

static cprim_status run_on_cpu(const cprim_context *, void *own) {
    const struct job *const job = own;
    return cprim_reduce_cpu(&job->operation, &job->params);
}

static cprim_status plan(const cprim_context *context, void *own, size_t *scratch_bytes) {
    struct job *const job = own;
    TRY(cprim_reduce_plan(context, &job->operation, &job->params, &job->plan));
    *scratch_bytes = job->plan.state_bytes;
    return CPRIM_OK;
}

static cprim_status launch(const cprim_context *context, void *own, char *scratch, void *stream) {
    struct job *const job = own;
    return cprim_reduce_launch(context->gpu, &job->plan, &job->params, scratch, stream);
}

static const struct primitive reduce = {
    sizeof(cprim_reduce_args), offsetof(cprim_reduce_args, stream), check, list_buffers, run_on_cpu, plan, launch};

cprim_status cprim_reduce_sized(cprim_context *context, const cprim_reduce_args *args, size_t args_size) {
    struct job job;
    return cprim_run(&reduce, &job, context, args, args_size);
}

cprim_status cprim_reduce_strided(cprim_context *context, const cprim_reduce_args *args, const struct strided *items) {
    struct job job;
    bool has_work = true;
    job.args = *args;
    TRY(check(context, &job, &has_work));
    cprim_reduce_strided_cpu(&job.operation, &job.params, items);
    return CPRIM_OK;
}

cprim_status cprim_reduce_scratch_size_sized(cprim_context *context, const cprim_reduce_args *args, size_t args_size,
                                             size_t *bytes) {
    struct job job;
    return cprim_prepare(&reduce, &job, context, args, args_size, bytes);
}
