#include "tuning/structs.h"
#include "algorithm.h"

static const char text[] = {
#embed "tuning/structs.h" suffix(, 0)
};

/* The rows serve all of these. A workload's `width` says whose call it is. */
static const struct algorithm *const users[] = {&scan_algorithm, &reduce_algorithm, &reduce_by_key_algorithm};

static void list(struct workloads *workloads) {
    static const struct item *const items[] = {&struct35_item, &struct63_item, &struct128_item, &struct256_item};
    enum { MEAN_RUN = 16 };
    for (const struct item *const *each = items; each < items + COUNT_OF(items); each++)
        for (i64 bytes = 1 << 27; bytes >= 1 << 17; bytes /= 32) {
            const struct item *const item = *each;
            const i64 count = bytes / item->bytes, runs = 2 * count / MEAN_RUN;
            const struct input values = input_of(item, SUMMANDS, count, 0);
            const struct workload calls[] = {{.inputs = {values}, .output_bytes = {count * item->bytes}, .item = item},
                                             {.inputs = {values}, .output_bytes = {item->bytes}, .item = item},
                                             {.inputs = {input_of(&u32_item, RUNS, count, MEAN_RUN), values},
                                              .output_bytes = {runs * u32_item.bytes, runs * item->bytes, sizeof(i64)},
                                              .item = &u32_item,
                                              .value = item,
                                              .rows = runs}};
            for (size_t at = 0; at < COUNT_OF(users); at++) {
                struct workload workload = calls[at];
                workload.count = count;
                workload.width = (i64)at;
                add_workload(workloads, workload, item->name, "%s, %lld KiB", users[at]->name, bytes >> 10);
            }
        }
}

static cprim_status call_user(const struct invocation *call) { return users[call->workload->width]->call(call); }

const struct algorithm structs_algorithm = {.name = "structs",
                                            .weight = 1,
                                            .header = "structs.h",
                                            .header_text = text,
                                            TUNINGS(struct_tunings, tile_parameters, tile_tuning),
                                            .list_workloads = list,
                                            .call = call_user};
