/* The form of the policies in reduce.h, scan.h and runs.h, and what they share. */
#ifndef CPRIM_TUNING_TILES_H
#define CPRIM_TUNING_TILES_H

#include "tuning/form.h"

/* The first row of a table that has room for an item applies, and the last has room for any. */
struct tile_policy {
    u32 max_bytes; /* that an item takes in shared memory, with its key */
    u32 threads;
    u32 items;  /* of a lane in one round: up to 32, and best an odd number of vectors */
    u32 rounds; /* of a warp in one tile */
    u32 blocks; /* on a multiprocessor, as far as they fit */
};

/* A tile waits some microseconds for its prefix, so the speed of a large input depends on how much of it waits at once:
 * the rows for those fill shared memory. */
struct tile_tuning {
    const struct tile_policy *small, *large;
    i64 small_bytes;     /* of input */
    u32 lookahead_bytes; /* of input that is on its way into the L2 cache, ahead of the tiles that are being read */
};

/* clang-format off */
static const struct parameter tile_policy_parameters[] = {
    FIXED(tile_policy, max_bytes),
    TUNED(tile_policy, threads, 64, 128, 256, 384, 512, 1024),
    TUNED(tile_policy, items, 1, 2, 3, 5, 6, 7, 10, 12, 14, 18, 20, 24, 28, 32),
    TUNED(tile_policy, rounds, 1, 2, 3, 4, 6, 8),
    TUNED(tile_policy, blocks, 1, 2, 3, 4, 5, 6, 8, 10, 12, 16),
    {},
};

static const struct parameter tile_parameters[] = {
    TABLE(tile_tuning, small, tile_policy_parameters),
    TABLE(tile_tuning, large, tile_policy_parameters),
    TUNED(tile_tuning, lookahead_bytes, 1 << 20, 2 << 20, 4 << 20, 8 << 20, 16 << 20),
    {},
};
/* clang-format on */

/* Measured on an H100 80GB HBM3. */
enum {
    SLOT_BYTES = 128,              /* a cache line each, so that a write disturbs only those who wait for it */
    BYTES_PER_SLOT = 64,           /* but at least so many bytes of input for each byte of them */
    MAX_LOOKAHEAD_ITEMS = 2 << 20, /* the wider results of narrow items would push more out of the cache */
    SLOTS_AHEAD = 128,
    CLEAR_THREADS = 256
};

#endif
