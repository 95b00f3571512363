/* The public top-k calls. */
#include "topk/topk.h"

#include "core/error.h"
#include "core/primitive.h"
#include "topk/plan.h"

struct job {
    cprim_topk_args args;
    struct topk_problem problem;
    struct topk_plan plan;
};

static cprim_status check(const cprim_context *, void *own, bool *has_work) {
    struct job *const job = own;
    TRY(cprim_topk_read_problem(&job->args, &job->problem));
    *has_work = job->problem.rows > 0;
    return CPRIM_OK;
}

static cprim_status list_buffers(const void *job, struct buffers *buffers) {
    return cprim_topk_list_buffers(&((const struct job *)job)->problem, buffers);
}

static cprim_status run_on_cpu(const cprim_context *, void *job) {
    return cprim_topk_cpu(&((struct job *)job)->problem);
}

static cprim_status plan(const cprim_context *context, void *own, size_t *scratch_bytes) {
    struct job *const job = own;
    TRY(cprim_topk_plan(context, &job->problem, &job->plan));
    *scratch_bytes = job->plan.scratch_bytes;
    return CPRIM_OK;
}

static cprim_status launch(const cprim_context *, void *own, char *scratch, void *stream) {
    const struct job *const job = own;
    return cprim_topk_launch(&job->plan, &job->problem, scratch, stream);
}

static const struct primitive topk = {
    sizeof(cprim_topk_args), offsetof(cprim_topk_args, stream), check, list_buffers, run_on_cpu, plan, launch};

cprim_status cprim_topk_sized(cprim_context *context, const cprim_topk_args *args, size_t args_size) {
    struct job job;
    return cprim_run(&topk, &job, context, args, args_size);
}

cprim_status cprim_topk_scratch_size_sized(cprim_context *context, const cprim_topk_args *args, size_t args_size,
                                           size_t *bytes) {
    struct job job;
    return cprim_prepare(&topk, &job, context, args, args_size, bytes);
}

cprim_status cprim_topk_prepare_sized(cprim_context *context, const cprim_topk_args *args, size_t args_size) {
    size_t unused = 0;
    return cprim_topk_scratch_size_sized(context, args, args_size, &unused);
}
