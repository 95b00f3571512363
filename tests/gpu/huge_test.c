/* Rows and batches past 2^31 and 2^32 items: zero bytes, with winners planted at known places. Needs 24 GiB. */
#include "calls.h"
#include "expect.h"

#include <cprim/topk.h>

#include "core/context.h"
#include "cuda/gpu.h"
#include "cuda/loader.h"

#define ITEMS ((1LL << 33) + 4096)
#define MAX_K 20000

static const int64_t planted[] = {7, (1LL << 31) - 1, 1LL << 31, (1LL << 32) - 1, (1LL << 32) + 5, ITEMS - 1};
enum { PLANTED = COUNT_OF(planted) };

struct memory {
    cprim_context *context;
    void *in, *values, *indices;
};

/* Later places hold greater values. */
static uint8_t planted_value(int n) { return (uint8_t)(n + 1); }

static int64_t index_at(const struct memory *memory, int64_t slot) {
    int64_t index = 0;
    EXPECT_OK(cprim_copy(memory->context, &index, (int64_t *)memory->indices + slot, sizeof index, nullptr));
    return index;
}

static uint8_t value_at(const struct memory *memory, int64_t slot) {
    uint8_t value = 0;
    EXPECT_OK(cprim_copy(memory->context, &value, (uint8_t *)memory->values + slot, 1, nullptr));
    return value;
}

static cprim_topk_args args_for(const struct memory *memory, int64_t rows, int64_t cols, int64_t k) {
    return (cprim_topk_args){.type = CPRIM_U8,
                             .in = memory->in,
                             .rows = rows,
                             .cols = cols,
                             .k = k,
                             .values = memory->values,
                             .indices = memory->indices,
                             .index_type = CPRIM_I64};
}

/* The planted items within `cols` win, and then the first zeros, which skip the place of the first. */
static void test_one_row(const struct memory *memory, int64_t cols, int64_t k, cprim_order order) {
    cprim_topk_args args = args_for(memory, 1, cols, k);
    args.order = order;
    EXPECT_OK(cprim_topk(memory->context, &args));
    int inside = 0;
    while (inside < PLANTED && planted[inside] < cols) inside++;
    for (int n = 0; n < inside; n++) {
        const int64_t slot = order == CPRIM_BY_VALUE ? inside - 1 - n : n == 0 ? planted[0] : k - inside + n;
        EXPECT(index_at(memory, slot) == planted[n] && value_at(memory, slot) == planted_value(n));
    }
    EXPECT(index_at(memory, order == CPRIM_BY_VALUE ? k - 1 : k - inside) == k - inside);

    args.kth_only = true;
    EXPECT_OK(cprim_topk(memory->context, &args));
    EXPECT(index_at(memory, 0) == k - inside && value_at(memory, 0) == 0);
}

static void test_many_rows(const struct memory *memory, int64_t cols, bool with_indices) {
    cprim_topk_args args = args_for(memory, ITEMS / cols, cols, 1);
    if (!with_indices) args.indices = nullptr;
    EXPECT_OK(cprim_topk(memory->context, &args));
    for (int n = 0; n < PLANTED; n++) {
        EXPECT(value_at(memory, planted[n] / cols) == planted_value(n));
        EXPECT(!with_indices || index_at(memory, planted[n] / cols) == planted[n] % cols);
    }
    EXPECT(value_at(memory, args.rows - 2) == 0);
}

/* Empty rows first, then a short one and two giants. */
static void test_offsets(const struct memory *memory, int64_t empty_rows) {
    const int64_t ends[] = {100, (1LL << 32) + 100, ITEMS};
    const size_t zero_bytes = (size_t)(empty_rows + 1) * sizeof *ends;
    void *offsets = nullptr;
    EXPECT_OK(cprim_allocate(memory->context, zero_bytes + sizeof ends, &offsets));
    EXPECT_OK(zero_on_gpu(offsets, zero_bytes));
    EXPECT_OK(cprim_copy(memory->context, (char *)offsets + zero_bytes, ends, sizeof ends, nullptr));
    cprim_topk_args args = args_for(memory, empty_rows + 3, ITEMS, 1);
    args.offsets.i64 = offsets;
    EXPECT_OK(cprim_topk(memory->context, &args));
    EXPECT(index_at(memory, empty_rows) == planted[0] && index_at(memory, empty_rows + 1) == planted[4] - ends[0]);
    EXPECT(index_at(memory, empty_rows + 2) == planted[5] - ends[1]);
    EXPECT(empty_rows == 0 || index_at(memory, empty_rows - 1) == -1);
    EXPECT_OK(cprim_free(memory->context, offsets));
}

int main() {
    struct memory memory = {.context = open_gpu()};
    if (memory.context->gpu->memory_bytes < 24ULL << 30) return SKIPPED;
    EXPECT_OK(cprim_allocate(memory.context, ITEMS, &memory.in));
    EXPECT_OK(cprim_allocate(memory.context, ITEMS / 2, &memory.values));
    EXPECT_OK(cprim_allocate(memory.context, ITEMS / 256 * sizeof(int64_t), &memory.indices));
    EXPECT_OK(DRIVER(cuCtxSetCurrent, memory.context->gpu->context));
    EXPECT_OK(zero_on_gpu(memory.in, ITEMS));
    for (int n = 0; n < PLANTED; n++)
        EXPECT_OK(cprim_copy(memory.context, (char *)memory.in + planted[n], &(uint8_t){planted_value(n)}, 1, nullptr));

    test_one_row(&memory, ITEMS, 100, CPRIM_BY_VALUE);
    test_one_row(&memory, ITEMS, MAX_K, CPRIM_BY_INDEX);
    test_one_row(&memory, ITEMS, MAX_K, CPRIM_BY_VALUE);
    test_one_row(&memory, (1LL << 31) + 9, MAX_K, CPRIM_BY_VALUE);
    test_many_rows(&memory, 2, false);
    test_many_rows(&memory, 256, true);
    test_offsets(&memory, 0);
    test_offsets(&memory, 1 << 20);
    cprim_context_destroy(memory.context);
    return 0;
}
