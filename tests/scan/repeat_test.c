/* Usage: scan_repeat_test cpu|gpu REPEATS [MAX_COUNT]
 * Results repeat bit for bit: on any number of threads, at any address, and while another stream loads the GPU. */
#include "cases.h"

#include "cuda/loader.h"
#include "guarded.h"

#include <math.h>
#include <omp.h>
#include <string.h>

enum { MILLION = 1000000, FEW = 20000, LOAD_PER_ITEM = 32, CALLS_PER_LOAD = 4, ADDRESSES = 2 };

struct shape {
    enum family family;
    int count;
    int parts; /* segments, or the items of the longest run */
};

/* Sums of floats, with keys of two bytes, on each path that a GPU has. */
static const struct shape shapes[] = {
    {WHOLE, FEW, 0},                /* in registers, by one cluster */
    {WHOLE, MILLION, 0},            /* staged, in two launches */
    {SEGMENTS, FEW, 70},            /* a block for each */
    {SEGMENTS, MILLION / 10, 70},   /* and more for the long ones */
    {SEGMENTS, MILLION, 7000},      /* in equal pieces */
    {SCAN, FEW, 0},                 /* the prefix within a cluster */
    {SCAN, MILLION, 0},             /* and through scratch memory */
    {BY_KEY, FEW, FEW / 2},         /* the same two */
    {BY_KEY, MILLION, MILLION / 2}, /* runs that span many tiles */
    {BY_KEY, MILLION, 16},
    {ENCODE, MILLION, 16},
    {NON_TRIVIAL, MILLION, 16},
};

struct input {
    struct guarded keys, floats, offsets;
};

struct bench {
    cprim_context *context;
    int repeats;
    char *out, *load;
    int64_t load_items;
    u64 *checksums;
    void *other_stream;
};

/* Two arrays of words, and a count. */
static size_t output_bytes(int count) { return 2 * sizeof(u32) * count + sizeof(int64_t); }

static struct input make_input(cprim_context *context, struct shape shape, size_t offset) {
    struct random random = {1};
    const int segments = shape.family == SEGMENTS ? shape.parts : 0;
    const struct input input = {make_guarded(context, shape.count * sizeof(u16), offset, &(struct random){}),
                                make_guarded(context, shape.count * sizeof(float), offset, &(struct random){}),
                                make_guarded(context, (segments + 1) * sizeof(i32), offset, &(struct random){})};
    for (int at = 0, run = 0; shape.family >= BY_KEY && at < shape.count; run++)
        for (int64_t left = random_between(&random, 1, shape.parts); left && at < shape.count; left--)
            ((u16 *)input.keys.host)[at++] = (u16)run;
    for (int at = 0; at < shape.count; at++)
        ((float *)input.floats.host)[at] = (float)random_below(&random, 1 << 24) * 0x1p-24F;
    for (int at = 0; at <= segments; at++) /* short segments, and then long ones */
        ((i32 *)input.offsets.host)[at] =
            at < segments - 2 ? 10 * at : shape.count - (segments - at) * (shape.count / 3);
    upload(&input.keys);
    upload(&input.floats);
    upload(&input.offsets);
    return input;
}

static void free_input(const struct input *input) {
    free_guarded(&input->keys);
    free_guarded(&input->floats);
    free_guarded(&input->offsets);
}

static cprim_status call(cprim_context *context, struct shape shape, const struct input *input, char *out) {
    const void *const floats = input->floats.data, *const keys = input->keys.data;
    const int64_t count = shape.count;
    char *const second = out + sizeof(u32) * count;
    int64_t *const runs = (int64_t *)(second + sizeof(u32) * count);
    switch (shape.family) {
    case WHOLE: return cprim_reduce(context, &(cprim_reduce_args){.in = floats, .count = count, .out = out});
    case SEGMENTS:
        return cprim_reduce(
            context,
            &(cprim_reduce_args){
                .in = floats, .count = count, .offsets.i32 = input->offsets.data, .segments = shape.parts, .out = out});
    case SCAN: return cprim_scan(context, &(cprim_scan_args){.in = floats, .count = count, .out = out});
    case BY_KEY:
        return cprim_reduce_by_key(context, &(cprim_reduce_by_key_args){CPRIM_U16, .keys = keys, .values = floats,
                                                                        .count = count, .run_keys = second,
                                                                        .aggregates = out, .run_count = runs});
    case ENCODE:
        return cprim_run_length_encode(
            context, &(cprim_run_length_encode_args){CPRIM_U16, keys, count, out, second, .run_count = runs});
    default:
        return cprim_non_trivial_runs(
            context, &(cprim_non_trivial_runs_args){CPRIM_U16, keys, count, out, second, .run_count = runs});
    }
}

