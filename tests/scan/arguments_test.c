/* Usage: scan_arguments_test cpu|gpu
 * Refusals name their cause and write nothing; bad offsets do no harm. */
#include "cases.h"

#include "guarded.h"
#include "tuning/structs.h"

#include <string.h>

enum { COUNT = 5000, BYTES = 8 * COUNT };

static cprim_context *context;
static struct random random_source = {1};
static struct guarded in, out, more;

static void expect_refusal(cprim_status got, cprim_status wanted, const char *text) {
    if (got != wanted || !strstr(cprim_last_error(), text)) fprintf(stderr, "no refusal with '%s'\n", text);
    EXPECT(got == wanted && strstr(cprim_last_error(), text));
    EXPECT(matches_host(&out, "out") && matches_host(&more, "the second output"));
}

static void invalid(cprim_status got, const char *text) { expect_refusal(got, CPRIM_INVALID_ARGUMENT, text); }

#define REDUCE(...) cprim_reduce(context, &(cprim_reduce_args){.in = in.data, .out = out.data, __VA_ARGS__})
#define SCAN_OF(...) cprim_scan(context, &(cprim_scan_args){.in = in.data, .count = COUNT, __VA_ARGS__})

static void test_operators() {
    char declarations[512];
    const struct variant spans = {.type = CPRIM_STRUCT, .span_bytes = 4, .span_alignment = 4};
    const cprim_function function = span_function(&spans, declarations);
    invalid(REDUCE(.op = 9), "op is 9");
    invalid(REDUCE(.op = -1), "op is -1");
    invalid(SCAN_OF(.out = out.data, .op = CPRIM_ARGMAX), "op is 8, but must be from 0 to 6");
    invalid(REDUCE(.op = CPRIM_XOR), "type is f32");
    invalid(REDUCE(.type = 99), "type is 99");
    invalid(REDUCE(.type = CPRIM_STRUCT, .item_struct = struct_of(&spans)), "needs a function");
    invalid(REDUCE(.op = CPRIM_MIN, .function = function), "give one");
    invalid(REDUCE(.function.declarations = ""), context->gpu ? "function.source is null" : "function.combine is null");
    invalid(REDUCE(.function = function), "identity is null");
    invalid(REDUCE(.count = COUNT, .function = function, .offsets.i32 = in.data, .segments = 1), "identity is null");
    invalid(SCAN_OF(.out = out.data, .function = function, .exclusive = true), "initial is null");
    if (context->gpu)
        expect_refusal(REDUCE(.count = COUNT, .function.source = "a +\nnothing"), CPRIM_COMPILE_ERROR,
                       is_emulated(context) ? "source:2" : "source(2)");
}

static void test_types() {
    invalid(REDUCE(.type = CPRIM_I32, .out_type = CPRIM_I16), "a wider signed integer");
    invalid(REDUCE(.type = CPRIM_I32, .out_type = CPRIM_U64), "a wider signed integer");
    invalid(REDUCE(.type = CPRIM_U32, .out_type = CPRIM_F64), "a wider integer");
    invalid(REDUCE(.type = CPRIM_F16, .out_type = CPRIM_BF16), "a wider float");
    invalid(REDUCE(.op = CPRIM_ARGMIN, .index_type = CPRIM_U8), "index_type is 9");
    invalid(REDUCE(.op = CPRIM_ARGMIN, .count = 1LL << 32), "use 64 bits");
    invalid(cprim_run_length_encode_prepare(context, &(cprim_run_length_encode_args){.count = 1LL << 31}),
            "use 64 bits");
    invalid(cprim_reduce_by_key_prepare(context, &(cprim_reduce_by_key_args){.key_type = CPRIM_STRUCT}),
            "key_type is 15");
}

