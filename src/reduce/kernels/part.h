/* reduce_part and join_blocks, in the form that the operator allows. */
#ifndef CPRIM_REDUCE_KERNELS_PART_H
#define CPRIM_REDUCE_KERNELS_PART_H

#define HAS_HEADS 0
#if ANY_ORDER
#include "reduce/kernels/any_order.h"
#else
#include "reduce/kernels/in_order.h"
#endif

#endif
