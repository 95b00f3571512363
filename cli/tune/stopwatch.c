#include "stopwatch.h"

#include "cuda/loader.h"
#include "fail.h"

#include <dlfcn.h>
#include <stdlib.h>

static struct {
    TIMING_CALLS(NVIDIA_POINTER)
} calls;
static nv_stream stream;
static nv_event start, end;

#define TIMING(call, ...) driver_status(calls.call(__VA_ARGS__), #call)
#define FIND_CALL(name, parameters) calls.name = find_call(driver, #name);

static void *find_call(void *driver, const char *name) {
    void *const call = dlsym(driver, name);
    if (!call) fail(EXIT_FAILURE, "the NVIDIA driver lacks %s", name);
    return call;
}

void *start_stopwatch(const struct gpu *gpu) {
    void *const driver = dlopen("libcuda.so.1", RTLD_NOW);
    TIMING_CALLS(FIND_CALL)
    require(cprim_gpu_enter(gpu, &(nv_context){nullptr}));
    require(DRIVER(cuStreamCreate, &stream, 0));
    require(TIMING(cuEventCreate, &start, 0));
    require(TIMING(cuEventCreate, &end, 0));
    return stream;
}

cprim_status begin_recording() { return TIMING(cuStreamBeginCapture_v2, stream, NV_CAPTURE_RELAXED); }

cprim_status end_recording(cprim_status status, nv_executable *graph) {
    nv_graph nodes = nullptr;
    const nv_result ended = calls.cuStreamEndCapture(stream, &nodes);
    if (status == CPRIM_OK) status = driver_status(ended, "cuStreamEndCapture");
    if (status == CPRIM_OK) status = TIMING(cuGraphInstantiateWithFlags, graph, nodes, 0);
    if (nodes) calls.cuGraphDestroy(nodes);
    return status;
}

cprim_status replay(nv_executable graph, double *microseconds) {
    float milliseconds = 0;
    TRY(TIMING(cuEventRecord, start, stream));
    TRY(TIMING(cuGraphLaunch, graph, stream));
    TRY(TIMING(cuEventRecord, end, stream));
    TRY(DRIVER(cuStreamSynchronize, stream));
    TRY(TIMING(cuEventElapsedTime, &milliseconds, start, end));
    *microseconds = 1e3 * milliseconds;
    return CPRIM_OK;
}

void drop_recording(nv_executable graph) { calls.cuGraphExecDestroy(graph); }

static int ascending(const void *left, const void *right) {
    return (*(const double *)left > *(const double *)right) - (*(const double *)left < *(const double *)right);
}

double median(double *times, int count) {
    qsort(times, (size_t)count, sizeof *times, ascending);
    return times[count / 2];
}
