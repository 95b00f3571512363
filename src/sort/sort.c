/* The public calls of the sort, and the checks of their arguments. */
#include "sort/sort.h"

#include "core/error.h"

static cprim_status read_bit_range(struct sort_job *job) {
    const cprim_sort_args *const args = &job->args;
    const int all = 8 * (int)job->type.key.bytes, end = args->end_bit || args->has_end_bit ? args->end_bit : all;
    if (end < 0 || end > all) return INVALID("end_bit is %d, but must be from 0 to the key's %d bits", end, all);
    if (args->begin_bit < 0 || args->begin_bit > end)
        return INVALID("begin_bit is %d, but must be from 0 to end_bit, which is %d", args->begin_bit, end);
    const int width = end - args->begin_bit;
    job->has_bit_range = width < all;
    if (width) job->params.bits = (struct bit_range){~0ull >> (64 - width), (u32)args->begin_bit};
    return CPRIM_OK;
}

static cprim_status read_segments(const cprim_sort_args *args, struct sort_params *params) {
    TRY(cprim_check_pair_count("segments", args->segments));
    TRY(cprim_read_ints("offsets", args->offsets, &params->offsets));
    params->segments = args->segments;
    if (params->offsets.data) return CPRIM_OK;
    params->segments = max_i64(args->segments, 1);
    params->row_items = params->count / params->segments;
    if (params->count % params->segments)
        return INVALID("count is %lld, which is no whole number of items for each of %lld segments; give offsets",
                       params->count, params->segments);
    return CPRIM_OK;
}

static cprim_status read_indices(struct sort_job *job) {
    const cprim_sort_args *const args = &job->args;
    if (job->type.value.bytes) return INVALID("both values and indices are asked for; ask for one");
    if (args->index_type != CPRIM_DEFAULT_TYPE && args->index_type != CPRIM_I32 && args->index_type != CPRIM_I64)
        return INVALID("index_type is %d, but must be CPRIM_I32 or CPRIM_I64", (int)args->index_type);
    const i64 last = (job->params.offsets.data ? job->params.count : job->params.row_items) - 1;
    if (args->index_type != CPRIM_I64 && last > INT32_MAX)
        return INVALID("indices go up to %lld, but index_type holds them only up to %d; use CPRIM_I64", last,
                       INT32_MAX);
    job->type.value = cprim_built_in_type(args->index_type == CPRIM_I64 ? CPRIM_I64 : CPRIM_I32);
    job->params.buffers[OUTPUT_BUFFER].values = args->indices;
    return CPRIM_OK;
}

static cprim_status check(const cprim_context *, void *own, bool *has_work) {
    struct sort_job *const job = own;
    const cprim_sort_args *const args = &job->args;
    TRY(cprim_read_pair_type(args->key_type, nullptr, args->value_type, &args->value_struct,
                             args->values || args->sorted_values, args->descending, &job->type));
    if (job->type.key.bytes > sizeof(u64))
        return FAIL(CPRIM_UNSUPPORTED, "key_type has %u bits, but the limit is 64; the merge sort takes wider keys",
                    8 * job->type.key.bytes);
    TRY(cprim_check_pair_count("count", args->count));
    job->params = (struct sort_params){.buffers = {[INPUT_BUFFER] = {(void *)args->keys, (void *)args->values},
                                                   [OUTPUT_BUFFER] = {args->sorted_keys, args->sorted_values}},
                                       .count = args->count};
    TRY(read_bit_range(job));
    TRY(read_segments(args, &job->params));
    job->has_indices = args->indices || args->index_type != CPRIM_DEFAULT_TYPE;
    if (job->has_indices) TRY(read_indices(job));
    job->params.wants_keys = args->sorted_keys || !job->type.value.bytes;
    *has_work = args->count > 0;
    return CPRIM_OK;
}

static cprim_status list_buffers(const void *own, struct buffers *buffers) {
    const struct sort_job *const job = own;
    const cprim_sort_args *const args = &job->args;
    const struct item_type *const key = &job->type.key, *const value = &job->type.value;
    TRY(cprim_add_ints(buffers, "offsets", job->params.offsets, args->segments + 1));
    TRY(job->params.wants_keys
            ? cprim_add_sorted(buffers, "keys", args->keys, "sorted_keys", args->sorted_keys, key, args->count)
            : cprim_add_items(buffers, "keys", args->keys, key, args->count, READ));
    if (job->has_indices) return cprim_add_items(buffers, "indices", args->indices, value, args->count, WRITTEN);
    if (!value->bytes) return CPRIM_OK;
    return cprim_add_sorted(buffers, "values", args->values, "sorted_values", args->sorted_values, value, args->count);
}

static const struct primitive sort = {
    sizeof(cprim_sort_args), offsetof(cprim_sort_args, stream), check, list_buffers, cprim_sort_cpu, cprim_sort_plan,
    cprim_sort_launch};

cprim_status cprim_sort_as_for(const cprim_context *context, const cprim_sort_args *args, size_t args_size,
                               i64 policy_count) {
    struct sort_job job;
    job.prepares = false;
    job.policy_count = policy_count;
    return cprim_run(&sort, &job, context, args, args_size);
}

cprim_status cprim_sort_prepare_as_for(const cprim_context *context, const cprim_sort_args *args, size_t args_size,
                                       i64 policy_count, size_t *bytes) {
    struct sort_job job;
    job.prepares = true;
    job.policy_count = policy_count;
    return cprim_prepare(&sort, &job, context, args, args_size, bytes);
}

cprim_status cprim_sort_sized(cprim_context *context, const cprim_sort_args *args, size_t args_size) {
    return cprim_sort_as_for(context, args, args_size, 0);
}

cprim_status cprim_sort_scratch_size_sized(cprim_context *context, const cprim_sort_args *args, size_t args_size,
                                           size_t *bytes) {
    return cprim_sort_prepare_as_for(context, args, args_size, 0, bytes);
}
