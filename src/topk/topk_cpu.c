/* Top-k on the CPU: chooses the compiled variant, and shares the rows among threads. */
#include "topk/topk.h"

#include "core/error.h"
#include "core/threads.h"
#include "topk/cpu/plan.h"

#include <omp.h>
#include <stdckdint.h>
#include <stdlib.h>

enum { SMALL_WORKSPACE_BYTES = 16 << 10 };

/* One for each item width; cpu/variants.cmake defines them. */
extern const struct topk_cpu_variant cprim_topk_baseline_1, cprim_topk_baseline_2, cprim_topk_baseline_4,
    cprim_topk_baseline_8, cprim_topk_long_rows_1, cprim_topk_long_rows_2, cprim_topk_long_rows_4,
    cprim_topk_long_rows_8, cprim_topk_avx2_1, cprim_topk_avx2_2, cprim_topk_avx2_4, cprim_topk_avx2_8,
    cprim_topk_avx512_1, cprim_topk_avx512_2, cprim_topk_avx512_4, cprim_topk_avx512_8;

static const struct topk_cpu_variant *const variants[][4] = {
    [ISA_BASELINE] = {&cprim_topk_baseline_1, &cprim_topk_baseline_2, &cprim_topk_baseline_4, &cprim_topk_baseline_8},
#ifdef __x86_64__
    [ISA_AVX2] = {&cprim_topk_avx2_1, &cprim_topk_avx2_2, &cprim_topk_avx2_4, &cprim_topk_avx2_8},
    [ISA_AVX512] = {&cprim_topk_avx512_1, &cprim_topk_avx512_2, &cprim_topk_avx512_4, &cprim_topk_avx512_8},
#endif
};

static const struct topk_cpu_variant *const long_row_variants[] = {&cprim_topk_long_rows_1, &cprim_topk_long_rows_2,
                                                                   &cprim_topk_long_rows_4, &cprim_topk_long_rows_8};

static int threads_worth_waking(const struct topk_problem *problem, const struct topk_cpu_tuning *tuning, int most) {
    const double rows = (double)problem->rows, items = input_items(problem);
    const i64 per_item = problem->item.in == 1 ? 1 : tuning->work_per_strided_item;
    const i64 per_slot = problem->output == TOPK_BY_VALUE ? tuning->work_per_sorted_slot : tuning->work_per_slot;
    const double work =
        items * (double)per_item + rows * ((double)tuning->work_per_row + (double)problem->k * (double)per_slot);
    const double threads = work / (double)tuning->work_per_thread;
    return threads >= most ? most : threads > 1 ? (int)threads : 1;
}

static struct topk_cpu_plan make_plan(const struct topk_problem *problem, const struct topk_cpu_tuning *tuning,
                                      int max_threads) {
    const i64 threads = threads_worth_waking(problem, tuning, max_threads);
    const i64 length = problem->item.size, k = min_i64(problem->k, length);
    const i64 most_parts = clamp_i64(length / tuning->part_items_per_winner / problem->k, 1, threads);
    struct topk_cpu_plan plan = {.problem = problem, .tuning = tuning, .tile_rows = 1};
    if (problem->item.in != 1 && llabs(problem->batch[0].in) < llabs(problem->item.in))
        plan.tile_rows =
            clamp_i64(tuning->tile_row_bytes / problem->item_bytes, 1, divide_up(problem->rows, threads / most_parts));
    plan.tiles = divide_up(problem->rows, plan.tile_rows);
    plan.parts = clamp_i64(threads / plan.tiles, 1, most_parts);
    plan.threads = (int)min_i64(threads, plan.tiles * plan.parts);
    /* No memory holds a quarter of the address space, and stopping there keeps sums from overflowing. */
    plan.capacity = min_i64(length, 2 * min_i64(k, INT64_MAX / 4) + tuning->spare_candidates);
    return plan;
}

static void solve_in_parts(const struct topk_cpu_variant *variant, const struct topk_cpu_plan *plan) {
#pragma omp parallel for num_threads(plan->threads)
    for (i64 task = 0; task < plan->tiles * plan->parts; task++)
        variant->collect_part(plan, task / plan->parts, task % plan->parts);
#pragma omp parallel for num_threads(plan->threads) if (plan->tiles > 1)
    for (i64 tile = 0; tile < plan->tiles; tile++) variant->merge_parts(plan, tile);
}

static void solve_whole_rows(const struct topk_cpu_variant *variant, const struct topk_cpu_plan *plan) {
    const i64 share = divide_up(plan->tiles, plan->threads * plan->tuning->tasks_per_thread);
#pragma omp parallel for num_threads(plan->threads) schedule(dynamic)
    for (i64 first = 0; first < plan->tiles; first += share)
        variant->solve_tiles(plan, omp_get_thread_num(), first, min_i64(first + share, plan->tiles));
}

cprim_status cprim_topk_cpu_with(const struct topk_problem *problem, enum instruction_set instructions,
                                 const struct topk_cpu_tuning *tuning, int max_threads) {
    const bool long_rows = problem->item.size > tuning->max_short_length;
    const struct topk_cpu_variant *const variant =
        (long_rows ? long_row_variants : variants[instructions])[__builtin_ctz(problem->item_bytes)];
    struct topk_cpu_plan plan = make_plan(problem, tuning, max_threads);
    plan.workspace_bytes = variant->workspace_bytes(&plan);
    i64 bytes = 0;
    alignas(CACHE_LINE_BYTES) char small[SMALL_WORKSPACE_BYTES]; /* allocating would be a tenth of a small call */
    if (!ckd_mul(&bytes, plan.workspace_bytes, plan.threads))
        plan.memory = bytes <= SMALL_WORKSPACE_BYTES ? small : aligned_alloc(CACHE_LINE_BYTES, (size_t)bytes);
    if (!plan.memory)
        return FAIL(CPRIM_OUT_OF_MEMORY,
                    "k is %lld, and the host has no memory for %lld candidates on each of %d threads", problem->k,
                    plan.capacity, plan.threads);
    if (plan.parts > 1)
        solve_in_parts(variant, &plan);
    else if (plan.threads > 1)
        solve_whole_rows(variant, &plan);
    else
        variant->solve_tiles(&plan, 0, 0, plan.tiles);
    if (plan.memory != small) free(plan.memory);
    return CPRIM_OK;
}

cprim_status cprim_topk_cpu(const struct topk_problem *problem) {
    return cprim_topk_cpu_with(problem, cprim_best_instruction_set(), &topk_cpu_default_tuning, cprim_cpu_threads());
}
