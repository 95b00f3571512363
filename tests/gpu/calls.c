#include "calls.h"

#include "core/context.h"
#include "cuda/gpu.h"
#include "cuda/loader.h"
#include "expect.h"

#include <dlfcn.h>
#include <omp.h>
#include <string.h>

cprim_context *open_gpu(void) {
    cprim_context *context = NULL;
    const cprim_status status = cprim_context_create(0, &context);
    if (status == CPRIM_NO_GPU) {
        printf("skipped: %s\n", cprim_last_error());
        exit(SKIPPED);
    }
    EXPECT_OK(status);
    return context;
}

static cprim_info info_of(cprim_context *context) {
    cprim_info info;
    EXPECT_OK(cprim_context_info(context, &info));
    return info;
}

bool is_emulated(cprim_context *context) {
    const cprim_info info = info_of(context);
    return strstr(info.name, "emulator") != NULL;
}

static uint64_t kernels_loaded(cprim_context *context) {
    const cprim_info info = info_of(context);
    return info.kernels_compiled + info.kernels_from_disk;
}

cprim_status call_with_own_scratch(struct backend *backend, const cprim_topk_args *args) {
    cprim_topk_args own = *args;
    TRY(cprim_topk_scratch_size(backend->context, args, &own.scratch_bytes));
    const uint64_t loaded = kernels_loaded(backend->context);
    void *memory = NULL;
    TRY(cprim_allocate(backend->context, own.scratch_bytes + 1, &memory));
    own.scratch = (char *)memory + 1;
    const cprim_status status = cprim_topk(backend->context, &own);
    char byte = 0;
    TRY(cprim_copy(backend->context, &byte, memory, 1, NULL)); /* waits for the call */
    TRY(cprim_free(backend->context, memory));
    EXPECT(kernels_loaded(backend->context) == loaded);
    return status;
}

void *driver_function(const char *name) {
    void *const function = dlsym(dlopen("libcuda.so.1", RTLD_NOW), name);
    EXPECT(function != NULL);
    return function;
}

struct graph capture(cprim_context *context, const cprim_topk_args *args) {
    enum { NON_BLOCKING = 1, GLOBAL_MODE = 0, THREAD_LOCAL_MODE = 1 };
    int (*const create_stream)(void **, unsigned) = driver_function("cuStreamCreate");
    int (*const begin)(void *, int) = driver_function("cuStreamBeginCapture_v2");
    int (*const end)(void *, void **) = driver_function("cuStreamEndCapture");
    int (*const instantiate)(void **, void *, unsigned long long) = driver_function("cuGraphInstantiateWithFlags");
    int (*const destroy)(void *) = driver_function("cuGraphDestroy");

    struct graph graph = {.context = context};
    void *nodes = NULL;
    EXPECT_OK(DRIVER(cuCtxSetCurrent, context->gpu->context));
    EXPECT(create_stream(&graph.stream, NON_BLOCKING) == 0);
    cprim_topk_args captured = *args;
    captured.stream = graph.stream;
    EXPECT(begin(graph.stream, omp_in_parallel() ? THREAD_LOCAL_MODE : GLOBAL_MODE) == 0);
    EXPECT_OK(cprim_topk(context, &captured));
    EXPECT(end(graph.stream, &nodes) == 0);
    EXPECT(instantiate(&graph.executable, nodes, 0) == 0);
    EXPECT(destroy(nodes) == 0);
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

cprim_status call_in_graph(struct backend *backend, const cprim_topk_args *args) {
    const struct graph graph = capture(backend->context, args);
    replay(&graph);
    replay(&graph);
    destroy_graph(&graph);
    return CPRIM_OK;
}

bool is_first_of_its_kernel(const struct topk_tuning *tuning, const struct filter_policy *policy) {
    for (const struct filter_policy *other = tuning->filters; other < policy; other++)
        if (other->shape == policy->shape && (other->cluster > 1) == (policy->cluster > 1) &&
            !other->slices == !policy->slices)
            return false;
    return true;
}
