/* Results that stay in shared memory are not packed. A warp picks them, in their order. */
#ifndef CPRIM_SIMT_PICKS_H
#define CPRIM_SIMT_PICKS_H

#include "simt/write_structs.h"

/* It counts from the start of the block's shared memory. */
FN pick_t pick_of(const struct block_shared *shared, const in_t *item) {
    return (pick_t)((const char *)item - (const char *)shared);
}

/* For one lane. The first result of a warp gets the prefix, or is the prefix if the warp `has_no_part` in it. */
FN void prefix_first_pick(struct block_shared *shared, pick_t *picks, struct tally prefix, bool has_no_part) {
    if (prefix.filled && has_no_part) picks[0] = pick_of(shared, prefix.value);
    if (prefix.filled && !has_no_part) prepend(prefix.value, (in_t *)((char *)shared + picks[0]));
}

#endif
