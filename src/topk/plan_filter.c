/* Planning and launching kernels/filter.c. */
#include "topk/plan.h"

#include "core/error.h"

enum { WARP_THREADS = 32, VECTOR_BYTES = 16, MAX_THREAD_ITEMS = 64 };

static const struct kernel_source filter_source = {"topk/kernels/filter.c",
                                                   "topk_filter",
                                                   {VARIANT_MACROS, "STAGE", "TEAM", "CLUSTERED", "LOADS", "MAX_GROUPS",
                                                    "MAX_K", "CAPACITY", "EDGE", "MIN_BLOCKS", "ONE_TILE", "DENSE",
                                                    "PREFETCH"}};

/* The shape as it is compiled for this item size. */
static struct filter_shape fitted(const struct filter_shape *given, const struct topk_problem *problem) {
    struct filter_shape shape = *given;
    shape.loads = min_u32(shape.loads, MAX_THREAD_ITEMS * problem->item_bytes / VECTOR_BYTES);
    if (problem->item_bytes == 8) {
        shape.max_k /= 2;
        shape.capacity = max_u32(shape.capacity / 2, shape.max_k + 2 * shape.edge);
    }
    return shape;
}

/* At least the size of struct filter_shared, which the kernel asserts. */
static u32 shared_bytes(const struct filter_shape *shape, const struct topk_problem *problem, bool clustered) {
    const u32 rank = rank_bytes(problem), warps = shape->team / WARP_THREADS, word = sizeof(u32);
    const u32 candidates = max_u32(shape->capacity * rank, shape->team * 4 * word + shape->max_k * rank);
    const u32 totals = (shape->team + warps) * word, ranges = 6 * rank * warps, counters_and_padding = 112;
    u32 bytes = (shape->edge + shape->max_k) * rank + candidates + 2 * totals + ranges + counters_and_padding;
    if (clustered) bytes += MAX_CLUSTER * (4 * rank + shape->team * (u32)sizeof(u16)) + totals + 2 * sizeof(u64);
    return shape->threads / shape->team * bytes;
}

static const struct filter_policy *policy_for(const struct gpu *gpu, const struct topk_tuning *tuning,
                                              const struct topk_problem *problem, i64 length) {
    for (const struct filter_policy *policy = tuning->filters; policy->shape; policy++) {
        if (problem->rows > policy->max_rows || length > policy->max_row_bytes / problem->item_bytes) continue;
        const struct filter_shape shape = fitted(policy->shape, problem);
        if (problem->k <= shape.max_k &&
            shared_bytes(&shape, problem, policy->cluster > 1) <= (u32)gpu->max_shared_bytes)
            return policy;
    }
    return NULL;
}

static cprim_status plan_launch(const struct gpu *gpu, const struct filter_policy *policy,
                                const struct topk_problem *problem, u32 stage, i64 length,
                                struct filter_launch *launch) {
    const struct filter_shape shape = fitted(policy->shape, problem);
    const bool clustered = policy->cluster > 1;
    const u32 vector_items = VECTOR_BYTES / problem->item_bytes, tile_items = shape.team * shape.loads * vector_items;
    const bool one_tile = length <= (i64)tile_items * policy->cluster;
    const u64 own[] = {
        stage,          shape.team, clustered,        shape.loads, shape.groups, shape.max_k,
        shape.capacity, shape.edge, shape.min_blocks, one_tile,    shape.dense,  shape.prefetch && !clustered};
    struct kernel_spec spec = cprim_topk_spec(problem, &filter_source, own, sizeof own);
    spec.threads = shape.threads;
    spec.shared_bytes = shared_bytes(&shape, problem, clustered);
    if (stage == PARTS_OF_ROWS) spec.values[OUTPUT_MACRO] = TOPK_BY_INDEX;
    if (stage == MERGED_PARTS) spec.values[STRIDED_MACRO] = false;
    TRY(cprim_kernel_get(gpu, &spec, &launch->kernel));

    const i64 tiles = divide_up(length, tile_items);
    launch->clustered = clustered;
    launch->cluster = 1;
    while (launch->cluster < tiles && launch->cluster < min_u32(policy->cluster, launch->kernel->max_cluster))
        launch->cluster *= 2;
    launch->teams = shape.threads / shape.team;
    launch->resident = (u32)gpu->multiprocessors * shape.min_blocks * launch->teams;
    return CPRIM_OK;
}

