/* What the host needs to know of search.h. */
#ifndef CPRIM_SIMT_SEARCH_SHAPE_H
#define CPRIM_SIMT_SEARCH_SHAPE_H

#include "simt/base.h"

#define LEAST_OWN 32
#define SEARCH_BYTES(own, key_bytes) ((own) * ((key_bytes) + 8) + 16)

/* The fewest keys for each block with which the rows need no more than `blocks`; or 0 if that is more than `most`. */
FN u32 own_keys(i64 rows, i64 row_items, i64 blocks, u32 most) {
    for (u32 own = LEAST_OWN; own <= most; own *= 2)
        if (rows * divide_up(row_items, own) <= blocks) return own;
    return 0;
}

#endif
