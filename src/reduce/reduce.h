/* A checked call of cprim_reduce, for the back ends. */
#ifndef CPRIM_REDUCE_REDUCE_H
#define CPRIM_REDUCE_REDUCE_H

#include "core/gather.h"
#include "cuda/tiled.h"
#include "reduce/kernels/params.h"

cprim_status cprim_reduce_cpu(const struct operation *operation, const struct reduce_params *params);
void cprim_reduce_strided_cpu(const struct operation *operation, const struct reduce_params *params,
                              const struct strided *items);
cprim_status cprim_reduce_plan(const cprim_context *context, const struct operation *operation,
                               struct reduce_params *params, struct tiled_plan *plan);
cprim_status cprim_reduce_launch(const struct gpu *gpu, const struct tiled_plan *plan, struct reduce_params *params,
                                 void *scratch, void *stream);

#endif
