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
FN void shared_store_key(bits_t *slot, bits_t key) { shared_store_64(slot, key); }
FN u32 add_key_at_least(u32 count, u32 amount, bits_t a, bits_t b) { return a >= b ? count + amount : count; }
FN u32 add_rank_greater(u32 count, rank_t a, rank_t b) { return count + (a > b); }
FN u32 bit_length(rank_t rank) {
    return rank >> 64 ? 128 - leading_zeros_64((u64)(rank >> 64)) : 64 - leading_zeros_64((u64)rank);
}
#else
typedef u64 rank_t;

FN bits_t warp_min_key(bits_t key) { return warp_min(key); }
FN bits_t warp_max_key(bits_t key) { return warp_max(key); }
FN void shared_store_key(bits_t *slot, bits_t key) { shared_store(slot, key); }
FN u32 add_key_at_least(u32 count, u32 amount, bits_t a, bits_t b) { return add_at_least(count, amount, a, b); }
FN u32 add_rank_greater(u32 count, rank_t a, rank_t b) { return add_greater_64(count, a, b); }
FN u32 bit_length(rank_t rank) { return 64 - leading_zeros_64(rank); }
#endif

#define BEST_KEY (~(bits_t)0)
#define BEST_PLACE (~0u)

FN rank_t rank_of(bits_t key, u32 place) { return (rank_t)key << 32 | place; }
FN bits_t key_in(rank_t rank) { return (bits_t)(rank >> 32); }
FN u32 place_in(rank_t rank) { return (u32)rank; }

FN rank_t min_rank(rank_t a, rank_t b) { return a < b ? a : b; }
FN rank_t max_rank(rank_t a, rank_t b) { return a > b ? a : b; }

/* Both ends are included. */
struct __attribute__((aligned(16))) range {
    rank_t low, high;
};

FN struct range range_of(rank_t low, rank_t high) {
    const struct range range = {low, high};
    return range;
}

FN struct range empty_range() { return range_of(rank_of(BEST_KEY, BEST_PLACE), 0); }
FN struct range whole_range() { return range_of(0, rank_of(BEST_KEY, BEST_PLACE)); }
FN bool in_range(struct range range, rank_t rank) { return rank >= range.low && rank <= range.high; }
FN struct range widened(struct range range, rank_t rank) {
    return range_of(min_rank(range.low, rank), max_rank(range.high, rank));
}

/* The least shift that maps the range to fewer than `bins` values, a power of two. */
FN u32 shift_for(struct range range, u32 bins) { return bit_length((range.high - range.low) / bins); }

FN rank_t warp_min_rank(rank_t rank) {
    const bits_t key = warp_min_key(key_in(rank));
    return rank_of(key, warp_min(key_in(rank) == key ? place_in(rank) : BEST_PLACE));
}

/* The range that covers those of all lanes. */
FN struct range warp_range(struct range range) {
    const bits_t high = warp_max_key(key_in(range.high));
    return range_of(warp_min_rank(range.low),
                    rank_of(high, warp_max(key_in(range.high) == high ? place_in(range.high) : 0)));
}

#endif
