#include "tuning/scan.h"
#include "algorithm.h"

#include <cprim/scan.h>

static const char text[] = {
#embed "tuning/scan.h" suffix(, 0)
};

static void list(struct workloads *workloads) {
    static const struct item *const items[] = {&f32_item, &u32_item, &f16_item,  &u8_item,       &u16_item,
                                               &f64_item, &u64_item, &u128_item, &struct32_item, &struct64_item};
    static const i64 sizes[] = {1 << 28, 1 << 25, 1 << 22, 1 << 19, 1 << 16};
    for (const struct item *const *item = items; item < items + COUNT_OF(items); item++)
        for (const i64 *bytes = sizes; bytes < sizes + COUNT_OF(sizes); bytes++) {
            const i64 count = *bytes / (*item)->bytes;
            add_workload(workloads,
                         (struct workload){.inputs = {input_of(*item, SUMMANDS, count, 0)},
                                           .output_bytes = {*bytes},
                                           .item = *item,
                                           .count = count},
                         (*item)->name, "%lld KiB", *bytes >> 10);
        }
}

static cprim_status scan(const struct invocation *call) {
    const struct item *const item = call->workload->item;
    cprim_scan_args args = {item->type,
                            struct_of(item),
                            call->in[0],
                            call->workload->count,
                            .function = operator_of(item),
                            .exclusive = item == &u32_item,
                            .out = call->out[0]};
    return MAKE_CALL(call, cprim_scan, args);
}

const struct algorithm scan_algorithm = {.name = "scan",
                                         .weight = 2,
                                         .header = "scan.h",
                                         .header_text = text,
                                         TUNINGS(scan_tunings, tile_parameters, tile_tuning),
                                         .list_workloads = list,
                                         .call = scan};
