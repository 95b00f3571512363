/* The GPU back end: choose a kernel, and launch it. */
#include "topk/topk.h"

#include "core/error.h"
#include "topk/plan.h"

#include <math.h>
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
                                          bytes_of_ids(problem), problem->page_table.data != nullptr,
                                          problem->wide_indices, problem->for_sort}};
    if (own) memcpy(spec.values + VARIANT_MACRO_COUNT, own, own_bytes);
    return spec;
}

/* Rows that overlap or repeat count only for the memory that they span. */
size_t cprim_topk_scratch_allowance(const struct topk_problem *problem) {
    double span = 1 + (double)(problem->item.size - 1) * fabs((double)problem->item.in);
    for (const struct topk_axis *axis = problem->batch; axis < problem->batch + problem->batch_axes; axis++)
        span += (double)(axis->size - 1) * fabs((double)axis->in);
    const double bytes =
        (1 << 20) - SCRATCH_ALIGNMENT + 0.05 * fmax(fmin(input_items(problem), span), 0) * problem->item_bytes;
    return bytes < 0x1p62 ? (size_t)bytes : (size_t)1 << 62;
}

cprim_status cprim_topk_too_large(const struct topk_problem *problem) {
    return FAIL(CPRIM_UNSUPPORTED, "rows is %lld and cols is %lld, which needs more scratch memory than exists",
                problem->rows, problem->item.size);
}

static cprim_status plan_remaining_rows(const struct gpu *gpu, const struct topk_problem *problem,
                                        struct topk_plan *plan) {
    if (uses_filter(plan) && !(plan->whole.packs && plan->whole.tile_items < problem->item.size)) return CPRIM_OK;
    plan->whole.overlaps = can_overlap(gpu);
    return cprim_topk_plan_radix(gpu, problem, plan);
}

cprim_status cprim_topk_plan(const cprim_context *context, const struct topk_problem *problem, struct topk_plan *plan) {
    const struct gpu *const gpu = context->gpu;
    *plan = (struct topk_plan){.context = (cprim_context *)context,
                               .tuning = context->topk_tuning ? context->topk_tuning
                                                              : tuning_for(topk_tunings, gpu->architecture)};
    TRY(cprim_topk_plan_count(gpu, problem, plan));
    if (plan->count) return CPRIM_OK;
    TRY(cprim_topk_plan_filter(gpu, problem, plan));
    if (uses_filter(plan) || problem->output != TOPK_BY_VALUE) return plan_remaining_rows(gpu, problem, plan);

    const struct topk_problem unsorted = cprim_topk_unsorted(problem, nullptr);
    TRY(cprim_topk_plan_filter(gpu, &unsorted, plan));
    TRY(plan_remaining_rows(gpu, &unsorted, plan));
    return cprim_topk_plan_order(problem, plan);
}

static cprim_status run_selection(const struct topk_plan *plan, const struct topk_problem *problem, char *scratch,
                                  void *stream) {
    if (plan->count) return cprim_topk_run_count(plan, problem, stream);
    if (plan->radix) TRY(cprim_topk_run_radix(plan, problem, scratch, stream));
    return uses_filter(plan) ? cprim_topk_run_filter(plan, problem, scratch, stream) : CPRIM_OK;
}

cprim_status cprim_topk_launch(const struct topk_plan *plan, const struct topk_problem *problem, char *scratch,
                               void *stream) {
    if (!plan->order) return run_selection(plan, problem, scratch, stream);
    const struct topk_problem unsorted = cprim_topk_unsorted(problem, scratch);
    TRY(run_selection(plan, &unsorted, scratch + cprim_topk_unsorted_bytes(problem), stream));
    return cprim_topk_run_order(plan, problem, scratch, stream);
}
