/* More than 2^32 keys: every 32-bit number, and a few of them twice. Needs 50 GiB. */
#include "calls.h"
#include "expect.h"

#include <cprim/cprim.h>

#define COUNT ((1LL << 32) + 12345)

static cprim_context *context;
static uint32_t *keys, *sorted;

static void apply(const char *source, const void *input, cprim_input_kind kind, uint32_t *out) {
    EXPECT_OK(cprim_transform(context, &(cprim_transform_args){.op.source = source,
                                                               .count = COUNT,
                                                               .input_count = 1,
                                                               .inputs[0] = {input, CPRIM_U32, .kind = kind},
                                                               .out = out}));
}

static uint32_t key_at(int64_t at) {
    uint32_t key = 0;
    EXPECT_OK(cprim_copy(context, &key, sorted + at, sizeof key, nullptr));
    return key;
}

/* From 0 to the greatest number in steps of 0 or 1. It spoils the output, so that the next call must write its own. */
static void expect_sorted() {
    EXPECT(key_at(0) == 0 && key_at(COUNT - 1) == UINT32_MAX);
    EXPECT_OK(cprim_adjacent_difference(
        context, &(cprim_adjacent_difference_args){.type = CPRIM_U32, .in = sorted, .out = sorted, .count = COUNT}));
    EXPECT_OK(cprim_reduce(
        context,
        &(cprim_reduce_args){.type = CPRIM_U32, .op = CPRIM_MAX, .in = sorted, .count = COUNT, .out = sorted + COUNT}));
    EXPECT(key_at(COUNT) == 1);
}

/* A burst of equal keys, too short for a sample to notice, overflows the counters that two levels share. */
static void check_burst() {
    enum { ITEMS = 1 << 28, BURST = 100000 };
    uint32_t *const expected = sorted + ITEMS, differing = 1;
    EXPECT_OK(cprim_transform(context, &(cprim_transform_args){.op.source = "a & 0",
                                                               .count = BURST,
                                                               .input_count = 1,
                                                               .inputs[0] = {keys, CPRIM_U32},
                                                               .out = keys + BURST}));
    EXPECT_OK(cprim_sort(
        context, &(cprim_sort_args){.key_type = CPRIM_U32, .keys = keys, .sorted_keys = sorted, .count = ITEMS}));
    EXPECT_OK(cprim_merge_sort(
        context,
        &(cprim_merge_sort_args){
            .key_type = CPRIM_U32, .keys = keys, .sorted_keys = expected, .count = ITEMS, .less.source = "a < b"}));
    EXPECT_OK(cprim_transform(context, &(cprim_transform_args){.op.source = "a != b",
                                                               .count = ITEMS,
                                                               .input_count = 2,
                                                               .inputs = {{sorted, CPRIM_U32}, {expected, CPRIM_U32}},
                                                               .out = sorted}));
    EXPECT_OK(
        cprim_reduce(context, &(cprim_reduce_args){.type = CPRIM_U32, .in = sorted, .count = ITEMS, .out = expected}));
    EXPECT_OK(cprim_copy(context, &differing, expected, sizeof differing, nullptr));
    EXPECT(differing == 0);
}

int main() {
    context = open_gpu();
    cprim_info info;
    EXPECT_OK(cprim_context_info(context, &info));
    if (info.memory_bytes < 56ull << 30) return SKIPPED;
    int64_t *offsets = nullptr;
    EXPECT_OK(cprim_allocate(context, COUNT * sizeof *keys, (void **)&keys));
    EXPECT_OK(cprim_allocate(context, (COUNT + 1) * sizeof *sorted, (void **)&sorted));
    EXPECT_OK(cprim_allocate(context, 4 * sizeof *offsets, (void **)&offsets));
    EXPECT_OK(cprim_copy(context, offsets, (const int64_t[]){0, 0, COUNT, COUNT}, 4 * sizeof *offsets, nullptr));
    apply("a", &(uint32_t){1}, CPRIM_CONSTANT, keys);
    EXPECT_OK(cprim_scan(context, &(cprim_scan_args){.type = CPRIM_U32, .in = keys, .out = keys, .count = COUNT}));
    apply("a ^= a >> 15; return a * 2654435761u;", keys, CPRIM_ARRAY, keys);

    cprim_sort_args sort = {.key_type = CPRIM_U32, .keys = keys, .sorted_keys = sorted, .count = COUNT};
    EXPECT_OK(cprim_sort(context, &sort));
    expect_sorted();
    sort.segments = 3;
    sort.offsets.i64 = offsets;
    EXPECT_OK(cprim_sort(context, &sort));
    expect_sorted();
    EXPECT_OK(cprim_merge_sort(
        context,
        &(cprim_merge_sort_args){
            .key_type = CPRIM_U32, .keys = keys, .sorted_keys = sorted, .count = COUNT, .less.source = "a < b"}));
    expect_sorted();

    const int64_t cut = (1LL << 32) + 1000; /* the second segment is short, and starts past 2^32 */
    EXPECT_OK(cprim_copy(context, offsets + 1, &cut, sizeof cut, nullptr));
    sort.sorted_keys = keys;
    EXPECT_OK(cprim_sort(context, &sort));
    EXPECT_OK(cprim_merge(context, &(cprim_merge_args){.key_type = CPRIM_U32,
                                                       .a = keys,
                                                       .a_count = cut,
                                                       .b = keys + cut,
                                                       .b_count = COUNT - cut,
                                                       .merged_keys = sorted}));
    expect_sorted();
    apply("a ^= a >> 15; return a * 2654435761u;", keys, CPRIM_ARRAY, keys);
    check_burst();
    cprim_context_destroy(context);
    return 0;
}
