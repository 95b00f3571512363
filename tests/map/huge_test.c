/* Transform, adjacent difference and batched copy at byte offsets past 2^32. Needs 9 GiB. */
#include "calls.h"
#include "expect.h"

#include <cprim/cprim.h>

#define BYTES ((1LL << 32) + (1 << 22) + 3)

enum { PERIOD = 65521, WINDOW = 3 << 16, SKEW = 5 };

static cprim_context *context;
static uint8_t *in, *out;

static uint8_t input_at(int64_t at) { return (uint8_t)((at % PERIOD) * (at % PERIOD) / 7); }

static void fill(uint8_t *memory) {
    static uint8_t period[PERIOD];
    for (int at = 0; at < PERIOD; at++) period[at] = input_at(at);
    EXPECT_OK(cprim_copy(context, memory, period, PERIOD, nullptr));
    for (int64_t done = PERIOD; done < BYTES; done *= 2)
        EXPECT_OK(
            cprim_copy(context, memory + done, memory, (size_t)(done < BYTES - done ? done : BYTES - done), nullptr));
}

/* Looks at both ends, and around 2^31 and 2^32. */
static void expect_output(uint8_t (*expected)(int64_t at)) {
    static const int64_t starts[] = {0, (1LL << 31) - WINDOW / 2, (1LL << 32) - WINDOW / 2, BYTES - WINDOW};
    static uint8_t window[WINDOW];
    for (size_t start = 0; start < COUNT_OF(starts); start++) {
        EXPECT_OK(cprim_copy(context, window, out + starts[start], WINDOW, nullptr));
        for (int at = 0; at < WINDOW; at++) EXPECT(window[at] == expected(starts[start] + at));
    }
}

static uint8_t tripled(int64_t at) { return (uint8_t)(3 * input_at(at)); }
static uint8_t difference(int64_t at) { return (uint8_t)(input_at(at) - (at ? input_at(at - 1) : 0)); }
static uint8_t shifted(int64_t at) { return at < BYTES - SKEW ? input_at(at + SKEW) : input_at(at - (BYTES - SKEW)); }
static uint8_t reversed_triples(int64_t at) { return at < BYTES / 3 * 3 ? input_at(at + 2 - at % 3 * 2) : tripled(at); }

static void test_map() {
    cprim_transform_args args = {
        .op.source = "3 * a", .count = BYTES, .input_count = 1, .inputs = {{in, .type = CPRIM_U8}}, .out = out};
    EXPECT_OK(cprim_transform(context, &args));
    expect_output(tripled);

    args.op = (cprim_function){.source = "a_t b = {a.z, a.y, a.x}; return b;",
                               .declarations = "struct s { uint8_t x, y, z; };"};
    args.inputs[0] = (cprim_input){in, CPRIM_STRUCT, CPRIM_ARRAY, {"struct s", 3, 1}};
    args.count = BYTES / 3;
    EXPECT_OK(cprim_transform(context, &args));
    expect_output(reversed_triples);

    fill(out);
    EXPECT_OK(cprim_adjacent_difference(
        context, &(cprim_adjacent_difference_args){CPRIM_U8, .in = out, .out = out, .count = BYTES}));
    expect_output(difference);
}

/* One copy of more than 4 GiB and a tiny one past it, among `count` - 2 empty ones. */
static void test_copy(int64_t count, bool on_host) {
    enum { MOST = 1000 };
    static const int64_t lists[3][MOST] = {{BYTES - SKEW, SKEW}, {SKEW, 0}, {0, BYTES - SKEW}};
    int64_t *on_device = nullptr;
    EXPECT_OK(cprim_allocate(context, sizeof lists, (void **)&on_device));
    EXPECT_OK(cprim_copy(context, on_device, lists, sizeof lists, nullptr));
    const int64_t *const first = on_host ? lists[0] : on_device;
    fill(out);
    EXPECT_OK(cprim_batch_copy(context, &(cprim_batch_copy_args){.count = count,
                                                                 .sizes.i64 = first,
                                                                 .source = in,
                                                                 .source_length = BYTES,
                                                                 .source_offsets.i64 = first + MOST,
                                                                 .destination = out,
                                                                 .destination_length = BYTES,
                                                                 .destination_offsets.i64 = first + 2 * MOST,
                                                                 .lists_on_host = on_host}));
    expect_output(shifted);
    EXPECT_OK(cprim_free(context, on_device));
}

int main() {
    context = open_gpu();
    if (cprim_allocate(context, BYTES, (void **)&in) || cprim_allocate(context, BYTES, (void **)&out)) return SKIPPED;
    fill(in);
    test_map();
    test_copy(2, true);
    test_copy(2, false);
    test_copy(1000, false);
    EXPECT_OK(cprim_free(context, in));
    EXPECT_OK(cprim_free(context, out));
    cprim_context_destroy(context);
    return 0;
}
