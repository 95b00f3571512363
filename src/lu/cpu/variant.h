/* tiles.h, compiled for one instruction set, one type and one size of cell: a value of each system of a tile. */
#ifndef CPRIM_LU_CPU_VARIANT_H
#define CPRIM_LU_CPU_VARIANT_H

#include "lu/kernels/problem.h"

enum { CELLS_PER_ROW = 5 };

/* Does the systems from `first` up to `end`. `workspace` has aligned cells for the slots and for the rows. */
typedef void lu_variant(const struct lu_problem *problem, void *workspace, i64 first, i64 end, bool unrolls);

#endif
