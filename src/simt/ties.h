/* Stable comparisons. Define `struct key` and `precedes` first. */
#ifndef CPRIM_SIMT_TIES_H
#define CPRIM_SIMT_TIES_H

#include "simt/base.h"

FN bool comes_before(struct key a, struct key b, bool wins_ties) {
    return wins_ties ? !precedes(b, a) : precedes(a, b);
}

#endif
