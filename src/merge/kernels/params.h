/* What the host and the merging kernels share. */
#ifndef CPRIM_MERGE_KERNELS_PARAMS_H
#define CPRIM_MERGE_KERNELS_PARAMS_H

#include "simt/base.h"

struct pairs {
    void *keys, *values;
};

/* One pass. It merges each group of `ways` sorted runs. A block makes one tile of the result, from the piece of each
 * run that lies between two cuts. */
struct merge_pass {
    struct pairs source, destination;
    struct pairs second; /* if it has keys, there are two runs, and this is the second, or the first again */
    i64 count, run;      /* the items of all runs, and of each but the last */
    u32 ways;
    u32 tiles, group_tiles;
    u32 lead;  /* a block prefetches the tile that comes so many later; or 0 */
    i64 *cuts; /* where each tile starts in each run; null if blocks search for themselves */

    /* A comparison that is no order can give cuts that cross. The first pass to see that leaves its number here, and
     * later ones do nothing. A last launch then copies that pass's source, which is complete, to the output. */
    u32 *broken;
    u32 number; /* counts from 1; the last launch has no ways */
};

/* The two launches of few.c. */
struct merge_few {
    struct pairs input, spare, output;
    u16 *places;
    u32 count;
    bool moves; /* in the second */
};

/* The shared memory for one search of cut_many.h. */
#define CUT_BYTES(ways, probes, key_bytes) (((ways) * (32 + (probes) * (key_bytes)) + 31) / 32 * 32)

/* Threads do not straddle two merges, so each merge but the first may leave a thread partly idle. Tiles start at
 * whole sectors. */
FN u32 merged_tile(u32 threads, u32 items, u32 ways) { return (threads - (ways / 2 - 1)) * items / 32 * 32; }

#endif
