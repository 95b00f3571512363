/* Plans and launches the kernels that reduce. */
#include "reduce/reduce.h"

#include "core/error.h"
#include "core/types.h"
#include "tuning/reduce.h"

enum { BUFFERS = 2, HEADS_BYTES = 64 * sizeof(u32) };

static const struct kernel_source whole = {"reduce/kernels/whole.c", "reduce_whole", {TILED_MACROS, "ANY_ORDER"}};
static const struct kernel_source segments = {
    "reduce/kernels/segments.c", "reduce_segments", {TILED_MACROS, "OFFSET_BYTES", "OFFSETS_AHEAD"}};

/* Enough to give each warp a round, up to what fills the GPU so many times. */
static i64 tiles_for(const struct gpu *gpu, const struct tiled_kernel *kernel, i64 steps, i64 waves) {
    const i64 most = waves * gpu->multiprocessors * cprim_resident_blocks(gpu, kernel);
    const i64 fewest = steps / ((i64)(kernel->policy.threads / 32) * MAX_WARP_STEPS) + 1;
    return clamp_i64(divide_up(steps, tile_items(kernel->policy)), fewest, most);
}

/* Minima and maxima of floats need their order: the first of two zeros or NaNs has the bits that count. */
static bool takes_any_order(const struct operation *operation, i64 count) {
    const bool commutes = operation->op != OP_USER && !has_position(operation) &&
                          !(compares(operation) && cprim_element_type(operation->in.type)->infinity);
    return commutes && (operation->in.bytes >= sizeof(u32) || count <= ANY_ORDER_NARROW_ITEMS);
}

static cprim_status plan_whole(const cprim_context *context, const struct operation *operation,
                               struct reduce_params *params, struct tiled_plan *plan) {
    const bool any_order = takes_any_order(operation, params->count);
    struct tiled_kernel kernel = {&whole,
                                  {any_order},
                                  operation,
                                  params->offsets.data ? segments_tunings : whole_tunings,
                                  .input_bytes = operation->in.bytes,
                                  .item_bytes = operation->in.bytes};
    cprim_choose_policy(context, &kernel, params->offsets.data ? 0 : params->count); /* few segments count as small */
    kernel.stage_bytes = any_order ? 0 : BUFFERS * round_items(kernel.policy) * kernel.item_bytes;
    *plan = (struct tiled_plan){.tiles.count = (u32)params->segments};
    if (!params->offsets.data && params->count) {
        const i64 round = tile_items(kernel.policy);
        const i64 rounds =
            divide_up(params->count, tiles_for(context->gpu, &kernel, params->count, WHOLE_WAVES) * round);
        params->block_items = rounds * round;
        plan->tiles.count = (u32)divide_up(params->count, rounds * round);
        if (plan->tiles.count > 1) plan->state_bytes = plan->tiles.count * TALLY_BYTES(value_bytes(operation));
    }
    return cprim_load_tiled(context->gpu, &kernel, &plan->kernel);
}

static bool has_few_segments(const struct operation *operation, const struct reduce_params *params) {
    const i64 bytes = params->count * operation->in.bytes;
    return params->segments <= FEW_SEGMENTS &&
           bytes <= min_i64(FEW_SEGMENTS_INPUT_BYTES, params->segments * FEW_SEGMENTS_MEAN_BYTES);
}

cprim_status cprim_reduce_plan(const cprim_context *context, const struct operation *operation,
                               struct reduce_params *params, struct tiled_plan *plan) {
    if (!params->offsets.data || (has_few_segments(operation, params) && !context->tile_policy))
        return plan_whole(context, operation, params, plan);
    struct tiled_kernel kernel = {&segments,
                                  {int_bytes(params->offsets.wide), OFFSETS_AHEAD},
                                  operation,
                                  segments_tunings,
                                  .input_bytes = operation->in.bytes,
                                  .item_bytes = value_bytes(operation)};
    cprim_choose_policy(context, &kernel, params->count + params->segments);
    kernel.stage_bytes = BUFFERS * kernel.stage_bytes + HEADS_BYTES;
    return cprim_plan_tiles(context->gpu, &kernel,
                            tiles_for(context->gpu, &kernel, params->count + params->segments, SEGMENT_WAVES), plan);
}

cprim_status cprim_reduce_launch(const struct gpu *gpu, const struct tiled_plan *plan, struct reduce_params *params,
                                 void *scratch, void *stream) {
    if (plan->kernel->spec.source == &segments) return cprim_launch_tiles(gpu, plan, &params->tiles, scratch, stream);
    params->tiles = (struct tiles){.state = scratch, .count = plan->tiles.count};
    TRY(cprim_kernel_launch(plan->kernel, (struct grid){.blocks = plan->tiles.count}, params, stream));
    if (!scratch) return CPRIM_OK;
    return cprim_kernel_launch(plan->kernel, (struct grid){.blocks = 1, .overlaps = can_overlap(gpu)}, params, stream);
}
