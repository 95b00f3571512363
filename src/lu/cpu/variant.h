/* tiles.h, compiled for one type and one instruction set. */
#ifndef CPRIM_LU_CPU_VARIANT_H
#define CPRIM_LU_CPU_VARIANT_H

#include "lu/kernels/problem.h"

enum { LU_MAX_VECTOR_BYTES = 64 };

/* Does the systems from `first` up to `end`. `workspace` has an aligned vector for each slot and two for each row. */
typedef void lu_variant(const struct lu_problem *problem, void *workspace, i64 first, i64 end);

#endif
