/* A key and a 32-bit place as one integer: the greater rank is the better item, and no two items share a rank.
 * Define ITEM_BYTES first. */
#ifndef CPRIM_SIMT_RANK_H
#define CPRIM_SIMT_RANK_H

#include "simt/key.h"
#include "simt/warp.h"

#if ITEM_BYTES == 8
typedef unsigned __int128 rank_t;

FN bits_t warp_min_key(bits_t key) { return warp_min_64(key); }
FN bits_t warp_max_key(bits_t key) { return ~warp_min_64(~key); }
FN u32 bit_length(rank_t rank) {
    return rank >> 64 ? 128 - leading_zeros_64((u64)(rank >> 64)) : 64 - leading_zeros_64((u64)rank);
}
#else
typedef u64 rank_t;

FN bits_t warp_min_key(bits_t key) { return warp_min(key); }
FN bits_t warp_max_key(bits_t key) { return warp_max(key); }
FN u32 bit_length(rank_t rank) { return 64 - leading_zeros_64(rank); }
#endif

#define BEST_KEY (~(bits_t)0)
#define BEST_PLACE (~0u)

FN rank_t rank_of(bits_t key, u32 place) { return (rank_t)key << 32 | place; }
FN bits_t key_in(rank_t rank) { return (bits_t)(rank >> 32); }
FN u32 place_in(rank_t rank) { return (u32)rank; }

FN bits_t min_key(bits_t a, bits_t b) { return a < b ? a : b; }
FN bits_t max_key(bits_t a, bits_t b) { return a > b ? a : b; }
FN rank_t min_rank(rank_t a, rank_t b) { return a < b ? a : b; }
FN rank_t max_rank(rank_t a, rank_t b) { return a > b ? a : b; }

FN rank_t warp_min_rank(rank_t rank) {
    const bits_t key = warp_min_key(key_in(rank));
    return rank_of(key, warp_min(key_in(rank) == key ? place_in(rank) : BEST_PLACE));
}

#endif
