/* Usage: scan_huge_test cpu|gpu
 * More than 2^32 items: as one run, and as runs of one. It needs 13 GB. */
#include "cases.h"

static const int64_t count = (1LL << 32) + 12345, late = (1LL << 32) + 77;
static cprim_context *context;
static u8 *items;
static int64_t *results; /* a few */

static void *allocate(int64_t bytes) {
    void *memory = nullptr;
    const cprim_status status = cprim_allocate(context, (size_t)bytes, &memory);
    if (status == CPRIM_OUT_OF_MEMORY) exit(SKIPPED);
    EXPECT_OK(status);
    return memory;
}

static u8 byte_at(const u8 *bytes, int64_t at) {
    u8 byte = 0;
    EXPECT_OK(cprim_copy(context, &byte, bytes + at, 1, nullptr));
    return byte;
}

static void expect_results(int64_t first, int64_t second, int64_t third) {
    int64_t got[3];
    EXPECT_OK(cprim_copy(context, got, results, sizeof got, nullptr));
    EXPECT(got[0] == first && got[1] == second && got[2] == third);
    EXPECT_OK(cprim_copy(context, results, (int64_t[3]){}, sizeof got, nullptr));
}

/* All items are 1. */
static void test_one_run() {
    EXPECT_OK(cprim_reduce(
        context, &(cprim_reduce_args){CPRIM_U8, .in = items, .count = count, .out = results, .out_type = CPRIM_I64}));
    expect_results(count, 0, 0);
    EXPECT_OK(
        cprim_run_length_encode(context, &(cprim_run_length_encode_args){CPRIM_U8, items, count, results, results + 1,
                                                                         CPRIM_I64, 1, .run_count = results + 2}));
    expect_results(1, count, 1);
    EXPECT_OK(
        cprim_non_trivial_runs(context, &(cprim_non_trivial_runs_args){CPRIM_U8, items, count, results, results + 1,
                                                                       CPRIM_I64, 1, .run_count = results + 2}));
    expect_results(0, count, 1);
    EXPECT_OK(cprim_reduce_by_key(
        context, &(cprim_reduce_by_key_args){CPRIM_U8, CPRIM_U8, .keys = items, .values = items, .count = count,
                                             .run_keys = results, .aggregates = results + 1,
                                             .aggregate_type = CPRIM_I64, .max_runs = 1, .run_count = results + 2}));
    expect_results(1, count, 1);

    const int64_t offsets[] = {5, late, late, count};
    EXPECT_OK(cprim_copy(context, results + 3, offsets, sizeof offsets, nullptr));
    EXPECT_OK(
        cprim_reduce(context, &(cprim_reduce_args){CPRIM_U8, .in = items, .count = count, .offsets.i64 = results + 3,
                                                   .segments = 3, .out = results, .out_type = CPRIM_I64}));
    expect_results(late - 5, 0, count - late);
}

/* Then item i is i + 1, but for one that repeats the one before it. */
static void test_runs_of_one() {
    EXPECT_OK(cprim_copy(context, items + late, &(u8){}, 1, nullptr));
    EXPECT_OK(cprim_reduce(context, &(cprim_reduce_args){CPRIM_U8, .in = items, .count = count, .op = CPRIM_ARGMIN,
                                                         .indices = results, .index_type = CPRIM_I64}));
    expect_results(late, 0, 0);
    EXPECT_OK(cprim_scan(context, &(cprim_scan_args){CPRIM_U8, .in = items, .count = count, .out = items}));
    EXPECT(byte_at(items, count - 1) == (u8)(count - 1));
    EXPECT_OK(
        cprim_non_trivial_runs(context, &(cprim_non_trivial_runs_args){CPRIM_U8, items, count, results, results + 1,
                                                                       CPRIM_I64, 1, .run_count = results + 2}));
    expect_results(late - 1, 2, 1);

    u8 *const keys = allocate(count), *const sums = allocate(count);
    EXPECT_OK(cprim_reduce_by_key(
        context, &(cprim_reduce_by_key_args){CPRIM_U8, CPRIM_U8, .keys = items, .values = items, .count = count,
                                             .run_keys = keys, .aggregates = sums, .run_count = results}));
    expect_results(count - 1, 0, 0);
    EXPECT(byte_at(keys, late - 1) == (u8)late && byte_at(sums, late - 1) == (u8)(2 * late));
    EXPECT(byte_at(keys, count - 2) == (u8)(count - 1) && byte_at(sums, count - 2) == (u8)(count - 1));
    EXPECT_OK(cprim_free(context, keys));
    EXPECT_OK(cprim_free(context, sums));
}

int main(int argc, char **argv) {
    EXPECT(argc == 2);
    context = open_named(argv[1]);
    items = allocate(count);
    results = allocate(8 * sizeof *results);
    EXPECT_OK(cprim_copy(context, results, (int64_t[3]){}, 3 * sizeof *results, nullptr));
    EXPECT_OK(cprim_copy(context, items, &(u8){1}, 1, nullptr));
    for (int64_t filled = 1; filled < count; filled *= 2)
        EXPECT_OK(cprim_copy(context, items + filled, items, (size_t)min_i64(filled, count - filled), nullptr));
    test_one_run();
    test_runs_of_one();
    EXPECT_OK(cprim_free(context, items));
    EXPECT_OK(cprim_free(context, results));
    cprim_context_destroy(context);
    return 0;
}
