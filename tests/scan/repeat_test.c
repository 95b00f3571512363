/* Usage: scan_repeat_test cpu|gpu REPEATS
 * Results repeat bit for bit: on any number of threads, at any address, and while another stream loads the GPU. */
#include "cases.h"

#include "cuda/loader.h"
#include "guarded.h"

#include <math.h>
#include <omp.h>
#include <string.h>

enum { ITEMS = 1000000, SEGMENT_COUNT = 7000, OUTPUT_BYTES = 8 * ITEMS + 8, LOAD_ITEMS = 1 << 25, CALLS_PER_LOAD = 4 };

struct input {
    struct guarded short_runs, long_runs, floats, offsets;
};

struct bench {
    cprim_context *context;
    struct input inputs[2]; /* the same, at different alignments */
    char *out, *load;
    u64 *checksums;
    void *other_stream;
};

static struct guarded make_keys(cprim_context *context, size_t offset, int longest, struct random *random) {
    const struct guarded keys = make_guarded(context, ITEMS * sizeof(u16), offset, &(struct random){});
    for (int64_t at = 0, run = 0; at < ITEMS; run++)
        for (int64_t left = random_between(random, 1, longest); left && at < ITEMS; left--)
            ((u16 *)keys.host)[at++] = (u16)run;
    upload(&keys);
    return keys;
}

static struct input make_input(cprim_context *context, size_t offset) {
    struct random random = {1};
    struct input input = {.floats = make_guarded(context, ITEMS * sizeof(float), offset, &(struct random){}),
                          .offsets =
                              make_guarded(context, (SEGMENT_COUNT + 1) * sizeof(i32), offset, &(struct random){})};
    input.short_runs = make_keys(context, offset, 16, &random);
    input.long_runs = make_keys(context, offset, ITEMS / 2, &random);
    for (int at = 0; at < ITEMS; at++)
        ((float *)input.floats.host)[at] = (float)random_below(&random, 1 << 24) * 0x1p-24F;
    for (int at = 0; at <= SEGMENT_COUNT; at++) /* short segments, and then long ones */
        ((i32 *)input.offsets.host)[at] = at < SEGMENT_COUNT - 2 ? 10 * at : ITEMS - (SEGMENT_COUNT - at) * (ITEMS / 3);
    upload(&input.floats);
    upload(&input.offsets);
    return input;
}

static cprim_status call(cprim_context *context, enum family family, const struct input *input, char *out) {
    const void *const floats = input->floats.data, *const keys = input->short_runs.data;
    char *const second = out + 4 * (size_t)ITEMS;
    int64_t *const count = (int64_t *)(out + 8 * (size_t)ITEMS);
    switch (family) {
    case WHOLE: return cprim_reduce(context, &(cprim_reduce_args){.in = floats, .count = ITEMS, .out = out});
    case SEGMENTS:
        return cprim_reduce(context, &(cprim_reduce_args){.in = floats,
                                                          .count = ITEMS,
                                                          .offsets.i32 = input->offsets.data,
                                                          .segments = SEGMENT_COUNT,
                                                          .out = out});
    case SCAN: return cprim_scan(context, &(cprim_scan_args){.in = floats, .count = ITEMS, .out = out});
    case BY_KEY:
        return cprim_reduce_by_key(context,
                                   &(cprim_reduce_by_key_args){CPRIM_U16, .keys = input->long_runs.data,
                                                               .values = floats, .count = ITEMS, .run_keys = second,
                                                               .aggregates = out, .run_count = count});
    case ENCODE:
        return cprim_run_length_encode(
            context, &(cprim_run_length_encode_args){CPRIM_U16, keys, ITEMS, out, second, .run_count = count});
    default:
        return cprim_non_trivial_runs(
            context, &(cprim_non_trivial_runs_args){CPRIM_U16, keys, ITEMS, out, second, .run_count = count});
    }
}

