/* What the host tells the kernels of batched copy.
 *
 * Each copy is some grains of work, and blocks share out the grains of the whole batch. A tile is as many copies as the
 * copy kernel has threads, and a region is the tiles that one block of the measuring kernel adds up. */
#ifndef CPRIM_COPY_KERNELS_PARAMS_H
#define CPRIM_COPY_KERNELS_PARAMS_H

#include "copy/kernels/batch.h"

/* How the copy kernel learns of the batch. */
enum copy_mode {
    MEASURED, /* after the measuring kernel */
    ONE_TILE, /* by itself */
    LISTED    /* from its parameters */
};

enum { MAX_REGIONS = 256, MAX_LISTED = 160 /* fills the 4 KiB of parameters */ };

/* In scratch memory, where an u64 for each tile follows: the grains from its region's start to its own end. */
struct measures {
    u64 region_grains[MAX_REGIONS];
    u64 taken; /* grains, after each block's first share */
};

struct copy_params {
    struct batch batch;
    struct measures *measures;
    u32 tiles, region_tiles, regions;
};

struct listed_params {
    struct copy_params common;
    struct copy copies[MAX_LISTED];
};

#endif
