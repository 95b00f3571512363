/* Output by value for a k that no kernel can order: a selection lists the winners' keys and positions, a sort orders
 * them, and kernels/order.c writes the outputs. Scratch memory has the positions, the keys, and then the selection's
 * and later the sort's own. */
#include "topk/plan.h"

#include "core/context.h"
#include "core/error.h"
#include "sort/sort.h"

#include <stdckdint.h>

static const struct kernel_source order_source = {"topk/kernels/order.c", "topk_order", {VARIANT_MACROS}};

static bool has_wide_positions(const struct topk_problem *problem) { return problem->item.size > INT32_MAX; }

static size_t list_bytes(const struct topk_problem *problem, size_t slot_bytes) {
    size_t used = 0;
    reserve_scratch(&used, problem->rows, (size_t)problem->k * slot_bytes);
    return used;
}

static size_t position_bytes(const struct topk_problem *problem) {
    return list_bytes(problem, int_bytes(has_wide_positions(problem)));
}

size_t cprim_topk_unsorted_bytes(const struct topk_problem *problem) {
    return position_bytes(problem) + list_bytes(problem, problem->item_bytes);
}

struct topk_problem cprim_topk_unsorted(const struct topk_problem *problem, char *scratch) {
    struct topk_problem unsorted = *problem;
    unsorted.for_sort = true;
    unsorted.output = TOPK_BY_INDEX;
    unsorted.wide_indices = has_wide_positions(problem);
    unsorted.indices = scratch;
    unsorted.values = scratch ? scratch + position_bytes(problem) : nullptr;
    unsorted.item.values = unsorted.item.indices = 1;
    u64 stride = (u64)problem->k; /* wraps only in a problem that planning refuses */
    for (u32 axis = 0; axis < problem->batch_axes; axis++) {
        unsorted.batch[axis].values = unsorted.batch[axis].indices = (i64)stride;
        stride *= (u64)problem->batch[axis].size;
    }
    return unsorted;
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

static i64 policy_count(const struct topk_plan *plan, const struct topk_problem *problem) {
    const struct order_policy *const policy = &plan->tuning->order;
    if (problem->k > policy->max_k) return 0;
    return problem->rows * problem->k <= policy->small_count ? policy->small_count : policy->large_count;
}

cprim_status cprim_topk_plan_order(const struct topk_problem *problem, struct topk_plan *plan) {
    i64 slots = 0;
    if (ckd_mul(&slots, problem->rows, problem->k) || slots > INT64_MAX / 64) return cprim_topk_too_large(problem);
    struct kernel_spec spec = cprim_topk_spec(problem, &order_source, nullptr, 0);
    spec.threads = plan->tuning->radix.threads;
    spec.min_blocks = plan->tuning->radix.min_blocks;
    TRY(cprim_kernel_get(plan->context->gpu, &spec, &plan->order));

    i64 unread[2]; /* the size depends on which arrays are given */
    const cprim_sort_args sort = sort_of(problem, unread, unread + 1);
    TRY(cprim_sort_prepare_as_for(plan->context, &sort, sizeof sort, policy_count(plan, problem),
                                  &plan->sort_scratch_bytes));
    plan->scratch_bytes =
        cprim_topk_unsorted_bytes(problem) + (size_t)max_i64((i64)plan->scratch_bytes, (i64)plan->sort_scratch_bytes);
    return CPRIM_OK;
}

cprim_status cprim_topk_run_order(const struct topk_plan *plan, const struct topk_problem *problem, char *scratch,
                                  void *stream) {
    char *const keys = scratch + position_bytes(problem);
    cprim_sort_args sort = sort_of(problem, keys, scratch);
    sort.stream = stream;
    sort.scratch = scratch + cprim_topk_unsorted_bytes(problem);
    sort.scratch_bytes = plan->sort_scratch_bytes;
    TRY(cprim_sort_as_for(plan->context, &sort, sizeof sort, policy_count(plan, problem)));

    const i64 blocks_per_row = min_i64(divide_up(problem->k, plan->order->spec.threads), MAX_GRID);
    struct order_params params = {0, (u32)blocks_per_row, keys, {scratch, has_wide_positions(problem)}, *problem};
    for (i64 rows = 0; params.first_row < problem->rows; params.first_row += rows) {
        rows = min_i64(problem->rows - params.first_row, MAX_GRID / blocks_per_row);
        TRY(cprim_kernel_launch(plan->order, (struct grid){.blocks = (u32)(rows * blocks_per_row)}, &params, stream));
    }
    return CPRIM_OK;
}