static void take_checksum(const struct bench *bench, struct shape shape, const struct input *input, u64 *checksum) {
    const size_t bytes = output_bytes(shape.count);
    if (bench->context->gpu)
        EXPECT_OK(zero_on_gpu(bench->out, bytes));
    else
        memset(bench->out, 0, bytes);
    EXPECT_OK(call(bench->context, shape, input, bench->out));
    EXPECT_OK(
        cprim_reduce(bench->context, &(cprim_reduce_args){CPRIM_U64, .in = bench->out,
                                                          .count = (int64_t)(bytes / sizeof(u64)), .out = checksum}));
}

static void expect_repeats(const struct bench *bench, struct shape shape, const struct input *inputs) {
    const int repeats = bench->repeats;
    for (int repeat = 0; repeat < repeats; repeat++) {
        omp_set_num_threads(1 + repeat % 3);
        if (bench->other_stream && repeat >= repeats / 2 && repeat % CALLS_PER_LOAD == 0)
            EXPECT_OK(
                cprim_scan(bench->context, &(cprim_scan_args){CPRIM_U32, .in = bench->load, .count = bench->load_items,
                                                              .out = bench->load, .stream = bench->other_stream}));
        take_checksum(bench, shape, &inputs[repeat % ADDRESSES], bench->checksums + repeat);
    }
    u64 *const checksums = zeroed(repeats, sizeof *checksums);
    EXPECT_OK(cprim_copy(bench->context, checksums, bench->checksums, repeats * sizeof *checksums, nullptr));
    for (int repeat = 0; repeat < repeats; repeat++) EXPECT(checksums[repeat] == checksums[0] && checksums[0] != 0);
    free(checksums);
}

/* Of the last call. A plain loop in floats would be wrong in the fourth digit or so. */
static void expect_accurate_sum(const struct bench *bench, struct shape shape, const struct input *input) {
    const bool is_scan = shape.family == SCAN;
    double exact = 0;
    float sum = 0;
    for (int at = 0; at < shape.count; at++) exact += ((const float *)input->floats.host)[at];
    EXPECT_OK(
        cprim_copy(bench->context, &sum, (float *)bench->out + (is_scan ? shape.count - 1 : 0), sizeof sum, nullptr));
    EXPECT(fabs(sum - exact) < exact * (is_scan ? 1e-5 : 1e-6));
}

static void check_shape(const struct bench *bench, struct shape shape) {
    const struct input inputs[ADDRESSES] = {make_input(bench->context, shape, 0),
                                            make_input(bench->context, shape, sizeof(float))};
    expect_repeats(bench, shape, inputs);
    if (shape.family == WHOLE || shape.family == SCAN) expect_accurate_sum(bench, shape, inputs);
    for (int at = 0; at < ADDRESSES; at++) free_input(&inputs[at]);
}

int main(int argc, char **argv) {
    EXPECT(argc == 3 || argc == 4);
    const int max_count = argc == 4 ? (int)strtol(argv[3], nullptr, 10) : MILLION;
    cprim_context *const context = open_named(argv[1]);
    struct bench bench = {context, (int)strtol(argv[2], nullptr, 10), .load_items = (int64_t)LOAD_PER_ITEM * max_count};
    EXPECT_OK(cprim_allocate(context, output_bytes(max_count), (void **)&bench.out));
    EXPECT_OK(cprim_allocate(context, bench.repeats * sizeof(u64), (void **)&bench.checksums));
    if (context->gpu) {
        enum { NON_BLOCKING = 1 };
        int (*const create_stream)(void **, unsigned) = driver_function("cuStreamCreate");
        EXPECT_OK(DRIVER(cuCtxSetCurrent, context->gpu->context));
        EXPECT(create_stream(&bench.other_stream, NON_BLOCKING) == 0);
        EXPECT_OK(cprim_allocate(context, bench.load_items * sizeof(u32), (void **)&bench.load));
    }
    for (size_t at = 0; at < COUNT_OF(shapes); at++)
        if (shapes[at].count <= max_count) check_shape(&bench, shapes[at]);

    EXPECT_OK(cprim_free(context, bench.out));
    EXPECT_OK(cprim_free(context, bench.checksums));
    EXPECT_OK(cprim_free(context, bench.load));
    cprim_context_destroy(context);
    return 0;
}
