#ifndef CPRIM_TESTS_LU_PIVOTS_H
#define CPRIM_TESTS_LU_PIVOTS_H

#include <cprim/core.h>

/* Checks `info` for small matrices on either side of each rule by which a pivot fails. */
void check_pivots(cprim_context *context, cprim_type type);

#endif
