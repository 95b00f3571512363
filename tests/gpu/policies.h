#ifndef CPRIM_TESTS_POLICIES_H
#define CPRIM_TESTS_POLICIES_H

#include "tuning/topk.h"

/* Several rows of a table may compile to the same kernel. */
static inline bool is_first_of_its_kernel(const struct topk_tuning *tuning, const struct filter_policy *policy) {
    for (const struct filter_policy *other = tuning->filters; other < policy; other++)
        if (other->shape == policy->shape && (other->cluster > 1) == (policy->cluster > 1) &&
            !other->slices == !policy->slices)
            return false;
    return true;
}

#endif
