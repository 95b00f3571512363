/* Planning and launching kernels/radix.c and kernels/order.c. */
#include "topk/plan.h"

#include "core/error.h"

enum { RADIX_EXCHANGE_BYTES = 1104 };

static const struct kernel_source radix_source = {"topk/kernels/radix.c", "topk_radix", {VARIANT_MACROS, "LOADS"}};
static const struct kernel_source order_source = {"topk/kernels/order.c", "topk_order", {VARIANT_MACROS, "RUN"}};

/* Bytes per row of each array in scratch memory, in their order there. */
struct row_scratch {
    size_t histograms, tallies, ranks, spare_ranks, positions;
};

static struct row_scratch row_scratch_of(const struct radix_policy *policy, const struct topk_problem *problem,
                                         i64 parts) {
    struct row_scratch bytes = {0};
    if (problem->output == TOPK_BY_VALUE) {
        bytes.ranks = (size_t)problem->k * rank_bytes(problem);
        bytes.spare_ranks = bytes.ranks;
        bytes.positions = problem->item.size > UINT32_MAX ? (size_t)problem->k * sizeof(i64) : 0;
    }
    if (parts > 1) {
        bytes.histograms = sizeof(u64) * RADIX_BINS * RADIX_DIGITS(problem->item_bytes);
        bytes.tallies = sizeof(struct radix_tally) * (size_t)parts * (policy->threads / WARP_THREADS + 1);
    }
    return bytes;
}

static i64 count_parts(const struct gpu *gpu, const struct radix_policy *policy, const struct topk_problem *problem) {
    const i64 blocks = (i64)gpu->multiprocessors * policy->blocks_per_multiprocessor;
    i64 parts = min_i64(blocks / problem->rows, problem->item.size / policy->min_part_items);
    const struct row_scratch bytes = row_scratch_of(policy, problem, parts);
    if (parts < 1 || (bytes.histograms + bytes.tallies) * (size_t)problem->rows > cprim_topk_scratch_allowance(problem))
        parts = 1;
    return max_i64(parts, divide_up(problem->item.size, RADIX_MAX_ITEMS));
}

cprim_status cprim_topk_plan_radix(const struct gpu *gpu, const struct topk_problem *problem, struct topk_plan *plan) {
    const struct radix_policy *const policy = &plan->tuning->radix;
    const bool by_value = problem->output == TOPK_BY_VALUE;
    if (by_value && problem->k > UINT32_MAX)
        return FAIL(CPRIM_UNSUPPORTED, "k is %lld, but the GPU orders at most %u by value", problem->k, UINT32_MAX);
    const i64 parts = count_parts(gpu, policy, problem);
    const struct row_scratch bytes = row_scratch_of(policy, problem, parts);
    const size_t row_bytes = bytes.histograms + bytes.tallies + bytes.ranks + bytes.spare_ranks + bytes.positions;
    if (parts > MAX_GRID || __builtin_mul_overflow(problem->rows, row_bytes, &plan->scratch_bytes))
        return FAIL(CPRIM_UNSUPPORTED, "rows is %lld and cols is %lld, which needs more scratch memory than exists",
                    problem->rows, problem->item.size);
    plan->parts = (u32)parts;

    const u64 radix_own[] = {policy->loads};
    struct kernel_spec spec = cprim_topk_spec(problem, &radix_source, radix_own, sizeof radix_own);
    spec.threads = policy->threads;
    spec.min_blocks = policy->min_blocks;
    spec.shared_bytes = RADIX_BINS * sizeof(u32) + sizeof(u16) * policy->threads * policy->loads + RADIX_EXCHANGE_BYTES;
    if (problem->output == TOPK_ANY_ORDER) spec.values[OUTPUT_MACRO] = TOPK_BY_INDEX;
    TRY(cprim_kernel_get(gpu, &spec, &plan->radix));
    if (!by_value) return CPRIM_OK;

    const u64 order_own[] = {policy->order_run};
    spec = cprim_topk_spec(problem, &order_source, order_own, sizeof order_own);
    spec.threads = policy->order_threads;
    spec.min_blocks = policy->min_blocks;
    spec.shared_bytes = policy->order_run * rank_bytes(problem);
    return cprim_kernel_get(gpu, &spec, &plan->order);
}

static cprim_status order_by_value(const struct topk_plan *plan, const struct radix_params *found, i64 rows,
                                   void *spare, void *stream) {
    const i64 first_run = plan->tuning->radix.order_run, k = found->problem.k;
    struct order_params params = {found->first_row, (u32)divide_up(k, first_run), 1, NULL, found->positions, NULL,
                                  found->problem};
    void *ranks = found->ranks;
    for (i64 run = first_run;; run *= 2) {
        params.ranks = ranks;
        params.merged = run < k ? spare : NULL;
        TRY(cprim_kernel_launch(plan->order, (struct grid){.blocks = (u32)rows * params.blocks_per_row}, &params,
                                stream));
        if (!params.merged) return CPRIM_OK;
        params.run = run;
        spare = ranks;
        ranks = params.merged;
    }
}

cprim_status cprim_topk_run_radix(const struct topk_plan *plan, const struct topk_problem *problem, char *scratch,
                                  void *stream) {
    const struct row_scratch bytes = row_scratch_of(&plan->tuning->radix, problem, plan->parts);
    const i64 blocks_per_row =
        max_i64(plan->parts, plan->order ? divide_up(problem->k, plan->tuning->radix.order_run) : 1);
    const u32 steps = plan->parts == 1 ? 1 : RADIX_DIGITS(problem->item_bytes) + 2;
    struct radix_params params = {.parts = plan->parts, .problem = *problem};
    for (i64 rows = 0; params.first_row < problem->rows; params.first_row += rows) {
        rows = min_i64(problem->rows - params.first_row, MAX_GRID / max_i64(blocks_per_row, 1));
        if (scratch) {
            params.histograms = (u64 *)scratch;
            params.tallies = (struct radix_tally *)(scratch + (size_t)rows * bytes.histograms);
            params.ranks = (char *)params.tallies + (size_t)rows * bytes.tallies;
            if (bytes.positions)
                params.positions = (i64 *)((char *)params.ranks + (size_t)rows * (bytes.ranks + bytes.spare_ranks));
        }
        if (plan->parts > 1) TRY(cprim_gpu_zero(scratch, (size_t)rows * bytes.histograms, stream));
        for (params.step = 0; params.step < steps; params.step++)
            TRY(cprim_kernel_launch(plan->radix, (struct grid){.blocks = (u32)rows * plan->parts}, &params, stream));
        if (plan->order)
            TRY(order_by_value(plan, &params, rows, (char *)params.ranks + (size_t)rows * bytes.ranks, stream));
    }
    return CPRIM_OK;
}
