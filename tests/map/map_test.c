/* Transform and adjacent difference against plain loops, bit for bit and between guards.
 * Usage: map_test cpu|gpu MAX_BYTES [EVERY]: the size of the largest array, and to take only every n-th case. */
#include "calls.h"
#include "guarded.h"
#include "mix.h"

#include "core/context.h"
#include "simt/halves.h"
#include "tuning/transform.h"

enum { OUT = CPRIM_MAX_INPUTS, VECTOR = 16, SMALL = 700, RANDOM_CASES = 6, PORTABLE_EVERY = 5 };

static cprim_context *context;
static struct random random_numbers = {1};
static int64_t max_bytes, every;

static bool is_taken() {
    static int64_t kernels;
    return kernels++ % every == 0;
}

static size_t any_offset(int size) { return (size_t)random_below(&random_numbers, 128) & -mix_alignment(size); }
static enum way any_way(bool in_place) {
    return (enum way)random_below(&random_numbers, in_place ? IN_GRAPH_TWICE : WAYS);
}

struct layout {
    int64_t count;
    size_t in_offset, out_offset; /* other inputs lie anywhere */
    bool in_place;
};

static void check_transform(struct mix *mix, const cprim_input_kind *kinds, struct layout layout) {
    cprim_transform_args args = {.op = mix_function(mix),
                                 .count = layout.count,
                                 .input_count = mix_inputs(mix),
                                 .out_type = mix_type(mix, OUT),
                                 .out_struct = mix_struct(mix, OUT)};
    struct guarded inputs[CPRIM_MAX_INPUTS] = {};
    for (int at = 0; at < args.input_count; at++) {
        const size_t bytes = (size_t)abs(mix->in[at]) * (kinds[at] == CPRIM_ARRAY ? layout.count : 1);
        inputs[at] = make_guarded(context, bytes, at ? any_offset(mix->in[at]) : layout.in_offset, &random_numbers);
        args.inputs[at] = (cprim_input){kinds[at] == CPRIM_CONSTANT ? inputs[at].host : inputs[at].data,
                                        mix_type(mix, at), kinds[at], mix_struct(mix, at)};
    }
    const size_t bytes = (size_t)abs(mix->out);
    const struct guarded out =
        layout.in_place ? inputs[0] : make_guarded(context, bytes * layout.count, layout.out_offset, &random_numbers);
    args.out = out.data;
    EXPECT_OK(make_call(context, CALL(cprim_transform, &args), any_way(layout.in_place)));

    for (int64_t index = 0; index < layout.count; index++) {
        const void *operands[CPRIM_MAX_INPUTS];
        char result[CPRIM_MAX_STRUCT_BYTES];
        for (int at = 0; at < args.input_count; at++)
            operands[at] = (char *)inputs[at].host + (kinds[at] == CPRIM_ARRAY ? index * abs(mix->in[at]) : 0);
        args.op.map(result, operands, mix);
        memcpy((char *)out.host + index * bytes, result, bytes);
    }
    EXPECT(matches_host(&out, "out"));
    for (int at = 0; at < args.input_count; at++) {
        EXPECT(matches_host(&inputs[at], "an input"));
        free_guarded(&inputs[at]);
    }
    if (!layout.in_place) free_guarded(&out);
}

/* No result is a NaN, whose bits would depend on the processor. */
static void make_finite(cprim_type type, uint8_t *items, size_t bytes) {
    const size_t step = cprim_type_size(type);
    for (size_t at = step - 1; type <= CPRIM_F64 && at < bytes; at += step) items[at] &= 0xbf;
}

static void subtract(void *result, const void *a, const void *b, void *data) {
    const cprim_type type = *(cprim_type *)data;
    const u64 format = type == CPRIM_F16 ? F16_FORMAT : BF16_FORMAT;
    if (type == CPRIM_F64)
        *(double *)result = *(const double *)a - *(const double *)b;
    else if (type == CPRIM_F32)
        *(float *)result = *(const float *)a - *(const float *)b;
    else if (type <= CPRIM_BF16)
        *(u16 *)result =
            (u16)float_to_half(half_to_float(*(const u16 *)a, format) - half_to_float(*(const u16 *)b, format), format);
    for (int at = 0, borrow = 0; type > CPRIM_F64 && at < (int)cprim_type_size(type); at++) {
        const int difference = ((const u8 *)a)[at] - ((const u8 *)b)[at] - borrow;
        ((u8 *)result)[at] = (u8)difference;
        borrow = difference < 0;
    }
}

static void check_difference(cprim_adjacent_difference_args args, struct layout layout) {
    const int64_t bytes = (int64_t)(cprim_type_size(args.type) + args.item_struct.bytes), total = bytes * layout.count;
    const struct guarded in = make_guarded(context, (size_t)total, layout.in_offset, &random_numbers);
    const struct guarded out =
        layout.in_place ? in : make_guarded(context, (size_t)total, layout.out_offset, &random_numbers);
    make_finite(args.type, in.host, in.bytes);
    upload(&in);
    args.in = in.data;
    args.out = out.data;
    args.count = layout.count;
    EXPECT_OK(make_call(context, CALL(cprim_adjacent_difference, &args), any_way(layout.in_place)));

    const cprim_function op = args.op.combine ? args.op : (cprim_function){.combine = subtract, .data = &args.type};
    char *const items = memcpy(zeroed(total, 1), in.host, in.bytes);
    memcpy(out.host, items, in.bytes);
    for (int64_t at = bytes; at < total; at += bytes) {
        const int64_t own = args.right ? at - bytes : at, other = args.right ? at : at - bytes;
        op.combine((char *)out.host + own, items + own, items + other, op.data);
    }
    EXPECT(matches_host(&out, "out") && matches_host(&in, "in"));
    free(items);
    free_guarded(&in);
    if (!layout.in_place) free_guarded(&out);
}

