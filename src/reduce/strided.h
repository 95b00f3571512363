/* For the Python package, which links the library statically. */
#ifndef CPRIM_REDUCE_STRIDED_H
#define CPRIM_REDUCE_STRIDED_H

#include "core/gather.h"
#include <cprim/reduce.h>

/* What cprim_reduce gives for a copy of `items` in C order. It needs a CPU context and no offsets. `items` stands in
 * for `args->in`, and its axes must be merged. */
cprim_status cprim_reduce_strided(cprim_context *context, const cprim_reduce_args *args, const struct strided *items);

#endif
