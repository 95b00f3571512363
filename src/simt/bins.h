/* The step that all counting sorts in shared memory share. */
#ifndef CPRIM_SIMT_BINS_H
#define CPRIM_SIMT_BINS_H

#include "simt/team.h"

/* Given the counts of each thread's `bins` neighbouring bins, finds where those start. Returns the thread's greatest
 * count. It is a barrier too. */
FN u32 bin_starts(struct team *team, const u32 *counts, u32 bins, u32 *starts) {
    u32 sum = 0, fullest = 0;
    UNROLL
    for (u32 at = 0; at < bins; at++) sum += counts[at];
    u32 start = team_exclusive_sum(team, sum, &sum);
    UNROLL
    for (u32 at = 0; at < bins; at++) {
        starts[at] = start;
        start += counts[at];
        fullest = max_u32(fullest, counts[at]);
    }
    return fullest;
}

#endif