/* Empty and tiny arrays first, and then sizes that spread over the orders of magnitude. */
static struct layout nth_layout(int n, int widest, int in_size, int out_size) {
    const int64_t most = (max_bytes >> n % RANDOM_CASES / 2 * 3) / widest;
    const int64_t count = n < RANDOM_CASES ? random_between(&random_numbers, most / 2, most) : n - RANDOM_CASES;
    return (struct layout){count, any_offset(in_size), any_offset(out_size), n % 2 && in_size == out_size};
}

static void test_transform(struct mix mix, const cprim_input_kind *kinds) {
    if (!is_taken()) return;
    int widest = abs(mix.out);
    for (int at = 0; at < CPRIM_MAX_INPUTS; at++) widest = abs(mix.in[at]) > widest ? abs(mix.in[at]) : widest;
    for (int n = 0; n < RANDOM_CASES + 3; n++) check_transform(&mix, kinds, nth_layout(n, widest, mix.in[0], mix.out));
}

static void test_difference(cprim_adjacent_difference_args args, int size) {
    if (!is_taken()) return;
    for (int n = 0; n < RANDOM_CASES + 4; n++) check_difference(args, nth_layout(n, abs(size), size, size));
}

static cprim_adjacent_difference_args mixing(struct mix *mix, int size, bool right) {
    *mix = (struct mix){.out = size, .in = {size, size}};
    const cprim_struct item = mix_struct(mix, OUT);
    return (cprim_adjacent_difference_args){mix_type(mix, OUT), item, .right = right, .op = mix_function(mix)};
}

static const cprim_input_kind arrays[CPRIM_MAX_INPUTS];

static void test_kernels() {
    static const int other_sizes[] = {-4, -16, 24, 33, 64, 256};
    struct mix mix;
    for (size_t at = 0; at < VECTOR + COUNT_OF(other_sizes); at++) {
        const int size = at < VECTOR ? (int)at + 1 : other_sizes[at - VECTOR];
        test_transform((struct mix){.out = size, .in = {size, at % 2 ? size : 0}}, arrays);
        test_difference(mixing(&mix, size, at % 3 == 0), size);
    }
    for (cprim_type type = CPRIM_F16; type <= CPRIM_U128; type++)
        test_difference((cprim_adjacent_difference_args){type, .right = type % 2}, (int)cprim_type_size(type));
    test_transform((struct mix){.out = 8, .in = {1}}, arrays);
    test_transform((struct mix){.out = 1, .in = {16, 2}}, arrays);
    test_transform((struct mix){.out = 4, .in = {4, 1, 2, 8, 4, 2, 1, 8}}, arrays);
    test_transform((struct mix){.out = 6, .in = {6, 1, 16, 3, 4, 12, 2, 5}}, arrays);
    const cprim_input_kind kinds[CPRIM_MAX_INPUTS] = {CPRIM_ARRAY, CPRIM_SINGLE, CPRIM_CONSTANT, CPRIM_ARRAY};
    test_transform((struct mix){.out = 2, .in = {2, 8, 16, 1}}, kinds);
    test_transform((struct mix){.out = 4, .in = {4, 40, 3, 4}}, kinds);
    test_transform((struct mix){.out = 4, .in = {2, 8}}, kinds + 1);
}

/* Through registers, and through shared memory. */
static void test_every_misalignment(int size) {
    struct mix mix = {.out = size, .in = {size}};
    for (size_t in = 0; in < VECTOR; in += (size_t)every)
        for (size_t out = 0; out < VECTOR; out++)
            check_transform(&mix, arrays, (struct layout){SMALL / size + (int64_t)(in + out), in, out, false});
}

/* In place, with the end of the array at each position around the end of a tile. */
static void test_tile_edges(int size, bool right) {
    struct mix mix;
    const cprim_adjacent_difference_args args = mixing(&mix, size, right);
    for (int64_t past = 0; past < 200; past += (size == 1 ? 5 : 3) * every)
        check_difference(args, (struct layout){16384 / abs(size) + past, any_offset(size), 0, true});
}

int main(int argc, char **argv) {
    EXPECT(argc >= 3);
    context = open_named(argv[1]);
    max_bytes = strtol(argv[2], nullptr, 10);
    every = argc > 3 ? strtol(argv[3], nullptr, 10) : 1;
    test_kernels();
    test_every_misalignment(1);
    test_every_misalignment(3);
    test_tile_edges(1, false);
    test_tile_edges(4, true);
    test_tile_edges(-4, false);
    test_tile_edges(3, true);
    context->map_tuning = &transform_portable;
    every *= PORTABLE_EVERY;
    if (context->gpu) test_kernels();
    cprim_context_destroy(context);
    return 0;
}
