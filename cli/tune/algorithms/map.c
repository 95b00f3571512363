#include "algorithm.h"
#include "tuning/adjacent_difference.h"
#include "tuning/transform.h"

#include <cprim/map.h>

static const char transform_text[] = {
#embed "tuning/transform.h" suffix(, 0)
};

static const char difference_text[] = {
#embed "tuning/adjacent_difference.h" suffix(, 0)
};

/* `variant` is the number of inputs to a transform, and for a difference whether it looks right. */
static void add_sizes(struct workloads *workloads, int inputs, int variant, const char *name) {
    static const struct item *const items[] = {&u32_item,      &u8_item,      &u16_item,      &u64_item,
                                               &struct12_item, &struct3_item, &struct64_item, &struct256_item};
    for (const struct item *const *item = items; item < items + COUNT_OF(items); item++)
        for (i64 bytes = 1 << 28; bytes >= 1 << 16; bytes /= 16) {
            const i64 count = bytes / (*item)->bytes;
            struct workload workload = {
                .output_bytes = {count * (*item)->bytes}, .item = *item, .count = count, .variant = variant};
            for (int at = 0; at < inputs; at++) workload.inputs[at] = input_of(*item, RANDOM, count, at);
            add_workload(workloads, workload, (*item)->name, "%s, %lld KiB", name, bytes >> 10);
        }
}

static void list_transforms(struct workloads *workloads) {
    add_sizes(workloads, 2, 2, "2 inputs");
    add_sizes(workloads, 1, 1, "1 input");
}

static void list_differences(struct workloads *workloads) {
    add_sizes(workloads, 1, false, "left");
    add_sizes(workloads, 1, true, "right");
}

static void copy_item(void *result, const void *const *operands, void *data) {
    COPY_BYTES(result, operands[0], ((const struct item *)data)->bytes);
}

static cprim_status transform(const struct invocation *call) {
    const struct workload *const own = call->workload;
    cprim_transform_args args = {exclusive_or_of(own->item), own->count, own->variant, .out = call->out[0]};
    if (own->variant == 1) args.op.source = "a", args.op.map = copy_item;
    for (int at = 0; at < own->variant; at++)
        args.inputs[at] = (cprim_input){call->in[at], own->item->type, .item_struct = struct_of(own->item)};
    return MAKE_CALL(call, cprim_transform, args);
}

static cprim_status subtract(const struct invocation *call) {
    const struct workload *const own = call->workload;
    cprim_adjacent_difference_args args = {
        own->item->type, struct_of(own->item),        call->in[0], call->out[0], own->count,
        own->variant,    .op = operator_of(own->item)};
    return MAKE_CALL(call, cprim_adjacent_difference, args);
}

const struct algorithm transform_algorithm = {.name = "transform",
                                              .weight = 1,
                                              .header = "transform.h",
                                              .header_text = transform_text,
                                              TUNINGS(transform_tunings, map_parameters, map_tuning),
                                              .list_workloads = list_transforms,
                                              .call = transform};

const struct algorithm adjacent_difference_algorithm = {.name = "adjacent_difference",
                                                        .weight = 1,
                                                        .header = "adjacent_difference.h",
                                                        .header_text = difference_text,
                                                        TUNINGS(difference_tunings, map_parameters, map_tuning),
                                                        .list_workloads = list_differences,
                                                        .call = subtract};
