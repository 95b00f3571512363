#include "tuning/runs.h"
#include "algorithm.h"

#include <cprim/runs.h>
#include <stdio.h>

static const char text[] = {
#embed "tuning/runs.h" suffix(, 0)
};

/* Bytes of input, and the mean length of a run. */
static const i64 shapes[][2] = {{1 << 28, 500}, {1 << 28, 16}, {1 << 27, 2},
                                {1 << 25, 100}, {1 << 22, 16}, {1 << 16, 16}};

static void add_shapes(struct workloads *workloads, const struct item *key, const struct item *value, bool non_trivial,
                       const char *type) {
    for (size_t at = 0; at < COUNT_OF(shapes); at++) {
        const i64 count = shapes[at][0] / (key->bytes + (value ? value->bytes : 0)), mean = shapes[at][1];
        const i64 most = count / mean * 3 / 2 + 100; /* runs */
        const struct workload workload = {
            .inputs = {input_of(key, RUNS, count, mean), input_of(value, SUMMANDS, count, 0)},
            .output_bytes = {most * (non_trivial ? 4 : key->bytes), most * (value ? value->bytes : 4), sizeof(i64)},
            .item = key,
            .value = value,
            .count = count,
            .rows = most,
            .variant = non_trivial};
        add_workload(workloads, workload, type, "%lld KiB, runs of %lld", shapes[at][0] >> 10, mean);
    }
}

static void list_by_key(struct workloads *workloads) {
    static const struct item *const pairs[][2] = {
        {&u32_item, &f32_item},      {&u32_item, &u32_item},     {&u64_item, &f32_item},  {&u32_item, &f64_item},
        {&u64_item, &f64_item},      {&u8_item, &u8_item},       {&u16_item, &u8_item},   {&u16_item, &u16_item},
        {&u8_item, &f32_item},       {&u32_item, &u8_item},      {&u16_item, &f32_item},  {&u8_item, &u64_item},
        {&u16_item, &u64_item},      {&u32_item, &u128_item},    {&u64_item, &u128_item}, {&u128_item, &u128_item},
        {&u32_item, &struct32_item}, {&u32_item, &struct64_item}};
    for (size_t at = 0; at < COUNT_OF(pairs); at++) {
        char type[MAX_LABEL];
        snprintf(type, sizeof type, "%s:%s", pairs[at][0]->name, pairs[at][1]->name);
        add_shapes(workloads, pairs[at][0], pairs[at][1], false, type);
    }
}

static void list_lengths(struct workloads *workloads) {
    static const struct item *const keys[] = {&u32_item, &u8_item, &u16_item, &u64_item, &u128_item};
    for (int non_trivial = 0; non_trivial < 2; non_trivial++)
        for (size_t at = 0; at < COUNT_OF(keys); at++) {
            char type[MAX_LABEL];
            snprintf(type, sizeof type, "%s%s", keys[at]->name, non_trivial ? " >1" : "");
            add_shapes(workloads, keys[at], nullptr, non_trivial, type);
        }
}

static cprim_status reduce_by_key(const struct invocation *call) {
    const struct workload *const own = call->workload;
    cprim_reduce_by_key_args args = {own->item->type,
                                     own->value->type,
                                     struct_of(own->value),
                                     call->in[0],
                                     call->in[1],
                                     own->count,
                                     .function = operator_of(own->value),
                                     .run_keys = call->out[0],
                                     .aggregates = call->out[1],
                                     .max_runs = own->rows,
                                     .run_count = call->out[2]};
    return MAKE_CALL(call, cprim_reduce_by_key, args);
}

static cprim_status find_lengths(const struct invocation *call) {
    const struct workload *const own = call->workload;
    cprim_run_length_encode_args encode = {
        own->item->type,          call->in[0], own->count, call->out[0], call->out[1], .max_runs = own->rows,
        .run_count = call->out[2]};
    cprim_non_trivial_runs_args find = {
        own->item->type,          call->in[0], own->count, call->out[0], call->out[1], .max_runs = own->rows,
        .run_count = call->out[2]};
    return own->variant ? MAKE_CALL(call, cprim_non_trivial_runs, find)
                        : MAKE_CALL(call, cprim_run_length_encode, encode);
}

const struct algorithm reduce_by_key_algorithm = {.name = "reduce_by_key",
                                                  .weight = 4,
                                                  .header = "runs.h",
                                                  .header_text = text,
                                                  TUNINGS(by_key_tunings, tile_parameters, tile_tuning),
                                                  .list_workloads = list_by_key,
                                                  .call = reduce_by_key};

const struct algorithm run_lengths_algorithm = {.name = "run_lengths",
                                                .weight = 2,
                                                .header = "runs.h",
                                                .header_text = text,
                                                TUNINGS(lengths_tunings, tile_parameters, tile_tuning),
                                                .list_workloads = list_lengths,
                                                .call = find_lengths};
