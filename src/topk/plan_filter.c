/* Planning the launches of kernels/filter.c and kernels/direct.c. */
#include "topk/plan.h"

#include "core/error.h"
#include "topk/topk.h"

#include <stdckdint.h>

enum { VECTOR_BYTES = 16, CACHE_LINE_BYTES = 128, MOST_HELD_BYTES = 128 };

#define POLICY_MACROS                                                                                                  \
    "STAGE", "TEAM", "CLUSTERED", "LOADS", "MAX_GROUPS", "MAX_K", "CAPACITY", "EDGE", "ONE_TILE", "DENSE", "PREFETCH", \
        "HELD", "DIGIT_BITS", "BUNDLED", "GIANTS"
static const struct kernel_source filter_source = {
    "topk/kernels/filter.c", "topk_filter", {VARIANT_MACROS, POLICY_MACROS}};
static const struct kernel_source direct_source = {
    "topk/kernels/direct.c", "topk_direct", {VARIANT_MACROS, POLICY_MACROS}};

/* Only halves are compared two at a time. Other items take about as much work as words, and are planned like them. */
static u32 policy_item_bytes(const struct topk_problem *problem) { return problem->item_bytes == 2 ? 2 : 4; }

/* The shape as it is compiled for this item size. */
static struct filter_shape fitted(const struct filter_shape *given, const struct topk_problem *problem) {
    struct filter_shape shape = *given;
    if (problem->item_bytes == 1) shape.loads = (u32)divide_up(shape.loads, 4);
    if (problem->item_bytes == 8) {
        shape.max_k /= 2;
        shape.capacity /= 2;
        if (shape.team == WARP_THREADS && shape.traits & FILTER_ONE_TILE) shape.loads *= 2; /* as many items */
        shape.held = min_u32(shape.held, MOST_HELD_BYTES / 8);
    }
    shape.capacity = max_u32(shape.capacity, shape.max_k + 2 * shape.edge);
    return shape;
}

static u32 team_tile_items(const struct filter_shape *shape, const struct topk_problem *problem) {
    return shape->team * (shape->loads ? shape->loads * VECTOR_BYTES / problem->item_bytes : shape->held);
}

static bool is_bundled(const struct filter_policy *policy) { return policy->shape->traits & FILTER_BUNDLED; }

static bool is_ordered(u32 output) { return output == TOPK_BY_VALUE || output == TOPK_BY_INDEX; }

/* At least the sizes of struct direct_shared and struct filter_shared, which the kernels assert. */
static u32 direct_bytes(const struct filter_shape *shape, u32 rank, bool by_value, bool clustered) {
    const u32 winners = (by_value ? shape->max_k : 4) * rank,
              bins = (4 << shape->digit_bits) / shape->team * (shape->team + 1);
    const u32 lists = max_u32(max_u32(bins, min_u32(shape->max_k, shape->team * shape->held) * 2),
                              by_value ? shape->team * 16 + winners : 0);
    const u32 warps = shape->team / WARP_THREADS;
    const u32 spread =
        clustered ? MAX_CLUSTER * (4 * rank + (2 * warps + WARP_THREADS) * (u32)sizeof(u64)) + 4 * rank * warps : 0;
    return shape->threads / shape->team * (winners + lists + 4 * rank * warps + WARP_THREADS * rank / 2 + spread + 64);
}

static u32 filter_bytes(const struct filter_shape *shape, u32 rank, bool ordered, bool clustered) {
    const u32 warps = shape->team / WARP_THREADS, word = sizeof(u32), winners = (ordered ? shape->max_k : 4) * rank;
    const u32 candidates = max_u32(shape->capacity * rank, shape->team * 4 * word + winners);
    const u32 totals = (shape->team + warps) * word, per_warp = 6 * rank * warps, counters_and_padding = 112;
    u32 bytes = shape->edge * rank + winners + candidates + 2 * totals + per_warp + counters_and_padding;
    if (clustered) bytes += MAX_CLUSTER * (4 * rank + shape->team * (u32)sizeof(u16)) + totals + 2 * sizeof(u64);
    return shape->threads / shape->team * bytes;
}

/* Those of bundle.h: trays, each a struct holding or a struct tile, or a struct outbox. */
static u32 shelf_bytes(const struct filter_shape *shape, u32 rank, u32 stage) {
    const u32 tray = shape->loads ? (shape->loads + 1) * VECTOR_BYTES : shape->held * rank / 2 + 8;
    const u32 bytes = max_u32((WARP_THREADS + 1) * tray, stage == WHOLE_ROWS ? 48 + shape->max_k * rank : 0);
    return shape->threads / WARP_THREADS * (u32)divide_up(bytes, VECTOR_BYTES) * VECTOR_BYTES;
}

