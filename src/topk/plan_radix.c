/* Planning and launching kernels/radix.c. */
#include "topk/plan.h"

#include "core/context.h"
#include "core/error.h"
#include "cuda/clear.h"

#include <stdckdint.h>

enum { RADIX_EXCHANGE_BYTES = 2880, LIST_GRAIN = 8 /* items, which keeps each array aligned */ };

static const struct kernel_source radix_source = {
    "topk/kernels/radix.c", "topk_radix", {VARIANT_MACROS, "LOADS", "COUNT_BYTES"}};

static size_t count_bytes(const struct radix_policy *policy, const struct topk_problem *problem) {
    return int_bytes(problem->item.size > policy->max_narrow_items);
}

/* Bytes per row of each array of struct radix_params, in their order in scratch memory. */
struct row_scratch {
    size_t state, tallies, lists, offsets, items;
    u32 capacity;
};

static size_t total_of(struct row_scratch bytes) {
    return bytes.state + bytes.tallies + bytes.lists + bytes.offsets + bytes.items;
}

static size_t row_allowance(const struct topk_problem *problem) {
    return cprim_topk_scratch_allowance(problem) / (size_t)problem->rows;
}

/* A guess must be worth its sample in each block. */
static i64 min_guessed_length(const struct radix_policy *policy, i64 parts) {
    return max_i64((i64)policy->threads * policy->loads, parts * policy->min_guessed_items);
}

static struct row_scratch scratch_for_parts(const struct radix_policy *policy, const struct topk_problem *problem,
                                            i64 parts) {
    if (parts == 1) return (struct row_scratch){};
    return (struct row_scratch){.state = RADIX_STATE_BYTES(problem->item_bytes, count_bytes(policy, problem)),
                                .tallies = 2 * count_bytes(policy, problem) * (size_t)parts *
                                           (policy->threads / WARP_THREADS + 1)};
}

/* Lists take the rest of the allowance. With offsets, they need room for the winners and what a guess adds to them. */
static struct row_scratch row_scratch_of(const struct radix_policy *policy, const struct topk_problem *problem,
                                         i64 parts) {
    struct row_scratch bytes = scratch_for_parts(policy, problem, parts);
    const size_t lists = (size_t)parts * (policy->threads / WARP_THREADS), allowance = row_allowance(problem);
    const size_t taken = total_of(bytes) + lists * sizeof(struct radix_list);
    if (problem->item.size < min_guessed_length(policy, parts) || taken > allowance) return bytes;
    const size_t room = allowance - taken, expected = (size_t)(problem->k + problem->k / 2 + problem->item.size / 256);
    const size_t offset_bytes = room / (problem->item_bytes + sizeof(u32)) >= expected ? sizeof(u32) : 0;
    bytes.capacity = (u32)min_i64((i64)(room / lists / (problem->item_bytes + offset_bytes)), RADIX_MAX_ITEMS) /
                     LIST_GRAIN * LIST_GRAIN;
    bytes.lists = lists * sizeof(struct radix_list);
    bytes.offsets = lists * bytes.capacity * offset_bytes;
    bytes.items = lists * bytes.capacity * problem->item_bytes;
    return bytes;
}

static i64 count_parts(const struct gpu *gpu, const struct radix_policy *policy, const struct topk_problem *problem) {
    i64 parts = (i64)gpu->multiprocessors * policy->blocks_per_multiprocessor / problem->rows;
    if (parts * policy->min_crowded_items > problem->item.size)
        parts = min_i64(gpu->multiprocessors / problem->rows, problem->item.size / policy->min_part_items);
    if (parts < 1 || total_of(scratch_for_parts(policy, problem, parts)) > row_allowance(problem)) parts = 1;
    return max_i64(parts, divide_up(problem->item.size, RADIX_MAX_ITEMS));
}

cprim_status cprim_topk_plan_radix(const struct gpu *gpu, const struct topk_problem *problem, struct topk_plan *plan) {
    const struct radix_policy *const policy = &plan->tuning->radix;
    const i64 parts = count_parts(gpu, policy, problem);
    if (parts > MAX_GRID / (RADIX_HISTOGRAMS(problem->item_bytes) + 3) ||
        ckd_mul(&plan->scratch_bytes, problem->rows, total_of(row_scratch_of(policy, problem, parts))) ||
        plan->scratch_bytes > INT64_MAX / 4)
        return cprim_topk_too_large(problem);
    plan->parts = (u32)parts;

    const u64 own[] = {policy->loads, count_bytes(policy, problem)};
    struct kernel_spec spec = cprim_topk_spec(problem, &radix_source, own, sizeof own);
    spec.threads = policy->threads;
    spec.min_blocks = policy->min_blocks;
    spec.shared_bytes = RADIX_BINS * sizeof(u32) + sizeof(u16) * policy->threads * policy->loads + RADIX_EXCHANGE_BYTES;
    if (problem->output == TOPK_ANY_ORDER) spec.values[OUTPUT_MACRO] = TOPK_BY_INDEX;
    TRY(cprim_load_clear(gpu, &plan->clear));
    return cprim_kernel_get(gpu, &spec, &plan->radix);
}

cprim_status cprim_topk_run_radix(const struct topk_plan *plan, const struct topk_problem *problem, char *scratch,
                                  void *stream) {
    const struct radix_policy *const policy = &plan->tuning->radix;
    const struct row_scratch bytes = row_scratch_of(policy, problem, plan->parts);
    const size_t all_rows = (size_t)problem->rows;
    struct radix_params params = {.parts = plan->parts,
                                  .capacity = bytes.capacity,
                                  .min_guessed_length = min_guessed_length(policy, plan->parts),
                                  .states = scratch,
                                  .problem = *problem};
    if (scratch) {
        params.tallies = scratch + all_rows * bytes.state;
        params.lists = (struct radix_list *)((char *)params.tallies + all_rows * bytes.tallies);
        char *const offsets = (char *)params.lists + all_rows * bytes.lists;
        params.listed_offsets = bytes.offsets ? (u32 *)offsets : nullptr;
        params.listed_items = offsets + all_rows * bytes.offsets;
    }
    TRY(cprim_launch_clear(plan->clear, scratch, all_rows * bytes.state, stream));
    for (i64 rows = 0; params.first_row < problem->rows; params.first_row += rows) {
        rows = min_i64(problem->rows - params.first_row, MAX_GRID / plan->parts);
        const struct grid grid = {.blocks = (u32)rows * plan->parts,
                                  .overlaps = bytes.state && can_overlap(plan->context->gpu)};
        TRY(cprim_kernel_launch(plan->radix, grid, &params, stream));
    }
    return CPRIM_OK;
}