static void test_sizes_and_buffers() {
    invalid(REDUCE(.count = -1), "count is -1");
    expect_refusal(REDUCE(.count = INT64_MAX), CPRIM_UNSUPPORTED, "the limit is");
    invalid(REDUCE(.segments = 3), "offsets is null");
    invalid(REDUCE(.segments = -3, .offsets.i32 = in.data), "segments is -3");
    invalid(REDUCE(.indices = more.data), "indices is given");
    invalid(REDUCE(.op = CPRIM_ARGMAX), "indices is null");
    invalid(REDUCE(.op = CPRIM_ARGMAX, .indices = out.data), "overlaps");
    invalid(SCAN_OF(.out = nullptr), "out is null");
    invalid(SCAN_OF(.out = (float *)in.data + 1), "overlaps");
    invalid(SCAN_OF(.out = in.data, .out_type = CPRIM_F64), "overlaps");
    invalid(SCAN_OF(.out = (char *)out.data + 1), "not aligned");

    cprim_run_length_encode_args runs = {CPRIM_I32, in.data, COUNT, out.data, more.data, .max_runs = -1};
    invalid(cprim_run_length_encode(context, &runs), "max_runs is -1");
    runs.max_runs = 0;
    invalid(cprim_run_length_encode(context, &runs), "run_count is null");
    runs.run_count = more.data;
    invalid(cprim_run_length_encode(context, &runs), "overlaps lengths");
}

static void keep_later(void *result, const void *, const void *later, void *bytes) {
    memmove(result, later, (size_t)bytes);
}

/* Only the results of such offsets are unspecified. */
static void test_falling_offsets(size_t item_bytes) {
    char declaration[64];
    snprintf(declaration, sizeof declaration, "struct item { char byte[%zu]; };", item_bytes);
    const bool of_numbers = item_bytes == sizeof(i64);
    const cprim_struct item = {"struct item", item_bytes, 1};
    const cprim_function later = {"b", declaration, .combine = keep_later, .data = (void *)item_bytes};
    const int64_t count = BYTES / (int64_t)item_bytes;
    static const struct tile_policy tiny = {UINT32_MAX, .threads = 64, .items = 1, .rounds = 1, .blocks = 4};
    static const struct tile_tuning balanced = {&tiny, .large = &tiny},
                                    in_chunks = {&tiny, &tiny, .small_bytes = INT64_MAX};
    for (int trial = 0; trial < 24; trial++) {
        const int64_t segments = random_between(&random_source, 1, trial % 3 ? COUNT - 1 : 20);
        for (int64_t at = 0; at <= segments; at++)
            ((int64_t *)more.host)[at] = one_in(&random_source, 20) ? (int64_t)random_bits(&random_source)
                                         : trial % 2 ? random_between(&random_source, 0, count)
                                                     : at * count / segments + random_between(&random_source, -99, 99);
        upload(&more);
        const struct guarded sums = make_guarded(context, (size_t)segments * item_bytes, 0, &random_source);
        context->tile_tuning = trial / 6 % 2 ? &balanced : &in_chunks;
        EXPECT_OK(cprim_reduce(context, &(cprim_reduce_args){of_numbers ? CPRIM_I64 : CPRIM_STRUCT,
                                                             of_numbers ? (cprim_struct){} : item, in.data, count,
                                                             .offsets.i64 = more.data, .segments = segments,
                                                             .function = of_numbers ? (cprim_function){} : later,
                                                             .identity = in.host, .out = sums.data}));
        download(&sums);
        free_guarded(&sums);
    }
}

int main(int argc, char **argv) {
    EXPECT(argc == 2);
    context = open_named(argv[1]);
    in = make_guarded(context, BYTES, 0, &random_source);
    out = make_guarded(context, BYTES, 0, &random_source);
    more = make_guarded(context, BYTES, 0, &random_source);
    test_operators();
    test_types();
    test_sizes_and_buffers();
    test_falling_offsets(sizeof(i64));
    test_falling_offsets(MAX_HELD_BYTES_BELOW_WORDS + 1); /* they stay in shared memory */
    free_guarded(&in);
    free_guarded(&out);
    free_guarded(&more);
    cprim_context_destroy(context);
    return 0;
}
