#include "cuda/tiled.h"

#include "core/error.h"
#include "core/types.h"
#include "cuda/clear.h"
#include "tuning/structs.h"

#include <string.h>

enum { WIDEST_UNIT = 16 };

bool cprim_stays_in_shared(const struct operation *operation) {
    return operation->value.bytes >
           (operation->value.alignment < sizeof(u32) ? MAX_HELD_BYTES_BELOW_WORDS : MAX_HELD_BYTES);
}

const struct tile_policy *cprim_policy_in(const struct tile_policy *table, u32 item_bytes) {
    while (table->max_bytes < item_bytes) table++;
    return table;
}

static const struct tile_tuning *tuning_of(const cprim_context *context, const struct tiled_kernel *kernel) {
    if (context->tile_tuning) return context->tile_tuning;
    return tuning_for(cprim_stays_in_shared(kernel->operation) ? struct_tunings : kernel->tunings,
                      context->gpu->architecture);
}

void cprim_choose_policy(const cprim_context *context, struct tiled_kernel *kernel, i64 count) {
    const bool is_small = count * kernel->input_bytes <= tuning_of(context, kernel)->small_bytes;
    cprim_choose_table(context, kernel, is_small && !context->tile_policy);
}

void cprim_choose_table(const cprim_context *context, struct tiled_kernel *kernel, bool is_small) {
    kernel->tuning = tuning_of(context, kernel);
    kernel->is_small = is_small;
    kernel->clustered = is_small && !cprim_stays_in_shared(kernel->operation) &&
                        context->gpu->architecture >= FIRST_CLUSTER_ARCHITECTURE;
    const struct tile_policy *const table = is_small ? kernel->tuning->small : kernel->tuning->large;
    kernel->policy = *(context->tile_policy ? context->tile_policy : cprim_policy_in(table, kernel->item_bytes));
    kernel->stage_bytes = kernel->policy.rounds * round_items(kernel->policy) * kernel->item_bytes;
}

static u32 shared_bytes(const struct tiled_kernel *kernel) {
    const u32 threads = kernel->policy.threads, value = value_bytes(kernel->operation);
    return BLOCK_SHARED_BYTES(threads, kernel->clustered, value, cprim_stays_in_shared(kernel->operation) ? value : 0) +
           threads / 32 * kernel->stage_bytes;
}

u32 cprim_resident_blocks(const struct gpu *gpu, const struct tiled_kernel *kernel) {
    return min_u32(kernel->policy.blocks,
                   (gpu->max_shared_bytes + RESERVED_SHARED_BYTES) / (shared_bytes(kernel) + RESERVED_SHARED_BYTES));
}

cprim_status cprim_load_tiled(const struct gpu *gpu, const struct tiled_kernel *kernel, const struct kernel **loaded) {
    static const struct element_type no_number;
    const struct operation *const operation = kernel->operation;
    const bool is_struct = operation->in.type == CPRIM_STRUCT;
    const struct element_type *const in = is_struct ? &no_number : cprim_element_type(operation->in.type);
    const struct element_type *const value = is_struct ? &no_number : cprim_element_type(operation->value.type);
    const bool sign_matters =
        compares(operation) || in->bytes != value->bytes; /* elsewhere both kinds share a kernel */
    const struct user_code user =
        operation->op == OP_USER ? user_operator(operation->function, operation->value) : (struct user_code){};
    struct kernel_spec spec = {.source = kernel->source,
                               .threads = kernel->policy.threads,
                               .shared_bytes = shared_bytes(kernel),
                               .min_blocks = cprim_resident_blocks(gpu, kernel),
                               .values = {kernel->policy.items, kernel->policy.rounds, operation->op,
                                          operation->in.bytes, in->infinity, in->is_signed && sign_matters,
                                          operation->value.bytes, value->infinity, operation->out.bytes,
                                          is_struct ? min_u32(operation->in.alignment, WIDEST_UNIT) : 0,
                                          kernel->clustered, cprim_stays_in_shared(operation)},
                               .user = operation->op == OP_USER ? &user : nullptr};
    memcpy(spec.values + TILED_MACRO_COUNT, kernel->own_macros, sizeof kernel->own_macros);
    return cprim_kernel_get(gpu, &spec, loaded);
}

u32 cprim_cluster_for(const struct tiled_kernel *kernel, const struct kernel *loaded, i64 blocks) {
    u32 size = 1;
    while (kernel->clustered && size < min_i64(blocks, loaded->max_cluster)) size *= 2;
    return size;
}

cprim_status cprim_plan_tiles(const struct gpu *gpu, const struct tiled_kernel *kernel, i64 tiles,
                              struct tiled_plan *plan) {
    if (tiles > MAX_GRID)
        return FAIL(CPRIM_UNSUPPORTED, "count makes %lld tiles, but the limit is %d", tiles, MAX_GRID);
    const u32 tile_bytes = (u32)tile_items(kernel->policy) * kernel->input_bytes;
    const u32 slot_pairs = min_u32(SLOT_BYTES, tile_bytes / BYTES_PER_SLOT) / (2 * sizeof(u64));
    const u32 slot_words = max_u32(SLOT_WORDS(value_bytes(kernel->operation)), 2 * slot_pairs);
    const u32 lookahead_bytes = min_u32(kernel->tuning->lookahead_bytes, MAX_LOOKAHEAD_ITEMS * kernel->input_bytes);
    TRY(cprim_load_tiled(gpu, kernel, &plan->kernel));
    const u32 cluster = cprim_cluster_for(kernel, plan->kernel, tiles);
    plan->tiles =
        (struct tiles){nullptr, (u32)max_i64(tiles, cluster), slot_words, lookahead_bytes / tile_bytes, SLOTS_AHEAD};
    plan->state_bytes = tiles > cluster ? (size_t)(1 + tiles / TILE_GROUP + tiles) * slot_words * sizeof(u64) : 0;

    /* Loaded even where no state needs it, so that a call with more tiles under the same policy compiles nothing. */
    return cprim_load_clear(gpu, &plan->clear);
}

cprim_status cprim_launch_tiles(const struct gpu *gpu, const struct tiled_plan *plan, struct tiles *params,
                                void *scratch, void *stream) {
    *params = plan->tiles;
    params->state = scratch;
    TRY(cprim_launch_clear(plan->clear, scratch, plan->state_bytes, stream));
    const struct grid grid = {plan->tiles.count, scratch ? 1 : plan->tiles.count, scratch && can_overlap(gpu)};
    return cprim_kernel_launch(plan->kernel, grid, params, stream);
}
