/* The limits on scratch memory, for every form of sort and merge and for GPUs of each kind. Nothing is compiled. */
#include "cases.h"

#include "core/context.h"
#include "cuda/kernel.h"
#include <cprim/cprim.h>

static const struct {
    int architecture, multiprocessors, max_shared_bytes;
} gpus[] = {{90, 132, 227 << 10}, {80, 108, 163 << 10}, {75, 40, 64 << 10}};

static const cprim_type key_types[] = {CPRIM_U8, CPRIM_F16, CPRIM_F32, CPRIM_I64};

static const struct {
    cprim_type index_type;
    size_t bytes, alignment;
} payloads[] = {{},        {CPRIM_I32, 4}, {CPRIM_I64, 8}, {0, 1, 1},  {0, 2, 2},
                {0, 4, 4}, {0, 4, 2},      {0, 8, 8},      {0, 12, 4}, {0, 256, 16}};

static const int64_t segment_counts[] = {1, 3, 32, 1000, 1 << 20};

static char sorted_keys; /* only its address is looked at */

static cprim_status stand_in(const struct gpu *, const struct kernel_spec *, const struct kernel **kernel) {
    static const struct kernel any;
    *kernel = &any;
    return CPRIM_OK;
}

static void expect_within(size_t bytes, size_t data, size_t extra, int64_t count) {
    if (bytes <= data + data / 20 + extra + (1 << 20)) return;
    fprintf(stderr, "%ld items of %zu bytes take %zu bytes of scratch\n", count, data / count, bytes);
    EXPECT(false);
}

static void check_sort_scratch(cprim_context *context, cprim_sort_args args, size_t value_bytes) {
    static const int64_t offsets[1];
    const size_t key_bytes = cprim_type_size(args.key_type);
    const bool holds_keys = args.index_type || (value_bytes == key_bytes && args.value_struct.alignment == key_bytes);
    const int64_t count = args.count;
    for (size_t division = 0; division < 2 * COUNT_OF(segment_counts); division++) {
        args.segments = segment_counts[division / 2];
        args.offsets.i64 = division % 2 ? offsets : nullptr;
        args.count = division % 2 ? count : count - count % args.segments;
        size_t bytes = 0;
        EXPECT_OK(cprim_sort_scratch_size(context, &args, &bytes));
        const bool has_second_array = !args.sorted_keys && value_bytes && !holds_keys;
        expect_within(bytes, args.count * (key_bytes + value_bytes), has_second_array * args.count * key_bytes, count);
    }
}

static void check_merge_scratch(cprim_context *context, const cprim_sort_args *like, size_t value_bytes) {
    const cprim_merge_sort_args sort = {.key_type = like->key_type,
                                        .count = like->count,
                                        .value_type = like->value_type,
                                        .value_struct = like->value_struct,
                                        .less.source = "a < b"};
    const cprim_merge_args merge = {.key_type = like->key_type,
                                    .a_count = like->count,
                                    .value_type = like->value_type,
                                    .value_struct = like->value_struct};
    const size_t data = like->count * (cprim_type_size(like->key_type) + value_bytes);
    size_t bytes = 0;
    EXPECT_OK(cprim_merge_sort_scratch_size(context, &sort, &bytes));
    expect_within(bytes, data, 0, like->count);
    EXPECT_OK(cprim_merge_scratch_size(context, &merge, &bytes));
    EXPECT(bytes <= data / 50 + (1 << 20));
}

static void check_forms(cprim_context *context, cprim_type key_type, int64_t count) {
    for (size_t at = 0; at < COUNT_OF(payloads); at++) {
        const size_t bytes = payloads[at].bytes;
        cprim_sort_args args = {.key_type = key_type, .count = count, .index_type = payloads[at].index_type};
        if (args.index_type == CPRIM_I32 && count > INT32_MAX) continue;
        if (payloads[at].alignment) {
            args.value_type = CPRIM_STRUCT;
            args.value_struct = (cprim_struct){nullptr, bytes, payloads[at].alignment};
        }
        if (!args.index_type) check_merge_scratch(context, &args, bytes);
        for (int form = 0; form < 4; form++) {
            args.sorted_keys = form % 2 ? &sorted_keys : nullptr;
            args.begin_bit = form / 2;
            check_sort_scratch(context, args, bytes);
        }
    }
}

int main() {
    cprim_context *const opened = open_device("gpu");
    struct gpu gpu = *opened->gpu;
    cprim_context context = {.gpu = &gpu};
    gpu.stand_in = stand_in;
    for (size_t kind = 0; kind < COUNT_OF(gpus); kind++) {
        gpu.architecture = gpus[kind].architecture;
        gpu.multiprocessors = gpus[kind].multiprocessors;
        gpu.max_shared_bytes = gpus[kind].max_shared_bytes;
        for (size_t type = 0; type < COUNT_OF(key_types); type++)
            for (int64_t count = 1000; count < 1LL << 35; count += count / 16)
                check_forms(&context, key_types[type], count);
    }
    cprim_context_destroy(opened);
    return 0;
}
