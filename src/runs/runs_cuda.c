/* Plans the kernels for runs. */
#include "runs/runs.h"

#include "core/types.h"
#include "tuning/runs.h"

static const struct kernel_source by_key = {
    "runs/kernels/reduce_by_key.c", "reduce_by_key", {TILED_MACROS, "KEY_BYTES", "KEY_FORMAT"}};
static const struct kernel_source lengths = {
    "runs/kernels/lengths.c",
    "run_lengths",
    {TILED_MACROS, "KEY_BYTES", "KEY_FORMAT", "INDEX_BYTES", "NON_TRIVIAL", "DENSE_PERCENT"}};

/* lengths.c passes on the position of the last mark. */
static const struct operation last_position = {
    OP_MAX, nullptr, {CPRIM_U64, 8, 8, nullptr}, {CPRIM_U64, 8, 8, nullptr}, {CPRIM_U64, 8, 8, nullptr}};

cprim_status cprim_runs_plan(const cprim_context *context, const struct runs_problem *problem,
                             struct tiled_plan *plan) {
    const u32 key_bytes = problem->key.bytes;
    const u64 key_format = cprim_element_type(problem->key.type)->infinity;
    const struct operation *const operation = &problem->operation;
    struct tiled_kernel kernel = problem->kind == REDUCE_BY_KEY
                                     ? (struct tiled_kernel){&by_key,
                                                             {key_bytes, key_format},
                                                             operation,
                                                             by_key_tunings,
                                                             .input_bytes = key_bytes + operation->in.bytes,
                                                             .item_bytes = key_bytes + staged_value_bytes(operation)}
                                     : (struct tiled_kernel){&lengths,
                                                             {key_bytes, key_format, problem->result.bytes,
                                                              problem->kind == NON_TRIVIAL_RUNS, DENSE_PERCENT},
                                                             &last_position,
                                                             lengths_tunings,
                                                             .input_bytes = key_bytes,
                                                             .item_bytes = max_u32(key_bytes, sizeof(u16))};
    cprim_choose_policy(context, &kernel, problem->params.count);

    /* The position after the last item needs a place too. */
    return cprim_plan_tiles(context->gpu, &kernel, problem->params.count / tile_items(kernel.policy) + 1, plan);
}
