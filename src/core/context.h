#ifndef CPRIM_CORE_CONTEXT_H
#define CPRIM_CORE_CONTEXT_H

#include <cprim/core.h>

struct cprim_context {
    struct gpu *gpu; /* null for the CPU */

    /* Tests and tuners set this to run a policy other than the architecture's own. */
    const struct topk_tuning *topk_tuning;
    const struct tile_tuning *tile_tuning;
    const struct tile_policy *tile_policy; /* one row, whatever the item and the count */
    const struct map_tuning *map_tuning;
    const struct copy_tuning *copy_tuning;
    const struct sort_tuning *sort_tuning;
    const struct merge_tuning *merge_tuning;
    const struct lu_tuning *lu_tuning;
};

#endif
