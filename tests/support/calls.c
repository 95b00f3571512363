#include "calls.h"

#include "core/context.h"
#include "cuda/gpu.h"
#include "cuda/loader.h"
#include "expect.h"

#include <dlfcn.h>
#include <omp.h>
#include <string.h>

cprim_context *open_gpu() {
    cprim_context *context = nullptr;
    const cprim_status status = cprim_context_create(0, &context);
    if (status == CPRIM_NO_GPU) {
        printf("skipped: %s\n", cprim_last_error());
        exit(SKIPPED);
    }
    EXPECT_OK(status);
    return context;
}

cprim_context *open_named(const char *name) {
    if (strcmp(name, "cpu") != 0) return open_gpu();
    cprim_context *context = nullptr;
    EXPECT_OK(cprim_context_create(CPRIM_CPU, &context));
    return context;
}

static cprim_info info_of(cprim_context *context) {
    cprim_info info;
    EXPECT_OK(cprim_context_info(context, &info));
    return info;
}

bool is_emulated(cprim_context *context) {
    const cprim_info info = info_of(context);
    return strstr(info.name, "emulator") != nullptr;
}

uint64_t kernels_loaded(cprim_context *context) {
    const cprim_info info = info_of(context);
    return info.kernels_compiled + info.kernels_from_disk;
}

cprim_status zero_on_gpu(void *memory, size_t bytes) {
    return DRIVER(cuMemsetD8Async, (nv_address)memory, 0, bytes, nullptr);
}

void *driver_function(const char *name) {
    void *const function = dlsym(dlopen("libcuda.so.1", RTLD_NOW), name);
    EXPECT(function != nullptr);
    return function;
}

struct graph begin_capture(cprim_context *context) {
    enum { NON_BLOCKING = 1, GLOBAL_MODE = 0, THREAD_LOCAL_MODE = 1 };
    int (*const create_stream)(void **, unsigned) = driver_function("cuStreamCreate");
    int (*const begin)(void *, int) = driver_function("cuStreamBeginCapture_v2");
    struct graph graph = {};
    EXPECT_OK(DRIVER(cuCtxSetCurrent, context->gpu->context));
    EXPECT(create_stream(&graph.stream, NON_BLOCKING) == 0);
    EXPECT(begin(graph.stream, omp_in_parallel() ? THREAD_LOCAL_MODE : GLOBAL_MODE) == 0);
    return graph;
}

void end_capture(struct graph *graph) {
    int (*const end)(void *, void **) = driver_function("cuStreamEndCapture");
    int (*const instantiate)(void **, void *, unsigned long long) = driver_function("cuGraphInstantiateWithFlags");
    int (*const destroy)(void *) = driver_function("cuGraphDestroy");
    void *nodes = nullptr;
    EXPECT(end(graph->stream, &nodes) == 0);
    EXPECT(instantiate(&graph->executable, nodes, 0) == 0);
    EXPECT(destroy(nodes) == 0);
}

static cprim_status call_on(cprim_context *context, struct call call, struct queue queue) {
    struct queue given;
    memcpy(&given, call.stream, sizeof given);
    memcpy(call.stream, &queue, sizeof queue);
    const cprim_status status = call.run(context, call.args, call.args_size);
    memcpy(call.stream, &given, sizeof given);
    return status;
}

struct graph capture(cprim_context *context, struct call call) {
    struct graph graph = begin_capture(context);
    EXPECT_OK(call_on(context, call, (struct queue){.stream = graph.stream}));
    end_capture(&graph);
    return graph;
}

void replay(const struct graph *graph) {
    int (*const launch)(void *, void *) = driver_function("cuGraphLaunch");
    EXPECT(launch(graph->executable, graph->stream) == 0);
    EXPECT_OK(DRIVER(cuStreamSynchronize, graph->stream));
}

void destroy_graph(const struct graph *graph) {
    int (*const destroy)(void *) = driver_function("cuGraphExecDestroy");
    int (*const destroy_stream)(void *) = driver_function("cuStreamDestroy_v2");
    EXPECT(destroy(graph->executable) == 0);
    EXPECT(destroy_stream(graph->stream) == 0);
}

/* A call may need none of the scratch memory that it reported, since that covers the same call in place. */
struct loan {
    struct queue queue;
    int lent;
};

static void *lend(void *data, size_t bytes, void *stream) {
    struct loan *const loan = data;
    EXPECT(bytes == loan->queue.scratch_bytes && !stream && loan->lent++ == 0);
    return loan->queue.scratch;
}

static void take_back(void *data, void *memory, void *stream) {
    struct loan *const loan = data;
    EXPECT(memory == loan->queue.scratch && !stream && --loan->lent == 0);
}

static cprim_status call_with_allocator(cprim_context *context, struct call call, struct queue queue) {
    struct loan loan = {queue, 0};
    EXPECT_OK(cprim_context_set_allocator(context, (cprim_allocator){lend, take_back, &loan}));
    const cprim_status status = call_on(context, call, (struct queue){});
    EXPECT_OK(cprim_context_set_allocator(context, (cprim_allocator){}));
    EXPECT(loan.lent == 0);
    return status;
}

static cprim_status call_with_scratch(cprim_context *context, struct call call, enum way way) {
    struct queue queue = {};
    TRY(call.scratch_size(context, call.args, call.args_size, &queue.scratch_bytes));
    const uint64_t loaded = kernels_loaded(context);
    void *memory = nullptr;
    TRY(cprim_allocate(context, queue.scratch_bytes + 1, &memory));
    queue.scratch = (char *)memory + 1;
    const cprim_status status =
        way == WITH_ALLOCATOR ? call_with_allocator(context, call, queue) : call_on(context, call, queue);
    char byte = 0;
    TRY(cprim_copy(context, &byte, memory, 1, nullptr)); /* waits for the call */
    TRY(cprim_free(context, memory));
    EXPECT(kernels_loaded(context) == loaded);
    return status;
}

cprim_status make_call(cprim_context *context, struct call call, enum way way) {
    if (way == WITH_OWN_SCRATCH || way == WITH_ALLOCATOR) return call_with_scratch(context, call, way);
    if (way == PLAINLY || !context->gpu || is_emulated(context)) return call.run(context, call.args, call.args_size);
    const struct graph graph = capture(context, call);
    EXPECT_OK(DRIVER(cuStreamSynchronize, nullptr)); /* the graph's stream does not wait for it */
    replay(&graph);
    if (way == IN_GRAPH_TWICE) replay(&graph);
    destroy_graph(&graph);
    return CPRIM_OK;
}
