/* Enough of graphs and events to time calls. Captured work is done at once, and a graph only replays its duration. */
#include "driver.h"

#include <stdlib.h>

unsigned long long ticks;
static unsigned long long capture_start;

struct CUevent_st {
    unsigned long long ticks;
};

/* NOLINTBEGIN(misc-unused-parameters): the signatures are NVIDIA's */
nv_result cuStreamBeginCapture_v2(nv_stream stream, unsigned mode) {
    capture_start = ticks;
    return NV_SUCCESS;
}

nv_result cuStreamEndCapture(nv_stream stream, nv_graph *graph) {
    *graph = (nv_graph)(size_t)(ticks - capture_start);
    return NV_SUCCESS;
}

nv_result cuGraphInstantiateWithFlags(nv_executable *executable, nv_graph graph, unsigned long long flags) {
    *executable = (nv_executable)graph;
    return NV_SUCCESS;
}

nv_result cuGraphLaunch(nv_executable executable, nv_stream stream) {
    ticks += (size_t)executable;
    return NV_SUCCESS;
}

nv_result cuGraphDestroy(nv_graph graph) { return NV_SUCCESS; }
nv_result cuGraphExecDestroy(nv_executable executable) { return NV_SUCCESS; }

nv_result cuEventCreate(nv_event *event, unsigned flags) {
    *event = calloc(1, sizeof **event);
    return NV_SUCCESS;
}

nv_result cuEventRecord(nv_event event, nv_stream stream) {
    event->ticks = ticks;
    return NV_SUCCESS;
}
/* NOLINTEND(misc-unused-parameters) */

nv_result cuEventElapsedTime(float *milliseconds, nv_event start, nv_event end) {
    *milliseconds = (float)(end->ticks - start->ticks) * 1e-6F;
    return NV_SUCCESS;
}