/* One launch's share of a problem. */
struct job {
    const struct gpu *gpu;
    const struct topk_problem *problem;
    u32 stage;
    i64 length; /* of the longest slice */
    bool giants;
};

/* Leaves the kernel null if the policy cannot run the job on this GPU. */
static cprim_status try_policy(const struct job *job, const struct filter_policy *policy,
                               struct filter_launch *launch) {
    const struct topk_problem *const problem = job->problem;
    const struct filter_shape shape = fitted(policy->shape, problem);
    i64 tiles = divide_up(job->length, team_tile_items(&shape, problem));
    const bool direct = shape.loads == 0, clustered = policy->cluster > 1, bundled = shape.traits & FILTER_BUNDLED;
    const bool one_tile = direct || shape.traits & FILTER_ONE_TILE;
    const bool packs = direct && clustered && job->stage == WHOLE_ROWS && has_bounds(problem);
    if (shape.traits & FILTER_RAGGED) {
        if (!packs) return CPRIM_OK;
        tiles = min_i64(tiles, policy->cluster);
    }
    u32 output = job->stage == PARTS_OF_ROWS ? TOPK_BY_INDEX : problem->output;
    if (direct && output == TOPK_ANY_ORDER) output = TOPK_BY_INDEX;
    u32 bytes = direct ? direct_bytes(&shape, rank_bytes(problem), output == TOPK_BY_VALUE, clustered)
                       : filter_bytes(&shape, rank_bytes(problem),
                                      is_ordered(output) || (job->giants && job->stage == LONG_ROWS), clustered);
    if (bundled)
        bytes =
            (u32)divide_up(bytes, VECTOR_BYTES) * VECTOR_BYTES + shelf_bytes(&shape, rank_bytes(problem), job->stage);
    *launch = (struct filter_launch){
        .cluster = clustered ? 2 : 1, .teams = shape.threads / shape.team, .giants = job->giants && !one_tile};
    if (problem->k > shape.max_k || bytes > (u32)job->gpu->max_shared_bytes || (one_tile && tiles > policy->cluster))
        return CPRIM_OK;
    if (one_tile && !packs && (job->stage == LONG_ROWS || problem->flat))
        return CPRIM_OK; /* their lengths are unknown */
    if ((shape.traits & FILTER_ORDERED) && !is_ordered(output)) return CPRIM_OK;
    if ((shape.traits & FILTER_SPARSE) && !has_bounds(problem) &&
        job->length * problem->item_bytes < 2 * problem->k * VECTOR_BYTES)
        return CPRIM_OK;
    if (direct && clustered && output == TOPK_BY_VALUE) return CPRIM_OK;
    if (direct && clustered && !packs) launch->cluster = max_u32(launch->cluster, (u32)tiles);
    while (launch->cluster < min_i64(tiles, policy->cluster)) launch->cluster *= 2;
    launch->tile_items = team_tile_items(&shape, problem) * launch->cluster;
    launch->resident = max_u32(1, (u32)job->gpu->multiprocessors * shape.min_blocks * launch->teams / launch->cluster);

    const u64 own[] = {packs ? PACKS_OF_ROWS : job->stage,
                       shape.team,
                       clustered,
                       shape.loads,
                       shape.groups,
                       shape.max_k,
                       shape.capacity,
                       shape.edge,
                       one_tile,
                       !!(shape.traits & FILTER_DENSE),
                       !!(shape.traits & FILTER_PREFETCH),
                       direct || (job->stage == WHOLE_ROWS && has_bounds(problem)) ? shape.held : 0,
                       shape.digit_bits,
                       bundled,
                       launch->giants};
    struct kernel_spec spec = cprim_topk_spec(problem, direct ? &direct_source : &filter_source, own, sizeof own);
    spec.threads = shape.threads;
    spec.min_blocks = shape.min_blocks;
    spec.shared_bytes = bytes;
    spec.values[OUTPUT_MACRO] = output;
    if (job->stage == MERGED_PARTS) spec.values[STRIDED_MACRO] = false;
    TRY(cprim_kernel_get(job->gpu, &spec, &launch->kernel));
    if (launch->cluster > launch->kernel->max_cluster) launch->kernel = nullptr;
    launch->packs = packs && launch->kernel;
    return CPRIM_OK;
}

