/* Plans and launches the kernels that reduce. */
#include "reduce/reduce.h"

#include "core/error.h"
#include "core/types.h"
#include "tuning/reduce.h"

enum { BUFFERS = 2, HEADS_BYTES = 64 * sizeof(u32) };

static const struct kernel_source whole = {
    "reduce/kernels/whole.c", "reduce_whole", {TILED_MACROS, "ANY_ORDER", "ONE_LAUNCH", "DEPTH"}};
static const struct kernel_source few = {"reduce/kernels/few_segments.c",
                                         "reduce_few_segments",
                                         {TILED_MACROS, "ANY_ORDER", "ONE_LAUNCH", "DEPTH", "OFFSET_BYTES"}};
static const struct kernel_source segments = {
    "reduce/kernels/segments.c", "reduce_segments", {TILED_MACROS, "OFFSET_BYTES", "OFFSETS_AHEAD"}};
static const struct kernel_source structs = {
    "reduce/kernels/structs.c", "reduce_structs", {TILED_MACROS, "OFFSET_BYTES"}};

/* Enough to give each warp a round, up to what fills the GPU. */
static i64 tiles_for(const struct gpu *gpu, const struct tiled_kernel *kernel, i64 steps) {
    const i64 most = (i64)gpu->multiprocessors * cprim_resident_blocks(gpu, kernel);
    const i64 fewest = steps / ((i64)(kernel->policy.threads / 32) * MAX_WARP_STEPS) + 1;
    return clamp_i64(divide_up(steps, tile_items(kernel->policy)), fewest, most);
}

/* Minima and maxima of floats need their order: the first of two zeros or NaNs has the bits that count. Their sums
 * are read an item at a time, which beats staging them where they are few, or doubles. */
static bool takes_any_order(const struct operation *operation, bool is_small) {
    if (operation->op == OP_USER) return false;
    return !cprim_element_type(operation->in.type)->infinity || has_position(operation) ||
           ((is_small || operation->in.bytes >= sizeof(double)) && !compares(operation));
}

/* For the kernels that include part.h. */
static void choose_order(struct tiled_kernel *kernel) {
    const bool any_order = takes_any_order(kernel->operation, kernel->is_small);
    if (!any_order) kernel->policy.rounds = 1;
    kernel->own_macros[0] = any_order;
    kernel->stage_bytes = any_order ? 0 : BUFFERS * round_items(kernel->policy) * kernel->item_bytes;
}

/* Plans a first launch of at most so many blocks, which leave a tally each. */
static void plan_tallies(const struct tiled_kernel *kernel, i64 blocks, struct reduce_params *params,
                         struct tiled_plan *plan) {
    const i64 tile = tile_items(kernel->policy);
    params->block_items = divide_up(divide_up(params->count, tile), blocks) * tile;
    plan->tiles.count = (u32)divide_up(params->count, params->block_items);
    plan->state_bytes = plan->tiles.count * TALLY_BYTES(value_bytes(kernel->operation));
}

static cprim_status plan_whole(const cprim_context *context, struct tiled_kernel *kernel, struct reduce_params *params,
                               struct tiled_plan *plan) {
    kernel->source = &whole;
    choose_order(kernel);
    const i64 tiles = divide_up(params->count, tile_items(kernel->policy));
    const bool one_launch = kernel->is_small || tiles < 2;
    kernel->own_macros[1] = one_launch;
    kernel->own_macros[2] = 1;
    TRY(cprim_load_tiled(context->gpu, kernel, &plan->kernel));
    if (one_launch) {
        plan->tiles.count = cprim_cluster_for(kernel, plan->kernel, tiles);
        params->block_items = divide_up(tiles, plan->tiles.count) * tile_items(kernel->policy);
    } else {
        plan_tallies(kernel, tiles_for(context->gpu, kernel, params->count), params, plan);
    }
    return CPRIM_OK;
}

/* Segments that are few and long enough get the larger blocks of a whole reduction. */
static bool takes_larger_blocks(const cprim_context *context, struct tiled_kernel *kernel,
                                const struct reduce_params *params) {
    struct tiled_kernel larger = *kernel;
    larger.tunings = whole_tunings;
    cprim_choose_table(context, &larger, true);
    if (params->count < params->segments * tile_items(kernel->policy) ||
        params->segments > (i64)context->gpu->multiprocessors * larger.policy.blocks)
        return false;
    *kernel = larger;
    return true;
}

static bool takes_one_launch(i64 tiles, i64 segment_count) {
    for (const struct one_launch_limit *limit = one_launch_limits; limit->tiles; limit++)
        if (tiles <= limit->tiles && segment_count >= tiles * limit->segments_per_tile) return true;
    return false;
}

