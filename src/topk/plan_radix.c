/* Planning and launching kernels/radix.c. */
#include "topk/plan.h"

#include "core/context.h"
#include "core/error.h"
#include "cuda/clear.h"
#include "topk/topk.h"

enum { RADIX_EXCHANGE_BYTES = 2912, LIST_GRAIN = 8 /* items, which keeps each array aligned */ };

static const struct kernel_source radix_source = {
    "topk/kernels/radix.c", "topk_radix", {VARIANT_MACROS, "LOADS", "COUNT_BYTES"}};

static size_t bytes_of_layout(const struct radix_layout *layout) {
    return layout->states + layout->tallies + layout->lists + layout->offsets + layout->items;
}

static size_t count_bytes(const struct radix_policy *policy, const struct topk_problem *problem) {
    return int_bytes(problem->item.size > policy->max_narrow_items);
}

static size_t state_bytes(const struct radix_policy *policy, const struct topk_problem *problem) {
    return RADIX_STATE_BYTES(problem->item_bytes, count_bytes(policy, problem));
}

static size_t tally_bytes(const struct radix_policy *policy, const struct topk_problem *problem) {
    return 2 * count_bytes(policy, problem) * (policy->threads / WARP_THREADS + 1);
}

/* So many parts of `items` keep the GPU busy, if so many `rows` have them each. */
static i64 useful_parts(const struct gpu *gpu, const struct radix_policy *policy, i64 rows, i64 items) {
    const i64 crowded = (i64)gpu->multiprocessors * policy->blocks_per_multiprocessor / rows;
    if (crowded * policy->min_crowded_items <= items) return crowded;
    return min_i64(gpu->multiprocessors / rows, items / policy->min_part_items);
}

static struct radix_layout cut_rows(const struct gpu *gpu, const struct radix_policy *policy,
                                    const struct topk_problem *problem) {
    const i64 width = problem->item.size;
    const size_t allowance = cprim_topk_scratch_allowance(problem) / (size_t)problem->rows;
    i64 parts = useful_parts(gpu, policy, problem->rows, width);
    if (state_bytes(policy, problem) + (size_t)parts * tally_bytes(policy, problem) > allowance) parts = 1;
    parts = max_i64(parts, max_i64(divide_up(width, RADIX_MAX_ITEMS / 2), 1));
    const size_t rows = parts > 1 ? (size_t)problem->rows : 0;
    return (struct radix_layout){.parts = parts,
                                 .part_items = max_i64(width / parts, 1),
                                 .slots = problem->rows * parts,
                                 .states = rows * state_bytes(policy, problem),
                                 .tallies = rows * (size_t)parts * tally_bytes(policy, problem)};
}

/* Rows with bounds get blocks by their lengths, where that can help and there is room. */
static struct radix_layout cut_groups(const struct gpu *gpu, const struct radix_policy *policy,
                                      const struct topk_problem *problem) {
    const struct radix_layout even = cut_rows(gpu, policy, problem);
    const i64 width = problem->item.size, rows = min_i64(problem->rows, policy->threads),
              groups = divide_up(problem->rows, rows);
    const size_t allowance = cprim_topk_scratch_allowance(problem) / (size_t)groups;
    const i64 states = (i64)(allowance / 2 / state_bytes(policy, problem));
    const i64 cells = min_i64(useful_parts(gpu, policy, 1, rows * width), rows > states ? 2 * states : MAX_GRID);
    if (width < 2 * (i64)policy->min_part_items || rows * width > cells * (RADIX_MAX_ITEMS / 4) ||
        (size_t)(cells + rows) * tally_bytes(policy, problem) > allowance / 2 || groups > MAX_GRID / (cells + rows))
        return even;
    return (struct radix_layout){.parts = even.parts,
                                 .part_items = even.part_items,
                                 .cells = cells,
                                 .groups = groups,
                                 .slots = groups * (cells + rows),
                                 .states = (size_t)(groups * min_i64(rows, cells / 2)) * state_bytes(policy, problem),
                                 .tallies = (size_t)(groups * (cells + rows)) * tally_bytes(policy, problem)};
}

