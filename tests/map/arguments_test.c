/* What transform and adjacent difference refuse. */
#include "calls.h"
#include "expect.h"

#include <cprim/map.h>

enum { COUNT = 4 };

static cprim_context *context;
static alignas(16) float in[2 * COUNT] = {1, 4, 9, 16}, out[4 * COUNT];

static void twice(void *result, const void *const *operands, [[maybe_unused]] void *data) {
    *(float *)result = 2 * *(const float *)operands[0];
}

#pragma GCC diagnostic ignored "-Woverride-init"
#define TRANSFORM(...)                                                                                                 \
    cprim_transform(                                                                                                   \
        context,                                                                                                       \
        &(cprim_transform_args){                                                                                       \
            .op.map = twice, .count = COUNT, .input_count = 1, .inputs[0].data = in, .out = out, __VA_ARGS__})
#define DIFFERENCE(...)                                                                                                \
    cprim_adjacent_difference(context,                                                                                 \
                              &(cprim_adjacent_difference_args){.in = in, .out = out, .count = COUNT, __VA_ARGS__})
#define REFUSES(call, words) EXPECT_FAILURE(call, CPRIM_INVALID_ARGUMENT, words)

static void test_transform() {
    REFUSES(TRANSFORM(.count = -1), "count is -1");
    REFUSES(TRANSFORM(.count = INT64_MAX), "overflows");
    REFUSES(TRANSFORM(.input_count = 0), "input_count is 0");
    REFUSES(TRANSFORM(.input_count = 9), "input_count is 9");
    REFUSES(TRANSFORM(.input_count = 2), "inputs[1] is null");
    REFUSES(TRANSFORM(.input_count = 2, .inputs[1].kind = CPRIM_CONSTANT), "inputs[1] is null");
    REFUSES(TRANSFORM(.op.map = nullptr, .op.source = "a"), "op.map is null");
    REFUSES(TRANSFORM(.inputs[0].type = (cprim_type)99), "inputs[0].type is 99");
    REFUSES(TRANSFORM(.inputs[0].kind = (cprim_input_kind)3), "inputs[0].kind is 3");
    REFUSES(TRANSFORM(.out = nullptr), "out is null");
    REFUSES(TRANSFORM(.out = (char *)out + 1), "not aligned");
    REFUSES(TRANSFORM(.out = in + 1), "overlaps");
    REFUSES(TRANSFORM(.out = in, .out_type = CPRIM_F64), "overlaps");
    REFUSES(TRANSFORM(.out = in, .inputs[0].kind = CPRIM_SINGLE), "overlaps");
    REFUSES(TRANSFORM(.out_type = CPRIM_STRUCT), "bytes is 0");
    REFUSES(TRANSFORM(.out_struct.bytes = 4), "not CPRIM_STRUCT");
    REFUSES(TRANSFORM(.out_type = CPRIM_STRUCT, .out_struct = {nullptr, 12, 8}), "alignment of 8");
    EXPECT_FAILURE(TRANSFORM(.out_type = CPRIM_STRUCT, .out_struct.bytes = 257), CPRIM_UNSUPPORTED, "limit is 256");
    EXPECT_FAILURE(
        TRANSFORM(.inputs[0].type = CPRIM_STRUCT, .inputs[0].item_struct.bytes = 17, .inputs[0].kind = CPRIM_CONSTANT),
        CPRIM_UNSUPPORTED, "limit is 16");
    EXPECT_OK(TRANSFORM(.count = 0, .out = nullptr));
}

static void test_difference() {
    REFUSES(DIFFERENCE(.count = -1), "count is -1");
    REFUSES(DIFFERENCE(.in = nullptr), "in is null");
    REFUSES(DIFFERENCE(.out = in + 1), "overlaps");
    REFUSES(DIFFERENCE(.op.source = "a + b"), "op.combine is null");
    REFUSES(DIFFERENCE(.type = CPRIM_STRUCT, .item_struct.bytes = 4), "cannot be subtracted");
    EXPECT_OK(DIFFERENCE(.count = 0, .in = nullptr));
}

int main() {
    context = open_named("cpu");
    test_transform();
    test_difference();
    for (size_t at = 0; at < COUNT_OF(out); at++) EXPECT(out[at] == 0);
    EXPECT(in[1] == 4);
    EXPECT_OK(TRANSFORM());
    EXPECT(out[3] == 32);
    EXPECT_OK(DIFFERENCE());
    EXPECT(out[0] == 1 && out[3] == 7);
    cprim_context_destroy(context);
    return 0;
}
