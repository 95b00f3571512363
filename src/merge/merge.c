/* The public calls of the merge and the merge sort, and the checks of their arguments. */
#include "merge/merge.h"

#include "core/error.h"
#include "core/function.h"
#include <cprim/sort.h>

static cprim_status read_less(const cprim_context *context, const cprim_function *less, struct merge_job *job) {
    job->less = function_given(less) ? less : nullptr;
    if (job->less) return cprim_check_function("less", less, LESS_FUNCTION, context->gpu != nullptr);
    if (job->type.key.type == CPRIM_STRUCT) return INVALID("less is not given, but structs have no order of their own");
    return CPRIM_OK;
}

static cprim_status check_merge(const cprim_context *context, void *own, bool *has_work) {
    struct merge_job *const job = own;
    const cprim_merge_args *const args = &job->args.merge;
    TRY(cprim_read_pair_type(args->key_type, &args->key_struct, args->value_type, &args->value_struct,
                             args->a_values || args->b_values || args->merged_values, args->descending, &job->type));
    TRY(cprim_check_pair_count("a_count", args->a_count));
    TRY(cprim_check_pair_count("b_count", args->b_count));
    const struct pairs a = {(void *)args->a, (void *)args->a_values}, b = {(void *)args->b, (void *)args->b_values};
    job->sorts = false;
    job->whole = (struct merge_pass){.source = a,
                                     .second = args->b_count ? b : a,
                                     .destination = {args->merged_keys, args->merged_values},
                                     .count = args->a_count + args->b_count,
                                     .run = args->a_count,
                                     .ways = 2};
    *has_work = job->whole.count > 0;
    return read_less(context, &args->less, job);
}

static cprim_status list_merge_buffers(const void *own, struct buffers *buffers) {
    const struct merge_job *const job = own;
    const cprim_merge_args *const args = &job->args.merge;
    const struct item_type *const key = &job->type.key, *const value = &job->type.value;
    TRY(cprim_add_items(buffers, "a", args->a, key, args->a_count, READ));
    TRY(cprim_add_items(buffers, "b", args->b, key, args->b_count, READ));
    TRY(cprim_add_items(buffers, "merged_keys", args->merged_keys, key, job->whole.count, WRITTEN));
    if (!value->bytes) return CPRIM_OK;
    TRY(cprim_add_items(buffers, "a_values", args->a_values, value, args->a_count, READ));
    TRY(cprim_add_items(buffers, "b_values", args->b_values, value, args->b_count, READ));
    return cprim_add_items(buffers, "merged_values", args->merged_values, value, job->whole.count, WRITTEN);
}

static cprim_status check_sort(const cprim_context *context, void *own, bool *has_work) {
    struct merge_job *const job = own;
    const cprim_merge_sort_args *const args = &job->args.sort;
    TRY(cprim_read_pair_type(args->key_type, &args->key_struct, args->value_type, &args->value_struct,
                             args->values || args->sorted_values, args->descending, &job->type));
    TRY(cprim_check_pair_count("count", args->count));
    job->sorts = true;
    job->whole = (struct merge_pass){.source = {(void *)args->keys, (void *)args->values},
                                     .destination = {args->sorted_keys, args->sorted_values},
                                     .count = args->count};
    *has_work = args->count > 0;
    return read_less(context, &args->less, job);
}

static cprim_status list_sort_buffers(const void *own, struct buffers *buffers) {
    const struct merge_job *const job = own;
    const cprim_merge_sort_args *const args = &job->args.sort;
    TRY(cprim_add_sorted(buffers, "keys", args->keys, "sorted_keys", args->sorted_keys, &job->type.key, args->count));
    if (!job->type.value.bytes) return CPRIM_OK;
    return cprim_add_sorted(buffers, "values", args->values, "sorted_values", args->sorted_values, &job->type.value,
                            args->count);
}

static const struct primitive merge = {sizeof(cprim_merge_args),
                                       offsetof(cprim_merge_args, stream),
                                       check_merge,
                                       list_merge_buffers,
                                       cprim_merge_cpu,
                                       cprim_merge_plan,
                                       cprim_merge_launch};

static const struct primitive merge_sort = {sizeof(cprim_merge_sort_args),
                                            offsetof(cprim_merge_sort_args, stream),
                                            check_sort,
                                            list_sort_buffers,
                                            cprim_merge_cpu,
                                            cprim_merge_plan,
                                            cprim_merge_launch};

/* The radix sort gives the same result sooner, where it can take the call. */
static bool as_radix_sort(const cprim_merge_sort_args *given, size_t given_size, cprim_sort_args *radix) {
    cprim_merge_sort_args args;
    if (cprim_read_args(&args, sizeof args, given, given_size) != CPRIM_OK) return false;
    *radix = (cprim_sort_args){.key_type = args.key_type,
                               .keys = args.keys,
                               .sorted_keys = args.sorted_keys,
                               .count = args.count,
                               .value_type = args.value_type,
                               .value_struct = args.value_struct,
                               .values = args.values,
                               .sorted_values = args.sorted_values,
                               .descending = args.descending,
                               .stream = args.stream,
                               .scratch = args.scratch,
                               .scratch_bytes = args.scratch_bytes};
    const size_t bytes = cprim_type_size(args.key_type);
    return !function_given(&args.less) && bytes && bytes <= sizeof(u64) && !args.key_struct.bytes;
}

cprim_status cprim_merge_sized(cprim_context *context, const cprim_merge_args *args, size_t args_size) {
    struct merge_job job;
    return cprim_run(&merge, &job, context, args, args_size);
}

cprim_status cprim_merge_scratch_size_sized(cprim_context *context, const cprim_merge_args *args, size_t args_size,
                                            size_t *bytes) {
    struct merge_job job;
    return cprim_prepare(&merge, &job, context, args, args_size, bytes);
}

cprim_status cprim_merge_sort_sized(cprim_context *context, const cprim_merge_sort_args *args, size_t args_size) {
    cprim_sort_args radix;
    if (as_radix_sort(args, args_size, &radix) && radix.sorted_keys) return cprim_sort(context, &radix);
    struct merge_job job;
    return cprim_run(&merge_sort, &job, context, args, args_size);
}

cprim_status cprim_merge_sort_scratch_size_sized(cprim_context *context, const cprim_merge_sort_args *args,
                                                 size_t args_size, size_t *bytes) {
    cprim_sort_args radix;
    if (as_radix_sort(args, args_size, &radix)) {
        radix.sorted_keys = &radix; /* never read: it says that keys are wanted */
        return cprim_sort_scratch_size(context, &radix, bytes);
    }
    struct merge_job job;
    return cprim_prepare(&merge_sort, &job, context, args, args_size, bytes);
}
