#include "tuning/reduce.h"
#include "algorithm.h"
#include "tuning/structs.h"

#include <cprim/reduce.h>

static const char text[] = {
#embed "tuning/reduce.h" suffix(, 0)
};

static const struct item *const items[] = {&f32_item, &u8_item,   &u16_item,      &f16_item,
                                           &f64_item, &u128_item, &struct32_item, &struct64_item};

static struct workload reduction(const struct item *item, i64 count, i64 segments, cprim_op op) {
    return (struct workload){
        .inputs = {input_of(item, op == CPRIM_SUM ? SUMMANDS : RANDOM, count, 0)},
        .output_bytes = {max_i64(segments, 1) * item->bytes, op == CPRIM_ARGMAX ? max_i64(segments, 1) * 4 : 0},
        .item = item,
        .count = count,
        .rows = segments,
        .variant = (int)op};
}

/* Calls `add` for sums of every item, and for the other kinds of operator on numbers. */
static void for_each_operation(struct workloads *workloads,
                               void (*add)(struct workloads *, const struct item *, cprim_op, const char *type)) {
    for (size_t at = 0; at < COUNT_OF(items); at++) add(workloads, items[at], CPRIM_SUM, items[at]->name);
    add(workloads, &u32_item, CPRIM_SUM, "u32");
    add(workloads, &f32_item, CPRIM_MAX, "f32 max");
    add(workloads, &f32_item, CPRIM_ARGMAX, "f32 argmax");
    add(workloads, &f16_item, CPRIM_ARGMAX, "f16 argmax");
}

static void add_whole(struct workloads *workloads, const struct item *item, cprim_op op, const char *type) {
    for (i64 bytes = 1 << 28; bytes >= 1 << 12; bytes /= 16)
        add_workload(workloads, reduction(item, bytes / item->bytes, 0, op), type, "%lld KiB", bytes >> 10);
}

static void add_segmented(struct workloads *workloads, const struct item *item, cprim_op op, const char *type) {
    static const i64 shapes[][2] = {{1 << 27, 16},   {1 << 27, 256}, {1 << 27, 8192}, {1 << 23, 8},
                                    {1 << 23, 4096}, {1 << 22, 256}, {1 << 16, 256}};
    for (size_t at = 0; at < COUNT_OF(shapes); at++) {
        const i64 bytes = shapes[at][0], mean = shapes[at][1];
        const i64 segments = divide_up(bytes / item->bytes / mean, SEGMENT_GROUP) * SEGMENT_GROUP;
        if (bytes / item->bytes < mean * SEGMENT_GROUP) continue;
        struct workload workload = reduction(item, segments * mean, segments, op);
        workload.inputs[1] = (struct input){OFFSETS, CPRIM_I32, segments + 1, mean};
        add_workload(workloads, workload, type, "%lld KiB, mean length %lld", bytes >> 10, mean);
    }
}

static void list_whole(struct workloads *workloads) { for_each_operation(workloads, add_whole); }
static void list_segmented(struct workloads *workloads) { for_each_operation(workloads, add_segmented); }

static cprim_status reduce(const struct invocation *call) {
    static const max_align_t zeros[CPRIM_MAX_STRUCT_BYTES / sizeof(max_align_t)];
    const struct workload *const own = call->workload;
    cprim_reduce_args args = {own->item->type,
                              struct_of(own->item),
                              call->in[0],
                              own->count,
                              .offsets.i32 = call->in[1],
                              .segments = own->rows,
                              .op = (cprim_op)own->variant,
                              .function = operator_of(own->item),
                              .identity = own->item->declaration ? zeros : nullptr,
                              .out = call->out[0],
                              .indices = call->out[1]};
    return MAKE_CALL(call, cprim_reduce, args);
}

/* The kernel for many segments streams through its input a round at a time. */
static bool is_valid(const void *tuning) {
    const struct tile_policy *row = ((const struct tile_tuning *)tuning)->large;
    while (row->rounds == 1 && row->max_bytes < MAX_HELD_BYTES) row++;
    return row->rounds == 1;
}

const struct algorithm reduce_algorithm = {.name = "reduce",
                                           .weight = 1,
                                           .header = "reduce.h",
                                           .header_text = text,
                                           TUNINGS(whole_tunings, tile_parameters, tile_tuning),
                                           .list_workloads = list_whole,
                                           .call = reduce};

const struct algorithm segmented_reduce_algorithm = {.name = "segmented_reduce",
                                                     .weight = 2,
                                                     .header = "reduce.h",
                                                     .header_text = text,
                                                     TUNINGS(segments_tunings, tile_parameters, tile_tuning),
                                                     .list_workloads = list_segmented,
                                                     .call = reduce,
                                                     .is_valid = is_valid};
