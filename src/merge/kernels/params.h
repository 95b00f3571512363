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

#define CHECKSUM_WORDS 2
#define MAX_FEW_BLOCKS 160

struct checksum {
    alignas(8) u32 words[CHECKSUM_WORDS];
};

/* For few.c and few_check.c. */
struct merge_few {
    struct pairs input, output;
    struct pairs placed;   /* the output, unless that is the input */
    struct checksum *sums; /* of each block of the first */
    u32 count;
};

#endif