static void take_checksum(const struct bench *bench, enum family family, int repeat) {
    if (bench->context->gpu)
        EXPECT_OK(zero_on_gpu(bench->out, OUTPUT_BYTES));
    else
        memset(bench->out, 0, OUTPUT_BYTES);
    EXPECT_OK(call(bench->context, family, &bench->inputs[repeat % 2], bench->out));
    EXPECT_OK(cprim_reduce(bench->context, &(cprim_reduce_args){CPRIM_U64, .in = bench->out, .count = OUTPUT_BYTES / 8,
                                                                .out = bench->checksums + repeat}));
}

static void expect_repeats(const struct bench *bench, enum family family, int repeats) {
    for (int repeat = 0; repeat < repeats; repeat++) {
        omp_set_num_threads(1 + repeat % 3);
        if (bench->other_stream && repeat >= repeats / 2 && repeat % CALLS_PER_LOAD == 0)
            EXPECT_OK(
                cprim_scan(bench->context, &(cprim_scan_args){CPRIM_U32, .in = bench->load, .count = LOAD_ITEMS,
                                                              .out = bench->load, .stream = bench->other_stream}));
        take_checksum(bench, family, repeat);
    }
    u64 *const checksums = zeroed(repeats, sizeof *checksums);
    EXPECT_OK(cprim_copy(bench->context, checksums, bench->checksums, repeats * sizeof *checksums, nullptr));
    for (int repeat = 0; repeat < repeats; repeat++) EXPECT(checksums[repeat] == checksums[0] && checksums[0] != 0);
    free(checksums);
}

/* A plain loop in floats would be wrong in the fourth digit or so. */
static void expect_accurate_sums(const struct bench *bench) {
    double exact = 0;
    for (int at = 0; at < ITEMS; at++) exact += ((const float *)bench->inputs[0].floats.host)[at];
    for (enum family family = WHOLE; family <= SCAN; family += SCAN - WHOLE) {
        float sum = 0;
        EXPECT_OK(call(bench->context, family, bench->inputs, bench->out));
        EXPECT_OK(cprim_copy(bench->context, &sum, (float *)bench->out + (family == SCAN ? ITEMS - 1 : 0), sizeof sum,
                             nullptr));
        EXPECT(fabs(sum - exact) < exact * (family == SCAN ? 1e-5 : 1e-6));
    }
}

int main(int argc, char **argv) {
    EXPECT(argc == 3);
    const int repeats = (int)strtol(argv[2], nullptr, 10);
    cprim_context *const context = open_named(argv[1]);
    struct bench bench = {context, .inputs = {make_input(context, 0), make_input(context, sizeof(float))}};
    EXPECT_OK(cprim_allocate(context, OUTPUT_BYTES, (void **)&bench.out));
    EXPECT_OK(cprim_allocate(context, repeats * sizeof(u64), (void **)&bench.checksums));
    if (context->gpu) {
        enum { NON_BLOCKING = 1 };
        int (*const create_stream)(void **, unsigned) = driver_function("cuStreamCreate");
        EXPECT_OK(DRIVER(cuCtxSetCurrent, context->gpu->context));
        EXPECT(create_stream(&bench.other_stream, NON_BLOCKING) == 0);
        EXPECT_OK(cprim_allocate(context, LOAD_ITEMS * sizeof(u32), (void **)&bench.load));
    }
    expect_accurate_sums(&bench);
    for (enum family family = WHOLE; family < FAMILIES; family++) expect_repeats(&bench, family, repeats);

    for (const struct input *input = bench.inputs; input < bench.inputs + COUNT_OF(bench.inputs); input++) {
        const struct guarded arrays[] = {input->short_runs, input->long_runs, input->floats, input->offsets};
        for (size_t at = 0; at < COUNT_OF(arrays); at++) free_guarded(&arrays[at]);
    }
    EXPECT_OK(cprim_free(context, bench.out));
    EXPECT_OK(cprim_free(context, bench.checksums));
    EXPECT_OK(cprim_free(context, bench.load));
    cprim_context_destroy(context);
    return 0;
}
