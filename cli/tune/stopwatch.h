/* Times work on the GPU as a graph, which leaves the host's share out. There is one stream, and one thread uses it. */
#ifndef CPRIM_TUNE_STOPWATCH_H
#define CPRIM_TUNE_STOPWATCH_H

#include "cuda/gpu.h"

/* Makes the GPU's context current for good, and returns the stream. */
void *start_stopwatch(const struct gpu *gpu);

cprim_status begin_recording();

/* `status` is that of the recorded work. If this fails, there is no graph. */
cprim_status end_recording(cprim_status status, nv_executable *graph);

cprim_status replay(nv_executable graph, double *microseconds);
void drop_recording(nv_executable graph);

/* Sorts them. */
double median(double *times, int count);

#endif
