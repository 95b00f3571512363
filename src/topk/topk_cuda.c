/* The GPU back end: plan, take scratch memory, launch. */
#include "topk/topk.h"

#include "core/error.h"
#include "topk/plan.h"

#include <string.h>

static bool is_plain(const struct topk_problem *problem) {
    return problem->batch_axes == 1 && problem->item.in == 1 && problem->item.values == 1 &&
           problem->item.indices == 1 && !has_bounds(problem) && !problem->row_k.data && !problem->base &&
           !problem->bases.data && !problem->ids.data && !problem->page_table.data;
}

struct kernel_spec cprim_topk_spec(const struct topk_problem *problem, const struct kernel_source *source,
                                   const u64 *own, size_t own_bytes) {
    const struct order order = problem->order;
    struct kernel_spec spec = {.source = source,
                               .values = {problem->item_bytes, order.infinity, order.is_signed, order.smallest,
                                          order.magnitude, problem->output, is_plain(problem), problem->item.in != 1,
                                          problem->ids.data != NULL, problem->wide_indices}};
    if (own) memcpy(spec.values + VARIANT_MACRO_COUNT, own, own_bytes);
    return spec;
}

size_t cprim_topk_scratch_allowance(const struct topk_problem *problem) {
    const double bytes = (1 << 20) - SCRATCH_ALIGNMENT + 0.05 * input_items(problem) * problem->item_bytes;
    return bytes < 0x1p62 ? (size_t)bytes : (size_t)1 << 62;
}

static cprim_status make_plan(const cprim_context *context, const struct topk_problem *problem,
                              struct topk_plan *plan) {
    *plan = (struct topk_plan){.tuning = context->topk_tuning ? context->topk_tuning
                                                              : topk_tuning_for(context->gpu->architecture)};
    TRY(cprim_topk_plan_count(context->gpu, problem, plan));
    if (plan->count) return CPRIM_OK;
    TRY(cprim_topk_plan_filter(context->gpu, problem, plan));
    return uses_filter(plan) ? CPRIM_OK : cprim_topk_plan_radix(context->gpu, problem, plan);
}

cprim_status cprim_topk_cuda_prepare(const cprim_context *context, const struct topk_problem *problem,
                                     size_t *scratch_bytes) {
    nv_context previous = NULL;
    TRY(cprim_gpu_enter(context->gpu, &previous));
    struct topk_plan plan;
    const cprim_status status = make_plan(context, problem, &plan);
    *scratch_bytes = scratch_to_supply(plan.scratch_bytes);
    return cprim_gpu_leave(context->gpu, previous, status);
}

static cprim_status run(const cprim_context *context, const struct topk_problem *problem, const cprim_topk_args *args,
                        const struct buffers *buffers) {
    struct topk_plan plan;
    struct scratch scratch;
    TRY(cprim_gpu_check_reach(context->gpu, buffers, args->stream));
    TRY(make_plan(context, problem, &plan));
    if (plan.count) return cprim_topk_run_count(&plan, problem, args->stream);
    TRY(cprim_scratch_take(context->gpu, plan.scratch_bytes, args->scratch, args->scratch_bytes, args->stream,
                           &scratch));
    const cprim_status status = uses_filter(&plan) ? cprim_topk_run_filter(&plan, problem, scratch.memory, args->stream)
                                                   : cprim_topk_run_radix(&plan, problem, scratch.memory, args->stream);
    return cprim_scratch_return(&scratch, args->stream, status);
}

cprim_status cprim_topk_cuda(const cprim_context *context, const struct topk_problem *problem,
                             const cprim_topk_args *args, const struct buffers *buffers) {
    nv_context previous = NULL;
    TRY(cprim_gpu_enter(context->gpu, &previous));
    return cprim_gpu_leave(context->gpu, previous, run(context, problem, args, buffers));
}