static bool can_bundle(const struct bundle_policy *policy, const struct topk_problem *problem) {
    return problem->item.in != 1 && !has_bounds(problem) && !problem->ids.data &&
           problem->batch[0].in >= -policy->max_step && problem->batch[0].in <= policy->max_step &&
           problem->batch[0].size >= policy->min_rows && problem->item.size <= FILTER_MAX_ITEMS &&
           (input_items(problem) >= policy->min_items + (double)policy->min_items_per_k * (double)problem->k ||
            (problem->rows >= policy->many_rows && problem->item.size <= policy->short_row_items));
}

static bool suits(const struct filter_policy *policy, const struct topk_problem *problem, i64 rows, i64 length) {
    return rows <= policy->max_rows && length <= policy->max_row_bytes / policy_item_bytes(problem) &&
           problem->k <= policy->max_k / (problem->item_bytes == 8 ? 2 : 1);
}

/* Takes the first policy that suits `rows` slices of this length, and can run the job. */
static cprim_status choose_policy(const struct topk_tuning *tuning, const struct job *job, i64 rows, i64 length,
                                  struct filter_launch *launch) {
    for (const struct filter_policy *policy = tuning->filters; policy->shape && !launch->kernel; policy++)
        if (!is_bundled(policy) && suits(policy, job->problem, rows, length)) TRY(try_policy(job, policy, launch));
    return CPRIM_OK;
}

static size_t part_slot_bytes(const struct topk_problem *problem) { return sizeof(i64) + problem->item_bytes; }

static i64 affordable_slots(const struct topk_problem *problem) {
    return (i64)(cprim_topk_scratch_allowance(problem) / part_slot_bytes(problem));
}

static i64 count_parts(const struct filter_policy *policy, const struct topk_problem *problem) {
    const i64 length = problem->item.size, rows = problem->rows;
    i64 wanted = policy->slices / rows;
    if (wanted > 1) {
        const struct filter_shape shape = fitted(policy->shape, problem);
        wanted = min_i64(wanted, length / team_tile_items(&shape, problem) / policy->cluster);
        wanted = min_i64(wanted, min_i64(length, affordable_slots(problem) / rows) / problem->k);
    }
    return max_i64(max_i64(wanted, 1), divide_up(length, FILTER_MAX_ITEMS));
}

/* Leaves the kernels null if the policy cannot cut up so many rows. */
static cprim_status plan_parts(const struct gpu *gpu, const struct filter_policy *policy,
                               const struct topk_problem *problem, i64 parts, struct topk_plan *plan) {
    const i64 rows = problem->rows, line_items = CACHE_LINE_BYTES / problem->item_bytes;
    const i64 part_length = divide_up(divide_up(problem->item.size, parts), line_items) * line_items;
    parts = divide_up(problem->item.size, part_length);
    const struct job merge = {gpu, problem, MERGED_PARTS, parts * problem->k, false};
    size_t bytes = 0;
    if (merge.length > FILTER_MAX_ITEMS || part_length < problem->k ||
        ckd_mul(&bytes, rows, (size_t)merge.length * part_slot_bytes(problem)))
        return CPRIM_OK;

    struct filter_launch first;
    TRY(try_policy(&(struct job){gpu, problem, PARTS_OF_ROWS, part_length, false}, policy, &first));
    if (first.kernel) TRY(choose_policy(plan->tuning, &merge, rows, merge.length, &plan->merge));
    if (!plan->merge.kernel) return CPRIM_OK;
    plan->split = first;
    plan->merge.overlaps = can_overlap(gpu);
    plan->parts = (u32)parts;
    plan->part_length = (u32)part_length;
    plan->scratch_bytes = bytes;
    return CPRIM_OK;
}

/* Between offsets there are enough cells that no part, and no row that stays whole, is too long for a crew. */
static struct giant_cells plan_cells(const struct ragged_policy *ragged, const struct topk_problem *problem) {
    const i64 width = problem->item.size, giant = ragged->giant_bytes / policy_item_bytes(problem);
    if (!has_bounds(problem) || width < giant) return (struct giant_cells){};
    i64 cells = min_i64(min_i64(ragged->long_crews, MAX_CELLS), affordable_slots(problem) / problem->k);
    i64 length = max_i64(ragged->cell_bytes / policy_item_bytes(problem), problem->k);
    if (problem->flat) {
        length = clamp_i64(width / max_i64(cells, 1), length, FILTER_MAX_ITEMS / 2);
        cells = width / length;
    } else if (problem->rows > MAX_ROWS_WITH_GIANTS || width > FILTER_MAX_ITEMS) {
        cells = 0;
    }
    if (cells < 2 || cells > FILTER_MAX_ITEMS / problem->k) return (struct giant_cells){};
    return (struct giant_cells){(u32)cells, (u32)length, (u32)max_i64(giant, 2 * length)};
}

