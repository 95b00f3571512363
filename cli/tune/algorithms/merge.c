/* The merge and the merge sort share a tuning, and so a search. */
#include "tuning/merge.h"
#include "algorithm.h"

#include <cprim/merge.h>

static const char text[] = {
#embed "tuning/merge.h" suffix(, 0)
};

enum { MERGES, SORTS };

static void add_sizes(struct workloads *workloads, const struct item *key, const struct item *value, const char *type) {
    const i64 value_bytes = value ? value->bytes : 0;
    for (i64 bytes = 1 << 16; bytes <= 1 << 30; bytes *= 4) {
        const i64 count = bytes / (key->bytes + value_bytes), first = count / 2 - 1, second = count - first;
        struct workload workload = {.inputs = {input_of(key, RISING, first, first),
                                               input_of(key, RISING, second, second), input_of(value, RANDOM, first, 0),
                                               input_of(value, RANDOM, second, 0)},
                                    .output_bytes = {count * key->bytes, count * value_bytes},
                                    .item = key,
                                    .value = value,
                                    .count = count,
                                    .variant = MERGES};
        if (bytes < 1 << 30 || !value) add_workload(workloads, workload, type, "merge of %lld KiB", bytes >> 10);
        workload.inputs[0] = input_of(key, RANDOM, count, 0);
        workload.inputs[2] = input_of(value, RANDOM, count, 0);
        workload.inputs[1] = workload.inputs[3] = (struct input){};
        workload.variant = SORTS;
        if (bytes < 1 << 30) add_workload(workloads, workload, type, "sort of %lld KiB", bytes >> 10);
    }
}

static void list(struct workloads *workloads) {
    add_sizes(workloads, &u32_item, nullptr, "u32");
    add_sizes(workloads, &u64_item, &u32_item, "u64:u32");
    add_sizes(workloads, &u128_item, nullptr, "u128");
}

static bool is_less(const void *a, const void *b, void *data) {
    return ((const struct item *)data)->bytes == sizeof(u32) ? *(const u32 *)a < *(const u32 *)b
                                                             : *(const u64 *)a < *(const u64 *)b;
}

static cprim_status merge(const struct invocation *call) {
    const struct workload *const own = call->workload;
    const cprim_type value_type = own->value ? own->value->type : CPRIM_DEFAULT_TYPE;
    if (own->variant == MERGES) {
        cprim_merge_args args = {.key_type = own->item->type,
                                 .a = call->in[0],
                                 .b = call->in[1],
                                 .a_count = own->inputs[0].count,
                                 .b_count = own->inputs[1].count,
                                 .merged_keys = call->out[0],
                                 .value_type = value_type,
                                 .a_values = call->in[2],
                                 .b_values = call->in[3],
                                 .merged_values = call->out[1]};
        return MAKE_CALL(call, cprim_merge, args);
    }
    cprim_merge_sort_args args = {.key_type = own->item->type,
                                  .keys = call->in[0],
                                  .sorted_keys = call->out[0],
                                  .count = own->count,
                                  .value_type = value_type,
                                  .values = call->in[2],
                                  .sorted_values = call->out[1]};
    if (own->item->bytes <= sizeof(u64)) /* without a function, the radix sort would take it */
        args.less = (cprim_function){.source = "a < b", .less = is_less, .data = (void *)own->item};
    return MAKE_CALL(call, cprim_merge_sort, args);
}

const struct algorithm merge_algorithm = {.name = "merge",
                                          .other_name = "merge_sort",
                                          .weight = 3,
                                          .header = "merge.h",
                                          .header_text = text,
                                          TUNINGS(merge_tunings, merge_parameters, merge_tuning),
                                          .list_workloads = list,
                                          .call = merge};