/* States take up to half of the allowance. A row may have nearly twice a cell's items for each cell that it holds. */
static struct radix_layout cut_cells(const struct gpu *gpu, const struct radix_policy *policy,
                                     const struct topk_problem *problem) {
    const i64 total = problem->item.size,
              states = (i64)(cprim_topk_scratch_allowance(problem) / 2 / state_bytes(policy, problem));
    i64 cells = min_i64(useful_parts(gpu, policy, 1, total), 2 * states);
    cells = max_i64(cells, max_i64(divide_up(total, RADIX_MAX_ITEMS / 2), 1));
    return (struct radix_layout){.parts = 1,
                                 .cells = cells,
                                 .slots = cells,
                                 .part_items = max_i64(divide_up(total, cells), 1),
                                 .states = (size_t)(cells / 2) * state_bytes(policy, problem),
                                 .tallies = (size_t)cells * tally_bytes(policy, problem)};
}

/* Lists for all winners, with what a guess adds to them, if there is room; or else for the items near the k-th best. */
static struct radix_layout layout_of(const struct gpu *gpu, const struct radix_policy *policy,
                                     const struct topk_problem *problem) {
    struct radix_layout layout = (problem->flat         ? cut_cells
                                  : has_bounds(problem) ? cut_groups
                                                        : cut_rows)(gpu, policy, problem);
    const i64 warps = policy->threads / WARP_THREADS, slots = layout.slots;
    const i64 left = (i64)(cprim_topk_scratch_allowance(problem) - bytes_of_layout(&layout)) / slots / warps;
    const i64 room = left - (i64)sizeof(struct radix_list);
    if (layout.part_items < policy->min_guessed_items || room < 0) return layout;

    const i64 expected =
        (min_i64(problem->k, problem->item.size) / layout.parts * 3 / 2 + layout.part_items / 256) / warps;
    const bool takes_all = room / (i64)(problem->item_bytes + sizeof(u32)) >= expected;
    const i64 capacity = takes_all ? min_i64(room / (i64)(problem->item_bytes + sizeof(u32)), 2 * expected + 64)
                                   : room / problem->item_bytes;
    layout.capacity = (u32)min_i64(capacity, RADIX_MAX_ITEMS) / LIST_GRAIN * LIST_GRAIN;
    const size_t lists = (size_t)(slots * warps);
    layout.lists = lists * sizeof(struct radix_list);
    layout.offsets = takes_all ? lists * layout.capacity * sizeof(u32) : 0;
    layout.items = lists * layout.capacity * problem->item_bytes;
    return layout;
}

cprim_status cprim_topk_plan_radix(const struct gpu *gpu, const struct topk_problem *problem, struct topk_plan *plan) {
    const struct radix_policy *const policy = &plan->tuning->radix;
    if (problem->item.size > RADIX_MAX_ROW_ITEMS || input_items(problem) > 0x1p60) return cprim_topk_too_large(problem);
    plan->layout = layout_of(gpu, policy, problem);
    plan->scratch_bytes = bytes_of_layout(&plan->layout);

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
    const struct gpu *const gpu = plan->context->gpu;
    const struct radix_policy *const policy = &plan->tuning->radix;
    const struct radix_layout layout = plan->layout;
    struct radix_params params = {.parts = (u32)(layout.groups ? layout.slots / layout.groups : layout.parts),
                                  .cells = (u32)layout.cells,
                                  .part_items = layout.groups ? policy->min_part_items : layout.part_items,
                                  .min_length = plan->whole.packs ? plan->whole.tile_items + 1 : 0,
                                  .capacity = layout.capacity,
                                  .min_guessed_items = policy->min_guessed_items,
                                  .states = scratch,
                                  .problem = *problem};
    params.uncrowded_cells = min_u32(params.cells, (u32)gpu->multiprocessors);
    params.min_crowded_grains = params.cells * (policy->min_crowded_items / policy->min_part_items);
    if (scratch) {
        params.tallies = scratch + layout.states;
        params.lists = (struct radix_list *)((char *)params.tallies + layout.tallies);
        char *const offsets = (char *)params.lists + layout.lists;
        params.listed_offsets = layout.offsets ? (u32 *)offsets : nullptr;
        params.listed_items = offsets + layout.offsets;
    }
    TRY(cprim_launch_clear(plan->clear, scratch, layout.states, stream));
    struct grid grid = {.blocks = (u32)layout.slots, .overlaps = layout.states && can_overlap(gpu)};
    if (layout.groups) return cprim_kernel_launch(plan->radix, grid, &params, stream);
    for (i64 rows = 0; params.first_row < problem->rows; params.first_row += rows, params.cells = 0) {
        rows = min_i64(problem->rows - params.first_row, (MAX_GRID - params.cells) / layout.parts);
        grid.blocks = params.cells + (u32)(rows * layout.parts);
        grid.overlaps &= !params.first_row;
        TRY(cprim_kernel_launch(plan->radix, grid, &params, stream));
    }
    return CPRIM_OK;
}