/* The policy is chosen for the usual row. Offsets give only the total, and any one row may be that long. */
static i64 usual_length(const struct topk_problem *problem) {
    return problem->flat ? divide_up(problem->item.size, problem->rows) : problem->item.size;
}

static size_t part_slot_bytes(const struct topk_problem *problem) { return sizeof(i64) + problem->item_bytes; }

static i64 count_parts(const struct topk_tuning *tuning, const struct filter_policy *policy,
                       const struct topk_problem *problem) {
    const i64 length = problem->item.size;
    i64 parts = min_i64(policy->slices / problem->rows, length / (tuning->min_part_bytes / problem->item_bytes));
    if (parts > 1) {
        const size_t slots = cprim_topk_scratch_allowance(problem) / part_slot_bytes(problem);
        parts = min_i64(parts, min_i64(length, (i64)slots / problem->rows) / problem->k);
    }
    return max_i64(max_i64(parts, 1), divide_up(length, FILTER_MAX_ITEMS));
}

cprim_status cprim_topk_plan_filter(const struct gpu *gpu, const struct topk_problem *problem, struct topk_plan *plan) {
    const struct filter_policy *const policy = policy_for(gpu, plan->tuning, problem, usual_length(problem));
    if (!policy) return CPRIM_OK;
    const i64 length = problem->item.size, parts = count_parts(plan->tuning, policy, problem);
    plan->parts = 1;
    if (parts == 1) return plan_launch(gpu, policy, problem, WHOLE_ROWS, length, &plan->filter);

    /* Parts start on whole cache lines. */
    const i64 line_items = 128 / problem->item_bytes;
    const i64 part_length = divide_up(divide_up(length, parts), line_items) * line_items;
    const i64 used_parts = divide_up(length, part_length), merged = used_parts * problem->k;
    const struct filter_policy *const merge = policy_for(gpu, plan->tuning, problem, merged);
    if (!merge || merged > FILTER_MAX_ITEMS ||
        __builtin_mul_overflow(problem->rows, (size_t)merged * part_slot_bytes(problem), &plan->scratch_bytes))
        return CPRIM_OK;
    plan->parts = (u32)used_parts;
    plan->part_length = (u32)part_length;
    TRY(plan_launch(gpu, policy, problem, PARTS_OF_ROWS, part_length, &plan->filter));
    return plan_launch(gpu, merge, problem, MERGED_PARTS, merged, &plan->merge);
}

static cprim_status launch_rows(const struct filter_launch *launch, struct filter_params *params, u32 slices_per_row,
                                void *stream) {
    const i64 rows = params->problem.rows, rows_per_launch = MAX_GRID / launch->cluster / slices_per_row;
    params->resident_slices = launch->resident;
    for (params->first_row = 0; params->first_row < rows; params->first_row += rows_per_launch) {
        params->slices = (u32)min_i64(rows - params->first_row, rows_per_launch) * slices_per_row;
        const u32 blocks = (u32)divide_up(params->slices, launch->teams) * launch->cluster;
        TRY(cprim_kernel_launch(launch->kernel, blocks, launch->clustered ? launch->cluster : 0, params, stream));
    }
    return CPRIM_OK;
}

cprim_status cprim_topk_run_filter(const struct topk_plan *plan, const struct topk_problem *problem, char *scratch,
                                   void *stream) {
    struct filter_params params = {.parts = plan->parts, .part_length = plan->part_length, .problem = *problem};
    if (plan->merge.kernel) {
        params.part_positions = (i64 *)scratch;
        params.part_items = params.part_positions + problem->rows * plan->parts * problem->k;
    }
    TRY(launch_rows(&plan->filter, &params, plan->parts, stream));
    return plan->merge.kernel ? launch_rows(&plan->merge, &params, 1, stream) : CPRIM_OK;
}
