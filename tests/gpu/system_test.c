/* What only a real driver shows: kinds of memory, and graphs that are replayed on changing bounds. */
#include "calls.h"
#include "expect.h"

#include "core/context.h"
#include "cuda/gpu.h"
#include "cuda/loader.h"
#include <cprim/lu.h>
#include <cprim/scan.h>
#include <cprim/topk.h>

#include <string.h>

enum { ROWS = 300, COLS = 100000, K = 4 };

struct batch {
    float in[ROWS][COLS]; /* rising, so that a row's winners end at its length */
    int32_t lengths[ROWS], indices[ROWS][K];
};

static struct batch *batch_in(const char *allocator, unsigned flags) {
    int (*const allocate)(void **, size_t, unsigned) = driver_function(allocator);
    void *memory = nullptr;
    EXPECT(allocate(&memory, sizeof(struct batch), flags) == 0);
    struct batch *const batch = memory;
    for (int row = 0; row < ROWS; row++)
        for (int col = 0; col < COLS; col++) batch->in[row][col] = (float)col;
    return batch;
}

static cprim_topk_args args_for(struct batch *batch) {
    return (cprim_topk_args){
        .in = batch->in, .rows = ROWS, .cols = COLS, .k = K, .lengths.i32 = batch->lengths, .indices = batch->indices};
}

/* Each replay makes other rows the long ones. */
static void test_changing_bounds(cprim_context *context, struct batch *batch) {
    cprim_topk_args args = args_for(batch);
    const struct graph graph = capture(context, CALL(cprim_topk, &args));
    for (int step = 1; step < 6; step++) {
        for (int row = 0; row < ROWS; row++)
            batch->lengths[row] = row % (step * step * 9) ? row % 50 - step : COLS - row;
        replay(&graph);
        for (int row = 0; row < ROWS; row++)
            for (int slot = 0; slot < K; slot++)
                EXPECT(batch->indices[row][slot] == max_i64(batch->lengths[row] - 1 - slot, -1));
    }
    destroy_graph(&graph);
}

static void test_host_memory_is_refused(cprim_context *context, struct batch *batch) {
    int32_t pageable[ROWS][K] = {{0}};
    cprim_topk_args args = args_for(batch);
    args.indices = pageable;
    EXPECT(cprim_topk(context, &args) == CPRIM_INVALID_ARGUMENT && strstr(cprim_last_error(), "indices"));

    /* An answer about the start of a buffer must not vouch for its end. */
    args = (cprim_topk_args){.rows = 1, .cols = 1LL << 40, .k = K};
    EXPECT_OK(cprim_allocate(context, COLS, &args.values));
    args.in = (const float *)args.values + K;
    EXPECT(cprim_topk(context, &args) == CPRIM_INVALID_ARGUMENT && strstr(cprim_last_error(), "past the end"));
}

/* Memory that a graph allocates has an address during capture, but nothing behind it yet. */
static void test_graph_memory(cprim_context *context) {
    int (*const allocate)(void **, size_t, void *) = driver_function("cuMemAllocAsync");
    struct graph graph = begin_capture(context);
    cprim_topk_args args = {.rows = 1, .cols = COLS, .k = K, .stream = graph.stream};
    void *in = nullptr;
    EXPECT(allocate(&in, COLS * sizeof(float), args.stream) == 0);
    EXPECT(allocate(&args.values, K * sizeof(float), args.stream) == 0);
    args.in = in;
    EXPECT_OK(cprim_topk(context, &args));
    args.values = (float[K]){};
    EXPECT(cprim_topk(context, &args) == CPRIM_INVALID_ARGUMENT);
    end_capture(&graph);
}

static void test_analysis_beside_a_capture(cprim_context *context) {
    int (*const begin)(void *, int) = driver_function("cuStreamBeginCapture_v2");
    struct graph graph = {.stream = (void *)2}; /* CU_STREAM_PER_THREAD */
    EXPECT(begin(graph.stream, 0) == 0);
    cprim_lu *lu = nullptr;
    const int32_t indptr[] = {0, 1};
    EXPECT_OK(
        cprim_lu_analyse(context, &(cprim_lu_pattern){.rows = 1, .indptr.i32 = indptr, .indices.i32 = indptr}, &lu));
    cprim_lu_destroy(lu);
    end_capture(&graph);
}

static void test_scratch_beside_a_capture(cprim_context *context, struct batch *batch) {
    cprim_scan_args args = {.in = batch->in, .out = batch->in, .count = ROWS * COLS};
    size_t bytes = 0;
    EXPECT_OK(cprim_scan_scratch_size(context, &args, &bytes));
    EXPECT(bytes > 0);
    struct graph graph = begin_capture(context);
    EXPECT_OK(cprim_scan(context, &args));
    end_capture(&graph);
}

int main() {
    enum { ATTACH_GLOBAL = 1 };
    setenv("CPRIM_CACHE_DIR", "/dev/null/none", 1); /* so that the first calls compile while they are captured */
    cprim_context *const context = open_gpu();
    EXPECT_OK(DRIVER(cuCtxSetCurrent, context->gpu->context));
    struct batch *const pinned = batch_in("cuMemHostAlloc", 0);
    test_changing_bounds(context, pinned);
    test_changing_bounds(context, batch_in("cuMemAllocManaged", ATTACH_GLOBAL));
    test_host_memory_is_refused(context, pinned);
    test_graph_memory(context);
    test_analysis_beside_a_capture(context);
    test_scratch_beside_a_capture(context, pinned);
    cprim_context_destroy(context);
    return 0;
}
