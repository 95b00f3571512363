/* What the host passes to the scan kernel. */
#ifndef CPRIM_SCAN_KERNELS_PARAMS_H
#define CPRIM_SCAN_KERNELS_PARAMS_H

#include "simt/tiles.h"

struct scan_params {
    struct tiles tiles;
    const void *in;
    void *out;
    i64 count;
    bool has_initial;
    struct any_item first; /* as a value: the initial one, or else the identity that an exclusive scan starts with */
};

#endif
