/* What the sorts and the merge refuse, and their defaults. */
#include "cases.h"

#include <cprim/merge.h>
#include <cprim/sort.h>

enum { COUNT = 6 };

static cprim_context *context;
static alignas(16) float keys[2 * COUNT] = {3, 1, 2, 6, 5, 4}, out[4 * COUNT], values[COUNT], moved[2 * COUNT];
static int32_t indices[2 * COUNT];

#pragma GCC diagnostic ignored "-Woverride-init"
#define SORT(...) cprim_sort(context, &(cprim_sort_args){.keys = keys, .sorted_keys = out, .count = COUNT, __VA_ARGS__})
#define MERGE_SORT(...)                                                                                                \
    cprim_merge_sort(context, &(cprim_merge_sort_args){.keys = keys, .sorted_keys = out, .count = COUNT, __VA_ARGS__})
#define MERGE(...)                                                                                                     \
    cprim_merge(context, &(cprim_merge_args){                                                                          \
                             .a = keys, .b = keys, .a_count = 1, .b_count = 2, .merged_keys = out, __VA_ARGS__})
#define REFUSES(call, words) EXPECT_FAILURE(call, CPRIM_INVALID_ARGUMENT, words)

static void test_sort_refusals() {
    REFUSES(SORT(.count = -1), "count is -1");
    EXPECT_FAILURE(SORT(.count = INT64_MAX), CPRIM_UNSUPPORTED, "the limit is");
    EXPECT_FAILURE(SORT(.key_type = CPRIM_I128), CPRIM_UNSUPPORTED, "merge sort");
    REFUSES(SORT(.key_type = CPRIM_STRUCT), "key_type is");
    REFUSES(SORT(.keys = nullptr), "keys is null");
    REFUSES(SORT(.sorted_keys = nullptr), "sorted_keys is null");
    REFUSES(SORT(.sorted_keys = keys + 1), "overlaps keys");
    REFUSES(SORT(.sorted_keys = (char *)out + 1), "not aligned");
    REFUSES(SORT(.values = values), "sorted_values is null");
    REFUSES(SORT(.value_type = CPRIM_F32), "values is null");
    REFUSES(SORT(.values = values, .sorted_values = out), "overlaps sorted_keys");
    REFUSES(SORT(.sorted_keys = keys, .values = keys, .sorted_values = moved), "overlaps keys");
    REFUSES(SORT(.values = values, .sorted_values = moved, .indices = indices), "ask for one");
    REFUSES(SORT(.indices = indices, .index_type = CPRIM_U32), "index_type is");
    REFUSES(SORT(.indices = indices, .count = 1LL << 32), "use CPRIM_I64");
    REFUSES(SORT(.indices = keys), "overlaps keys");
    REFUSES(SORT(.end_bit = 33), "end_bit is 33");
    REFUSES(SORT(.begin_bit = -1), "begin_bit is -1");
    REFUSES(SORT(.begin_bit = 9, .end_bit = 8), "begin_bit is 9");
    REFUSES(SORT(.segments = -1), "segments is -1");
    REFUSES(SORT(.segments = 4), "give offsets");
    REFUSES(SORT(.segments = 2, .offsets.i32 = (const int32_t[]){0, 4, 2}), "offset 1 is 4");
    REFUSES(SORT(.segments = 1, .offsets = {indices, (const int64_t[]){0, 1}}), "set one");
}

static void test_merge_refusals() {
    REFUSES(MERGE(.a_count = -1), "a_count is -1");
    REFUSES(MERGE(.b = nullptr), "b is null");
    REFUSES(MERGE(.merged_keys = keys), "overlaps a");
    REFUSES(MERGE(.a_values = values, .merged_values = moved), "b_values is null");
    REFUSES(MERGE(.less.source = "a < b"), "less.less is null");
    REFUSES(MERGE_SORT(.key_type = CPRIM_STRUCT, .key_struct.bytes = 4), "no order of their own");
    REFUSES(MERGE_SORT(.key_struct.bytes = 4), "not CPRIM_STRUCT");
    REFUSES(MERGE_SORT(.sorted_keys = nullptr, .values = values, .sorted_values = moved), "sorted_keys is null");
    REFUSES(MERGE_SORT(.sorted_keys = keys + 1), "overlaps keys");
    EXPECT_FAILURE(MERGE_SORT(.value_type = CPRIM_STRUCT, .value_struct.bytes = 257), CPRIM_UNSUPPORTED,
                   "limit is 256");
}

static bool holds(const float *expected) {
    bool same = true;
    for (int at = 0; at < COUNT; at++) same &= out[at] == expected[at];
    return same;
}

static void test_defaults() {
    EXPECT_OK(cprim_sort(context, &(cprim_sort_args){}));
    EXPECT_OK(cprim_merge(context, &(cprim_merge_args){}));
    EXPECT_OK(cprim_merge_sort(context, &(cprim_merge_sort_args){}));
    EXPECT(holds((const float[COUNT]){})); /* no refused call wrote anything */
    EXPECT_OK(SORT(.has_end_bit = true));
    EXPECT(holds(keys));
    EXPECT_OK(SORT(.begin_bit = 30)); /* only 1 has that bit clear */
    EXPECT(holds((const float[]){1, 3, 2, 6, 5, 4}));
    EXPECT_OK(SORT(.offsets.i32 = (const int32_t[]){2}));
    EXPECT(holds(keys));
    EXPECT_OK(MERGE_SORT(.descending = true));
    EXPECT(holds((const float[]){6, 5, 4, 3, 2, 1}));
}

int main() {
    context = open_device("cpu");
    test_sort_refusals();
    test_merge_refusals();
    test_defaults();
    cprim_context_destroy(context);
    return 0;
}
