/* The GPU's memory for one workload at a time: its inputs, the result to expect, and room for another. */
#ifndef CPRIM_TUNE_STAGE_H
#define CPRIM_TUNE_STAGE_H

#include "algorithm.h"

void open_stage(cprim_context *context);

/* Notes the kernels that comparing and timing need, for compile_orders. */
void order_stage_kernels(const struct workload *workload);

/* The result to expect is that of `reference`, which may be the CPU. */
void set_stage(const struct algorithm *algorithm, const struct workload *workload, size_t scratch_bytes,
               cprim_context *reference);

/* Makes the call once, and does not wait for it. */
cprim_status make_call(cprim_context *context);

/* Records the workload as `context` runs it, for time_call. If this fails, there is no graph. */
cprim_status record_call(cprim_context *context, nv_executable *graph);

/* With no input in the cache. */
cprim_status time_call(nv_executable graph, double *microseconds);

/* Of the graph that was recorded last, once it has run. It includes the bytes around the outputs. */
cprim_status check_result(bool *is_right);

#endif
