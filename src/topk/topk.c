/* The public top-k calls: check, then hand over to a back end. */
#include "topk/topk.h"

#include "core/error.h"

static cprim_status read_call(const cprim_context *context, const cprim_topk_args *given, size_t given_size,
                              cprim_topk_args *args, struct topk_problem *problem) {
    if (!context) return INVALID("context is null");
    TRY(cprim_read_args(args, sizeof *args, given, given_size));
    return cprim_topk_read_problem(args, problem);
}

cprim_status cprim_topk_sized(cprim_context *context, const cprim_topk_args *args, size_t args_size) {
    cprim_topk_args own;
    struct topk_problem problem;
    TRY(read_call(context, args, args_size, &own, &problem));
    if (problem.rows == 0) return CPRIM_OK;
    struct buffers buffers;
    TRY(cprim_topk_list_buffers(&own, &problem, &buffers));
    return context->gpu ? cprim_topk_cuda(context, &problem, &own, &buffers) : cprim_topk_cpu(&problem);
}

cprim_status cprim_topk_scratch_size_sized(cprim_context *context, const cprim_topk_args *args, size_t args_size,
                                           size_t *bytes) {
    if (!bytes) return INVALID("bytes is null");
    cprim_topk_args own;
    struct topk_problem problem;
    TRY(read_call(context, args, args_size, &own, &problem));
    *bytes = 0;
    return context->gpu && problem.rows ? cprim_topk_cuda_prepare(context, &problem, bytes) : CPRIM_OK;
}

cprim_status cprim_topk_prepare_sized(cprim_context *context, const cprim_topk_args *args, size_t args_size) {
    size_t unused = 0;
    return cprim_topk_scratch_size_sized(context, args, args_size, &unused);
}
