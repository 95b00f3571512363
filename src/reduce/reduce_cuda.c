/* Plans and launches the kernels that reduce. */
#include "reduce/reduce.h"

#include "core/error.h"
#include "core/types.h"
#include "tuning/reduce.h"

enum { BUFFERS = 2, HEADS_BYTES = 64 * sizeof(u32) };

static const struct kernel_source whole = {
    "reduce/kernels/whole.c", "reduce_whole", {TILED_MACROS, "ANY_ORDER", "LAYOUT"}};
static const struct kernel_source segments = {
    "reduce/kernels/segments.c", "reduce_segments", {TILED_MACROS, "OFFSET_BYTES", "OFFSETS_AHEAD"}};

/* Enough to give each warp a round, up to what fills the GPU. */
static i64 tiles_for(const struct gpu *gpu, const struct tiled_kernel *kernel, i64 steps) {
    const i64 most = (i64)gpu->multiprocessors * cprim_resident_blocks(gpu, kernel);
    const i64 fewest = steps / ((i64)(kernel->policy.threads / 32) * MAX_WARP_STEPS) + 1;
    return clamp_i64(divide_up(steps, tile_items(kernel->policy)), fewest, most);
}

/* Minima and maxima of floats need their order: the first of two zeros or NaNs has the bits that count. Their sums
 * would be read an item at a time, which beats staging them only where they are few. */
static bool takes_any_order(const struct operation *operation, bool is_small) {
    if (operation->op == OP_USER) return false;
    return !cprim_element_type(operation->in.type)->infinity || has_position(operation) ||
           (is_small && !compares(operation));
}

static cprim_status plan_whole(const cprim_context *context, const struct operation *operation,
                               struct reduce_params *params, struct tiled_plan *plan) {
    const bool has_segments = params->offsets.data;
    struct tiled_kernel kernel = {&whole, .operation = operation,
                                  .tunings = has_segments ? segments_tunings : whole_tunings,
                                  .input_bytes = operation->in.bytes, .item_bytes = operation->in.bytes};
    cprim_choose_policy(context, &kernel, has_segments ? 0 : params->count); /* few segments count as small */
    const bool any_order = takes_any_order(operation, kernel.is_small);
    if (!any_order) kernel.policy.rounds = 1;
    const i64 tile = tile_items(kernel.policy), tiles = divide_up(params->count, tile);
    const u32 layout = has_segments ? BLOCK_PER_SEGMENT : kernel.is_small || tiles < 2 ? ONE_LAUNCH : TWO_LAUNCHES;
    kernel.own_macros[0] = any_order;
    kernel.own_macros[1] = layout;
    kernel.stage_bytes = any_order ? 0 : BUFFERS * round_items(kernel.policy) * kernel.item_bytes;
    kernel.clustered &= !has_segments;
    *plan = (struct tiled_plan){.tiles.count = (u32)params->segments};
    TRY(cprim_load_tiled(context->gpu, &kernel, &plan->kernel));
    if (has_segments) return CPRIM_OK;

    /* The second launch knows itself by its lone block, and takes no tally for an empty one. */
    const i64 blocks = layout == ONE_LAUNCH ? cprim_cluster_for(&kernel, plan->kernel, tiles)
                                            : max_i64(2, tiles_for(context->gpu, &kernel, params->count));
    params->block_items = divide_up(tiles, blocks) * tile;
    plan->tiles.count = (u32)(layout == ONE_LAUNCH ? blocks : divide_up(params->count, params->block_items));
    if (layout == TWO_LAUNCHES) plan->state_bytes = plan->tiles.count * TALLY_BYTES(value_bytes(operation));
    return CPRIM_OK;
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
    return cprim_plan_tiles(context->gpu, &kernel, tiles_for(context->gpu, &kernel, params->count + params->segments),
                            plan);
}

cprim_status cprim_reduce_launch(const struct gpu *gpu, const struct tiled_plan *plan, struct reduce_params *params,
                                 void *scratch, void *stream) {
    if (plan->kernel->spec.source == &segments) return cprim_launch_tiles(gpu, plan, &params->tiles, scratch, stream);
    params->tiles = (struct tiles){.state = scratch, .count = plan->tiles.count};
    const u32 cluster = scratch || params->offsets.data ? 1 : plan->tiles.count;
    TRY(cprim_kernel_launch(plan->kernel, (struct grid){plan->tiles.count, cluster, false}, params, stream));
    if (!scratch) return CPRIM_OK;
    return cprim_kernel_launch(plan->kernel, (struct grid){.blocks = 1, .overlaps = can_overlap(gpu)}, params, stream);
}
