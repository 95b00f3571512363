/* Planning and launching kernels/radix.c, and for output by value a sort and kernels/order.c. */
#include "topk/plan.h"

#include "core/context.h"
#include "core/error.h"
#include <cprim/sort.h>

#include <stdckdint.h>

enum { RADIX_EXCHANGE_BYTES = 1104 };

static const struct kernel_source radix_source = {"topk/kernels/radix.c", "topk_radix", {VARIANT_MACROS, "LOADS"}};
static const struct kernel_source order_source = {"topk/kernels/order.c", "topk_order", {VARIANT_MACROS}};

/* Bytes per row of each array in scratch memory, in their order there. The sort's own scratch follows. */
struct row_scratch {
    size_t histograms, tallies, positions, keys;
};

static bool has_wide_positions(const struct topk_problem *problem) { return problem->item.size > INT32_MAX; }

static struct row_scratch row_scratch_of(const struct radix_policy *policy, const struct topk_problem *problem,
                                         i64 parts) {
    struct row_scratch bytes = {};
    if (problem->output == TOPK_BY_VALUE) {
        bytes.positions = (size_t)(problem->k + problem->k % 2) * int_bytes(has_wide_positions(problem));
        bytes.keys = (size_t)problem->k * problem->item_bytes;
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

/* The winners are listed by position and the sort is stable, so ties and unused slots need no care. */
static cprim_sort_args sort_of(const struct topk_problem *problem, void *keys, void *positions) {
    static const cprim_type key_types[] = {[1] = CPRIM_U8, [2] = CPRIM_U16, [4] = CPRIM_U32, [8] = CPRIM_U64};
    return (cprim_sort_args){.key_type = key_types[problem->item_bytes],
                             .keys = keys,
                             .sorted_keys = keys,
                             .count = problem->rows * problem->k,
                             .value_type = has_wide_positions(problem) ? CPRIM_I64 : CPRIM_I32,
                             .values = positions,
                             .sorted_values = positions,
                             .descending = true,
                             .segments = problem->rows};
}

static cprim_status load_kernels(const struct gpu *gpu, const struct topk_problem *problem, struct topk_plan *plan) {
    const struct radix_policy *const policy = &plan->tuning->radix;
    const u64 own[] = {policy->loads};
    struct kernel_spec spec = cprim_topk_spec(problem, &radix_source, own, sizeof own);
    spec.threads = policy->threads;
    spec.min_blocks = policy->min_blocks;
    spec.shared_bytes = RADIX_BINS * sizeof(u32) + sizeof(u16) * policy->threads * policy->loads + RADIX_EXCHANGE_BYTES;
    if (problem->output == TOPK_ANY_ORDER) spec.values[OUTPUT_MACRO] = TOPK_BY_INDEX;
    TRY(cprim_kernel_get(gpu, &spec, &plan->radix));
    if (problem->output != TOPK_BY_VALUE) return CPRIM_OK;

    spec.source = &order_source;
    spec.shared_bytes = 0;
    return cprim_kernel_get(gpu, &spec, &plan->order);
}

cprim_status cprim_topk_plan_radix(const struct topk_problem *problem, struct topk_plan *plan) {
    const struct gpu *const gpu = plan->context->gpu;
    const i64 parts = count_parts(gpu, &plan->tuning->radix, problem);
    const struct row_scratch bytes = row_scratch_of(&plan->tuning->radix, problem, parts);
    const size_t row_bytes = bytes.histograms + bytes.tallies + bytes.positions + bytes.keys;
    if (parts > MAX_GRID || ckd_mul(&plan->scratch_bytes, problem->rows, row_bytes) ||
        plan->scratch_bytes > INT64_MAX / 4 || (bytes.keys && problem->k > INT64_MAX / 64))
        return FAIL(CPRIM_UNSUPPORTED, "rows is %lld and cols is %lld, which needs more scratch memory than exists",
                    problem->rows, problem->item.size);
    plan->parts = (u32)parts;
    TRY(load_kernels(gpu, problem, plan));
    if (!plan->order) return CPRIM_OK;

    i64 unread[2]; /* the size depends on which arrays are given */
    const cprim_sort_args sort = sort_of(problem, unread, unread + 1);
    TRY(cprim_sort_scratch_size(plan->context, &sort, &plan->sort_scratch_bytes));
    plan->scratch_bytes += plan->sort_scratch_bytes;
    return CPRIM_OK;
}

static cprim_status order_by_value(const struct topk_plan *plan, const struct radix_params *found, char *scratch,
                                   void *stream) {
    const struct topk_problem *const problem = &found->problem;
    cprim_sort_args sort = sort_of(problem, found->keys, found->positions);
    sort.stream = stream;
    sort.scratch = scratch;
    sort.scratch_bytes = plan->sort_scratch_bytes;
    TRY(cprim_sort(plan->context, &sort));

    const i64 blocks_per_row = min_i64(divide_up(problem->k, plan->order->spec.threads), MAX_GRID);
    struct order_params params = {
        0, (u32)blocks_per_row, found->keys, {found->positions, found->wide_positions}, *problem};
    for (i64 rows = 0; params.first_row < problem->rows; params.first_row += rows) {
        rows = min_i64(problem->rows - params.first_row, MAX_GRID / blocks_per_row);
        TRY(cprim_kernel_launch(plan->order, (struct grid){.blocks = (u32)(rows * blocks_per_row)}, &params, stream));
    }
    return CPRIM_OK;
}

cprim_status cprim_topk_run_radix(const struct topk_plan *plan, const struct topk_problem *problem, char *scratch,
                                  void *stream) {
    const struct row_scratch bytes = row_scratch_of(&plan->tuning->radix, problem, plan->parts);
    const size_t all_rows = (size_t)problem->rows;
    struct radix_params params = {
        .parts = plan->parts, .wide_positions = has_wide_positions(problem), .problem = *problem};
    if (scratch) {
        params.histograms = (u64 *)scratch;
        params.tallies = (struct radix_tally *)(scratch + all_rows * bytes.histograms);
        params.positions = (char *)params.tallies + all_rows * bytes.tallies;
        params.keys = (char *)params.positions + all_rows * bytes.positions;
    }
    if (plan->parts > 1) TRY(cprim_gpu_zero(scratch, all_rows * bytes.histograms, stream));

    const u32 steps = plan->parts > 1 ? RADIX_DIGITS(problem->item_bytes) + 2 : 1;
    for (i64 rows = 0; params.first_row < problem->rows; params.first_row += rows) {
        rows = min_i64(problem->rows - params.first_row, MAX_GRID / plan->parts);
        for (params.step = 0; params.step < steps; params.step++)
            TRY(cprim_kernel_launch(plan->radix, (struct grid){.blocks = (u32)rows * plan->parts}, &params, stream));
    }
    /* NOLINTNEXTLINE(clang-analyzer-core.NullPointerArithm): a plan that orders always has scratch */
    return plan->order ? order_by_value(plan, &params, (char *)params.keys + all_rows * bytes.keys, stream) : CPRIM_OK;
}
