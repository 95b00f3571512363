/* Planning and launching the kernels of batched copy. */
#include "copy/copy.h"

#include "core/error.h"
#include "cuda/kernel.h"
#include "tuning/batch_copy.h"

/* These mirror the kernel's struct, which asserts that it fits. */
enum {
    WARP = 32,
    SHARED_BYTES_PER_THREAD = 75,
    SHARED_BYTES_BESIDES = MAX_REGIONS * sizeof(u64) + 64,
    SHARE_PER_SHARED_BYTE = 128
};

static const struct kernel_source measure_source = {"copy/kernels/measure.c", "copy_measure", {"TILE"}};
static const struct kernel_source copy_source = {
    "copy/kernels/copy.c",
    "copy_batch",
    {"MODE", "HAS_LIST", "LOADS", "LOOSE_LOADS", "MIN_SHARE", "MAX_SHARE", "END_SHARE", "TAPER"}};

cprim_status cprim_batch_copy_plan(const cprim_context *context, i64 count, bool lists_on_host, struct copy_plan *plan,
                                   size_t *scratch_bytes) {
    const struct gpu *const gpu = context->gpu;
    const struct copy_tuning *const tuning =
        context->copy_tuning ? context->copy_tuning : tuning_for(copy_tunings, gpu->architecture);
    const i64 tiles = divide_up(count, tuning->threads);
    if (tiles > MAX_GRID)
        return FAIL(CPRIM_UNSUPPORTED, "count is %lld, but the limit is %lld", count, (i64)MAX_GRID * tuning->threads);
    plan->tuning = tuning;
    plan->mode = lists_on_host ? LISTED : tiles == 1 ? ONE_TILE : MEASURED;
    const struct kernel_spec copy = {.source = &copy_source,
                                     .threads = tuning->threads,
                                     .shared_bytes = tuning->threads * SHARED_BYTES_PER_THREAD + SHARED_BYTES_BESIDES +
                                                     (tuning->max_share + tuning->end_share) / SHARE_PER_SHARED_BYTE,
                                     .min_blocks = tuning->min_blocks,
                                     .values = {plan->mode, lists_on_host, tuning->loads, tuning->loose_loads,
                                                tuning->min_share, tuning->max_share, tuning->end_share,
                                                tuning->taper}};
    TRY(cprim_kernel_get(gpu, &copy, &plan->copy));
    if (plan->mode != MEASURED) return CPRIM_OK;

    *scratch_bytes = sizeof(struct measures) + (size_t)tiles * sizeof(u64);
    const struct kernel_spec measure = {.source = &measure_source,
                                        .threads = tuning->measure_threads,
                                        .shared_bytes = 2 * (tuning->measure_threads / WARP) * (u32)sizeof(u64),
                                        .min_blocks = 2,
                                        .values = {tuning->threads}};
    return cprim_kernel_get(gpu, &measure, &plan->measure);
}

static u32 resident_blocks(const struct gpu *gpu, const struct copy_plan *plan) {
    return (u32)gpu->multiprocessors * plan->tuning->min_blocks;
}

static cprim_status launch_listed(const struct gpu *gpu, const struct batch *batch, const struct copy_plan *plan,
                                  void *stream) {
    struct listed_params params;
    for (i64 first = 0; first < batch->count; first += MAX_LISTED) {
        params.common = (struct copy_params){.batch.count = min_i64(batch->count - first, MAX_LISTED)};
        i64 bytes = 0;
        for (i64 at = 0; at < params.common.batch.count; at++) {
            params.copies[at] = copy_at(batch, first + at);
            bytes += params.copies[at].bytes;
        }
        const u32 blocks = (u32)min_i64(divide_up(bytes, plan->tuning->min_share), resident_blocks(gpu, plan));
        if (blocks) TRY(cprim_kernel_launch(plan->copy, (struct grid){.blocks = blocks}, &params, stream));
    }
    return CPRIM_OK;
}

cprim_status cprim_batch_copy_launch(const struct gpu *gpu, const struct batch *batch, const struct copy_plan *plan,
                                     char *scratch, void *stream) {
    if (plan->mode == LISTED) return launch_listed(gpu, batch, plan, stream);
    struct copy_params params = {.batch = *batch, .measures = (struct measures *)scratch};
    struct grid grid = {.blocks = resident_blocks(gpu, plan)};
    if (plan->mode == MEASURED) {
        params.tiles = (u32)divide_up(batch->count, plan->tuning->threads);
        params.region_tiles = (u32)divide_up(params.tiles, MAX_REGIONS);
        params.regions = (u32)divide_up(params.tiles, params.region_tiles);
        TRY(cprim_kernel_launch(plan->measure, (struct grid){.blocks = params.regions}, &params, stream));
        grid.overlaps = can_overlap(gpu);
    }
    return cprim_kernel_launch(plan->copy, grid, &params, stream);
}
