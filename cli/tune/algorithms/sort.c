#include "tuning/sort.h"
#include "algorithm.h"

#include <cprim/sort.h>

static const char text[] = {
#embed "tuning/sort.h" suffix(, 0)
};

static struct workload sorting(const struct item *key, const struct item *value, enum pattern pattern, i64 count,
                               i64 rows) {
    return (struct workload){
        .inputs = {input_of(key, pattern, count, pattern == FEW_VALUES ? 100 : 0), input_of(value, RANDOM, count, 0)},
        .output_bytes = {count * key->bytes, value ? count * value->bytes : 0},
        .item = key,
        .value = value,
        .count = count,
        .rows = rows};
}

static void add_sizes(struct workloads *workloads, const struct item *key, const struct item *value, const char *type) {
    static const i64 counts[] = {1000,    4000,    60000,   250000,  500000,  1000000,
                                 1500000, 2000000, 4000000, 8000000, 1 << 24, 1 << 26};
    for (const i64 *count = counts; count < counts + COUNT_OF(counts); count++)
        add_workload(workloads, sorting(key, value, RANDOM, *count, 0), type, "%lld", *count);
    for (i64 count = 1 << 28; key == &u32_item && count <= (value ? 3 : 2) << 27; count += 1 << 27)
        add_workload(workloads, sorting(key, value, RANDOM, count, 0), type, "%lld", count);
    for (i64 count = 1 << 20; count <= 1 << 24; count *= 16)
        add_workload(workloads, sorting(key, value, FEW_VALUES, count, 0), type, "%lld, of 100 values", count);

    static const i64 rows[][2] = {{256, 1024},  {128, 4096},  {131072, 128}, {8192, 2048},
                                  {4096, 4096}, {2048, 8192}, {1024, 16384}, {128, 131072}};
    for (size_t at = 0; at < COUNT_OF(rows); at++)
        add_workload(workloads, sorting(key, value, RANDOM, rows[at][0] * rows[at][1], rows[at][0]), type,
                     "%lld rows of %lld", rows[at][0], rows[at][1]);

    static const i64 segments[][2] = {{1024, 128}, {1024, 1024}, {1 << 21, 8}, {131072, 128}, {8192, 2048}};
    for (size_t at = 0; at < COUNT_OF(segments); at++) {
        struct workload workload = sorting(key, value, RANDOM, segments[at][0] * segments[at][1], segments[at][0]);
        workload.inputs[2] = (struct input){OFFSETS, CPRIM_I32, segments[at][0] + 1, segments[at][1]};
        add_workload(workloads, workload, type, "%lld segments of mean length %lld", segments[at][0], segments[at][1]);
    }
}

static void list(struct workloads *workloads) {
    add_sizes(workloads, &u32_item, nullptr, "u32");
    add_sizes(workloads, &f32_item, nullptr, "f32");
    add_sizes(workloads, &u32_item, &u32_item, "u32:u32");
    add_sizes(workloads, &u64_item, nullptr, "u64");
    add_sizes(workloads, &f64_item, &u64_item, "f64:u64");
    add_sizes(workloads, &f16_item, &u64_item, "f16:u64");
}

static cprim_status sort(const struct invocation *call) {
    const struct workload *const own = call->workload;
    cprim_sort_args args = {own->item->type,
                            call->in[0],
                            call->out[0],
                            own->count,
                            own->value ? own->value->type : CPRIM_DEFAULT_TYPE,
                            .values = call->in[1],
                            .sorted_values = call->out[1],
                            .segments = own->rows,
                            .offsets.i32 = call->in[2]};
    return MAKE_CALL(call, cprim_sort, args);
}

static i64 capacity(struct sort_shape shape) { return shape.threads * shape.items; }

static bool are_valid(const struct sort_policy *policy) {
    while (policy->max_count && capacity(policy->segments) <= capacity(policy->tile)) policy++;
    return !policy->max_count;
}

static bool is_valid(const void *tuning) {
    return are_valid(((const struct sort_tuning *)tuning)->narrow) &&
           are_valid(((const struct sort_tuning *)tuning)->wide);
}

const struct algorithm sort_algorithm = {.name = "sort",
                                         .weight = 6,
                                         .header = "sort.h",
                                         .header_text = text,
                                         TUNINGS(sort_tunings, sort_parameters, sort_tuning),
                                         .list_workloads = list,
                                         .call = sort,
                                         .is_valid = is_valid};
