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

/* In items of 4 bytes. */
static inline i64 longest_row(const struct filter_policy *policy) {
    return policy->shape->loads ? policy->max_row_bytes / 4
                                : (i64)policy->shape->team * policy->shape->held * policy->cluster;
}

#endif
