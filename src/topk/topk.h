/* What the parts of the top-k family offer each other. */
#ifndef CPRIM_TOPK_TOPK_H
#define CPRIM_TOPK_TOPK_H

#include "core/arguments.h"
#include "core/context.h"
#include "topk/problem.h"
#include <cprim/topk.h>

/* For estimates. With offsets, all rows share one flat array. */
static inline double input_items(const struct topk_problem *problem) {
    return (double)(problem->flat ? 1 : problem->rows) * (double)problem->item.size;
}

/* Checks everything but the buffers. `problem` has no rows if there is nothing to write. */
cprim_status cprim_topk_read_problem(const cprim_topk_args *args, struct topk_problem *problem);

cprim_status cprim_topk_list_buffers(const struct topk_problem *problem, struct buffers *buffers);

cprim_status cprim_topk_cpu(const struct topk_problem *problem);

#endif
