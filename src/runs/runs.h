/* A checked call for runs, for the back ends. */
#ifndef CPRIM_RUNS_RUNS_H
#define CPRIM_RUNS_RUNS_H

#include "cuda/tiled.h"
#include "runs/kernels/params.h"

enum runs_kind { REDUCE_BY_KEY, RUN_LENGTHS, NON_TRIVIAL_RUNS };

struct runs_problem {
    enum runs_kind kind;
    struct item_type key, start, result; /* of the arrays in `params` */
    struct operation operation;          /* for REDUCE_BY_KEY */
    struct runs_params params;
};

cprim_status cprim_runs_cpu(const struct runs_problem *problem);
cprim_status cprim_runs_plan(const cprim_context *context, const struct runs_problem *problem, struct tiled_plan *plan);

#endif
