/* tiles.h, compiled for one instruction set, one type and one size of cell: a value of each system of a tile. */
#ifndef CPRIM_LU_CPU_VARIANT_H
#define CPRIM_LU_CPU_VARIANT_H

#include "lu/kernels/problem.h"

/* Does the systems from `first` up to `end`. `workspace` has an aligned cell for each slot and three for each row. */
typedef void lu_variant(const struct lu_problem *problem, void *workspace, i64 first, i64 end);

#endif