static cprim_status plan_few_segments(const cprim_context *context, struct tiled_kernel *kernel,
                                      struct reduce_params *params, struct tiled_plan *plan) {
    const bool are_long = takes_larger_blocks(context, kernel, params);
    kernel->source = &few;
    kernel->clustered = false;
    choose_order(kernel);
    const i64 tile = tile_items(kernel->policy), tiles = divide_up(params->count, tile);
    const bool one_launch = takes_one_launch(tiles, params->segments);
    kernel->own_macros[1] = one_launch;
    kernel->own_macros[2] =
        one_launch && !has_position(kernel->operation) ? LONE_DEPTH : 1; /* positions need the registers */
    kernel->own_macros[3] = int_bytes(params->offsets.wide);
    if (!one_launch) {
        const i64 most = (i64)context->gpu->multiprocessors * CHUNKS_PER_MULTIPROCESSOR;
        plan_tallies(kernel, min_i64(divide_up(tiles, CHUNK_TILES), most), params, plan);
        /* The user's operator must not meet the items of different segments, or of none. */
        const bool takes_all_chunks = are_long && kernel->operation->op != OP_USER;
        params->guessed_items = takes_all_chunks ? 0 : CHUNK_TILES * tile;
        params->lone_items = max_i64(params->block_items, LONE_TILES * tile);
    }
    return cprim_load_tiled(context->gpu, kernel, &plan->kernel);
}

static cprim_status plan_segments(const cprim_context *context, struct tiled_kernel *kernel,
                                  const struct reduce_params *params, struct tiled_plan *plan) {
    *kernel = (struct tiled_kernel){&segments,
                                    {int_bytes(params->offsets.wide), OFFSETS_AHEAD},
                                    kernel->operation,
                                    segments_tunings,
                                    .input_bytes = kernel->input_bytes,
                                    .item_bytes = value_bytes(kernel->operation)};
    cprim_choose_table(context, kernel, false);
    kernel->stage_bytes = BUFFERS * kernel->stage_bytes + HEADS_BYTES;
    return cprim_plan_tiles(context->gpu, kernel, tiles_for(context->gpu, kernel, params->count + params->segments),
                            plan);
}

static cprim_status plan_structs(const cprim_context *context, const struct operation *operation,
                                 const struct reduce_params *params, struct tiled_plan *plan) {
    const bool has_wide_positions = params->offsets.wide || !params->offsets.data;
    struct tiled_kernel kernel = {&structs,
                                  {int_bytes(has_wide_positions)},
                                  operation,
                                  .input_bytes = operation->in.bytes,
                                  .item_bytes = staged_value_bytes(operation)};
    cprim_choose_policy(context, &kernel, params->count);
    return cprim_plan_tiles(context->gpu, &kernel,
                            divide_up(params->count + params->segments, tile_items(kernel.policy)), plan);
}

cprim_status cprim_reduce_plan(const cprim_context *context, const struct operation *operation,
                               struct reduce_params *params, struct tiled_plan *plan) {
    if (cprim_stays_in_shared(operation)) return plan_structs(context, operation, params, plan);
    const bool has_segments = params->offsets.data;
    struct tiled_kernel kernel = {.operation = operation,
                                  .tunings = has_segments ? segments_tunings : whole_tunings,
                                  .input_bytes = operation->in.bytes,
                                  .item_bytes = staged_bytes(operation->in.bytes)};
    cprim_choose_policy(context, &kernel, params->count);
    *plan = (struct tiled_plan){};
    if (!has_segments) return plan_whole(context, &kernel, params, plan);
    if (kernel.is_small && params->segments <= FEW_SEGMENTS) return plan_few_segments(context, &kernel, params, plan);
    return plan_segments(context, &kernel, params, plan);
}

cprim_status cprim_reduce_launch(const struct gpu *gpu, const struct tiled_plan *plan, struct reduce_params *params,
                                 void *scratch, void *stream) {
    const struct kernel_source *const source = plan->kernel->spec.source;
    if (source == &segments || source == &structs)
        return cprim_launch_tiles(gpu, plan, &params->tiles, scratch, stream);
    params->tiles = (struct tiles){.state = scratch, .count = plan->tiles.count};
    const struct grid tiles = {plan->tiles.count, scratch ? 1 : plan->tiles.count, false};
    const struct grid last = {(u32)params->segments, 1, scratch && can_overlap(gpu)};
    if (tiles.blocks) TRY(cprim_kernel_launch(plan->kernel, tiles, params, stream));
    if (source == &whole && !scratch) return CPRIM_OK;
    params->is_last_launch = true;
    return cprim_kernel_launch(plan->kernel, last, params, stream);
}
