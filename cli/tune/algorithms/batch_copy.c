#include "tuning/batch_copy.h"
#include "algorithm.h"

#include <cprim/copy.h>

static const char text[] = {
#embed "tuning/batch_copy.h" suffix(, 0)
};

enum { SKEW = 3 }; /* items between the alignments of source and destination */

static void list(struct workloads *workloads) {
    static const struct item *const units[] = {&u8_item, &u128_item};
    static const i64 shapes[][2] = {{1 << 28, 4096},    {1 << 28, 256}, {1 << 26, 32},      {1 << 28, 1 << 16},
                                    {1 << 28, 1 << 21}, {1 << 23, 256}, {1 << 23, 1 << 16}, {1 << 16, 64}};
    for (const struct item *const *unit = units; unit < units + COUNT_OF(units); unit++)
        for (size_t at = 0; at < COUNT_OF(shapes); at++) {
            const i64 bytes = shapes[at][0], copies = bytes / shapes[at][1], mean = shapes[at][1] / (*unit)->bytes;
            const struct workload workload = {.inputs = {input_of(*unit, RANDOM, copies * mean + SKEW, 0),
                                                         {OFFSETS, CPRIM_I32, copies, mean},
                                                         {LENGTHS, CPRIM_I32, copies, mean}},
                                              .output_bytes = {bytes},
                                              .item = *unit,
                                              .count = copies * mean,
                                              .rows = copies};
            add_workload(workloads, workload, (*unit)->name, "%lld KiB, mean size %lld", bytes >> 10, shapes[at][1]);
        }
}

static cprim_status copy(const struct invocation *call) {
    const struct workload *const own = call->workload;
    cprim_batch_copy_args args = {.count = own->rows,
                                  .sizes.i32 = call->in[2],
                                  .item_bytes = own->item->bytes,
                                  .source = (char *)call->in[0] + SKEW * own->item->bytes,
                                  .source_length = own->count,
                                  .source_offsets.i32 = call->in[1],
                                  .destination = call->out[0],
                                  .destination_length = own->count,
                                  .destination_offsets.i32 = call->in[1]};
    return MAKE_CALL(call, cprim_batch_copy, args);
}

const struct algorithm batch_copy_algorithm = {.name = "batch_copy",
                                               .weight = 1,
                                               .header = "batch_copy.h",
                                               .header_text = text,
                                               TUNINGS(copy_tunings, copy_parameters, copy_tuning),
                                               .list_workloads = list,
                                               .call = copy};
