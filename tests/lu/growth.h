/* Which systems the growth of a row leaves in doubt. */
#ifndef CPRIM_TESTS_LU_GROWTH_H
#define CPRIM_TESTS_LU_GROWTH_H

#include "patterns.h"

/* Checks systems in which a single term is just past the limit, or just within it, all over a pattern. */
void check_growth(cprim_context *context, cprim_type type, enum family family, int rows);

#endif
