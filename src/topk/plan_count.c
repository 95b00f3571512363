/* Planning and launching kernels/count.c. */
#include "topk/plan.h"

#include "core/error.h"

static const struct kernel_source count_source = {"topk/kernels/count.c", "topk_count", {VARIANT_MACROS}};

cprim_status cprim_topk_plan_count(const struct gpu *gpu, const struct topk_problem *problem, struct topk_plan *plan) {
    for (const struct count_policy *policy = plan->tuning->counts; policy->threads; policy++) {
        if (problem->item.size > policy->max_cols || problem->rows > policy->max_rows || problem->k < policy->min_k)
            continue;
        struct kernel_spec spec = cprim_topk_spec(problem, &count_source, nullptr, 0);
        spec.threads = policy->threads;
        spec.min_blocks = policy->min_blocks;
        spec.shared_bytes = policy->threads * (rank_bytes(problem) + 1);
        return cprim_kernel_get(gpu, &spec, &plan->count);
    }
    return CPRIM_OK;
}

cprim_status cprim_topk_run_count(const struct topk_plan *plan, const struct topk_problem *problem, void *stream) {
    struct count_params params = {.width = 4 * (u32)divide_up(max_i64(problem->item.size, 1), 4), .problem = *problem};
    for (; params.first_row < problem->rows; params.first_row += params.rows) {
        params.rows = (u32)min_i64(problem->rows - params.first_row, MAX_GRID);
        const u32 blocks = (u32)divide_up(params.rows, plan->count->spec.threads / params.width);
        TRY(cprim_kernel_launch(plan->count, (struct grid){.blocks = blocks}, &params, stream));
    }
    return CPRIM_OK;
}
