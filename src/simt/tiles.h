/* What the host and the kernels of reductions, scans and runs agree on. */
#ifndef CPRIM_SIMT_TILES_H
#define CPRIM_SIMT_TILES_H

#include "simt/base.h"

/* The values of OPERATOR: those of cprim_op, and the user's. */
#define OP_SUM 0
#define OP_PRODUCT 1
#define OP_MIN 2
#define OP_MAX 3
#define OP_AND 4
#define OP_OR 5
#define OP_XOR 6
#define OP_ARGMIN 7
#define OP_ARGMAX 8
#define OP_USER 9

/* Into an array of 32- or 64-bit integers. */
FN void write_index(void *indices, bool wide, i64 at, i64 index) {
    if (wide)
        ((i64 *)indices)[at] = index;
    else
        ((i32 *)indices)[at] = (i32)index;
}

/* One item of any type. */
struct any_item {
    u64 words[32];
};

/* What a struct takes in shared memory: whole words. Lanes would meet in the banks if a large one took an even number
 * of vectors. */
#define MAX_SMALL_BYTES 16
#define STRUCT_PITCH(bytes) (((bytes) + 3) / 4 * 4 + ((bytes) > 32 && ((bytes) + 3) / 4 % 8 == 0) * 16)

/* A launch's tiles, and the state by which they find their prefixes: a slot for the ticket counter, then one for each
 * group of tiles, then one for each tile. It starts out as zeros. A lone block or cluster has none. */
struct tiles {
    u64 *state;
    u32 count;
    u32 slot_words;               /* from one slot to the next */
    u32 tiles_ahead, slots_ahead; /* how far beyond its own a block fetches these into the L2 cache */
};

#define TILE_GROUP 32
#define SLOT_WORDS(value_bytes) (((value_bytes) + 7) / 8 * 2) /* that are used */

#define TALLY_BYTES(value_bytes) (((value_bytes) + 31) / 16 * 16)

/* Shared memory has this much for the block, and then a stage for each warp. A tally points to a struct that stays
 * there: `pitch` is what that takes, and else 0. */
#define BLOCK_SHARED_BYTES(threads, clustered, value_bytes, pitch)                                                     \
    ((((threads) / 32 + 1 + (clustered) * MAX_CLUSTER) * TALLY_BYTES((pitch) ? 8 : (value_bytes)) +                    \
      ((threads) / 32 + TILE_GROUP + 2) * (pitch) + 16 + 127) /                                                        \
     128 * 128)

struct clear_params {
    u64 *words;
    u32 pairs;
};

#endif