/* Offsets give the mean length. Other bounds give only a limit, which in a large batch few rows reach. */
static i64 usual_length(const struct ragged_policy *ragged, const struct topk_problem *problem) {
    if (problem->flat) return divide_up(problem->item.size, problem->rows);
    if (!has_bounds(problem) || problem->rows < ragged->many_rows) return problem->item.size;
    return min_i64(problem->item.size, ragged->usual_row_bytes / policy_item_bytes(problem));
}

/* If uneven rows all run at once, the longest decides the time. Larger crews, for which some wait, even that out. */
static i64 rows_at_once(const struct ragged_policy *ragged, const struct topk_problem *problem, i64 usual) {
    if (!has_bounds(problem) || usual < ragged->uneven_row_bytes / policy_item_bytes(problem)) return problem->rows;
    return max_i64(divide_up(problem->rows, 2), min_i64(problem->rows, ragged->long_crews));
}

/* Leaves no kernel for whole rows if there is none for their giants. */
static cprim_status plan_long_rows(const struct gpu *gpu, const struct topk_problem *problem, struct giant_cells giants,
                                   struct topk_plan *plan) {
    if (!has_bounds(problem)) return CPRIM_OK;
    const struct ragged_policy *const ragged = &plan->tuning->ragged;
    const struct job job = {gpu, problem, LONG_ROWS, problem->item.size, plan->whole.giants};
    const i64 factor = ragged->long_factor * divide_up(problem->rows, plan->whole.resident);
    const i64 least = max_i64((i64)ragged->long_tiles * plan->whole.tile_items,
                              problem->flat ? factor * usual_length(ragged, problem) : 0);
    const i64 longest_uncut = problem->flat && job.giants ? giants.giant_length : job.length;
    bool leaves_long = problem->rows <= MAX_GRID && longest_uncut > least;
    if (!leaves_long && !job.giants) return CPRIM_OK;

    struct filter_launch launch = {};
    TRY(choose_policy(plan->tuning, &job, ragged->long_crews, FILTER_MAX_ITEMS, &launch));
    if (!launch.kernel && job.giants) plan->whole.kernel = nullptr;
    leaves_long &= launch.tile_items > plan->whole.tile_items;
    if (!launch.kernel || (!leaves_long && !job.giants)) return CPRIM_OK;
    plan->long_rows = launch;
    plan->whole.overlaps = can_overlap(gpu);
    plan->long_length = leaves_long ? (u32)least : 0;
    plan->long_factor = problem->flat ? 0 : (u32)min_i64(factor, FILTER_MAX_ITEMS);
    if (job.giants) plan->giants = giants;
    plan->scratch_bytes = plan->giants.cells * (size_t)problem->k * part_slot_bytes(problem);
    return CPRIM_OK;
}

static bool is_for_radix(const struct few_rows_policy *few, const struct topk_problem *problem) {
    return problem->rows <= few->max_rows && problem->k >= few->min_k && problem->item.size >= few->min_row_items &&
           input_items(problem) >= few->min_items && problem->item.in == 1 && !has_bounds(problem);
}

cprim_status cprim_topk_plan_filter(const struct gpu *gpu, const struct topk_problem *problem, struct topk_plan *plan) {
    if (is_for_radix(&plan->tuning->few_rows, problem)) return CPRIM_OK;
    const i64 usual = usual_length(&plan->tuning->ragged, problem);
    const i64 at_once = rows_at_once(&plan->tuning->ragged, problem, usual);
    const bool bundles = can_bundle(&plan->tuning->bundle, problem);
    const struct giant_cells giants = plan_cells(&plan->tuning->ragged, problem);
    const struct job whole = {gpu, problem, WHOLE_ROWS, problem->item.size, giants.cells > 0};
    for (const struct filter_policy *policy = plan->tuning->filters; policy->shape && !uses_filter(plan); policy++) {
        const i64 rows = policy->shape->loads ? at_once : problem->rows;
        if ((is_bundled(policy) && !bundles) || !suits(policy, problem, rows, usual)) continue;
        const bool stay_whole = policy->shape->traits & FILTER_RAGGED || (problem->flat && whole.giants);
        const i64 parts = stay_whole ? 1 : count_parts(policy, problem);
        TRY(parts > 1 ? plan_parts(gpu, policy, problem, parts, plan) : try_policy(&whole, policy, &plan->whole));
        if (plan->whole.kernel && !plan->whole.packs) TRY(plan_long_rows(gpu, problem, giants, plan));
    }
    if (!uses_filter(plan)) *plan = (struct topk_plan){.context = plan->context, .tuning = plan->tuning};
    return CPRIM_OK;
}
