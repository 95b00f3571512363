/* The public calls that scan, and their plan for the GPU. */
#include "scan/scan.h"

#include "core/error.h"
#include "core/primitive.h"
#include "cuda/tiled.h"
#include "tuning/scan.h"
#include <cprim/scan.h>

struct job {
    cprim_scan_args args;
    struct operation operation;
    struct scan_params params;
    struct tiled_plan plan;
};

static cprim_status check(const cprim_context *context, void *own, bool *has_work) {
    struct job *const job = own;
    const cprim_scan_args *const args = &job->args;
    TRY(cprim_read_operation((struct operation_args){"type", "out_type", args->type, args->out_type, &args->item_struct,
                                                     args->op, CPRIM_XOR, &args->function},
                             context->gpu != nullptr, &job->operation));
    TRY(cprim_check_count("count", args->count));
    if (job->operation.op == OP_USER && args->exclusive && !args->initial)
        return INVALID("initial is null, but an exclusive scan by a function needs it for its first result");
    job->params = (struct scan_params){
        .in = args->in, .out = args->out, .count = args->count, .has_initial = args->initial != nullptr};
    cprim_empty_result(&job->operation, args->initial, &job->params.first);
    cprim_result_to_value(&job->operation, &job->params.first);
    *has_work = args->count > 0;
    return CPRIM_OK;
}

static cprim_status list_buffers(const void *own, struct buffers *buffers) {
    const struct job *const job = own;
    const bool in_place =
        job->args.in && job->args.in == job->args.out && job->operation.in.bytes == job->operation.out.bytes;
    if (!in_place) TRY(cprim_add_items(buffers, "in", job->args.in, &job->operation.in, job->args.count, READ));
    return cprim_add_items(buffers, "out", job->args.out, &job->operation.out, job->args.count, WRITTEN);
}

static cprim_status run_on_cpu(const cprim_context *, void *own) {
    const struct job *const job = own;
    return cprim_scan_cpu(&job->operation, &job->params, job->args.exclusive);
}

static cprim_status plan(const cprim_context *context, void *own, size_t *scratch_bytes) {
    static const struct kernel_source source = {"scan/kernels/scan.c", "scan_tiles", {TILED_MACROS, "EXCLUSIVE"}};
    struct job *const job = own;
    struct tiled_kernel kernel = {&source,
                                  {job->args.exclusive},
                                  &job->operation,
                                  scan_tunings,
                                  .input_bytes = job->operation.in.bytes,
                                  .item_bytes = staged_value_bytes(&job->operation)};
    cprim_choose_policy(context, &kernel, job->args.count);
    TRY(cprim_plan_tiles(context->gpu, &kernel, divide_up(job->args.count, tile_items(kernel.policy)), &job->plan));
    *scratch_bytes = job->plan.state_bytes;
    return CPRIM_OK;
}

static cprim_status launch(const cprim_context *context, void *own, char *scratch, void *stream) {
    struct job *const job = own;
    return cprim_launch_tiles(context->gpu, &job->plan, &job->params.tiles, scratch, stream);
}

static const struct primitive scan = {
    sizeof(cprim_scan_args), offsetof(cprim_scan_args, stream), check, list_buffers, run_on_cpu, plan, launch};

cprim_status cprim_scan_sized(cprim_context *context, const cprim_scan_args *args, size_t args_size) {
    struct job job;
    return cprim_run(&scan, &job, context, args, args_size);
}

cprim_status cprim_scan_scratch_size_sized(cprim_context *context, const cprim_scan_args *args, size_t args_size,
                                           size_t *bytes) {
    struct job job;
    return cprim_prepare(&scan, &job, context, args, args_size, bytes);
}
