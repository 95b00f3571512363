/* The library's one order, as unsigned keys: the greater key is the better item. -0 and +0 share a key, as do all NaNs,
 * which lie just beyond +inf. Keys have no gaps, so key + 1 is the next value. Define ITEM_BYTES first. */
#ifndef CPRIM_SIMT_KEY_H
#define CPRIM_SIMT_KEY_H

#include "simt/base.h"

/* An item in memory, and its bits or key in a register. */
#if ITEM_BYTES == 1
typedef u8 item_t;
typedef u32 bits_t;
#elif ITEM_BYTES == 2
typedef u16 item_t;
typedef u32 bits_t;
#elif ITEM_BYTES == 4
typedef u32 item_t;
typedef u32 bits_t;
#else
typedef u64 item_t;
typedef u64 bits_t;
#endif

#define ITEM_BITS (8 * ITEM_BYTES)
#define SIGN_BIT ((bits_t)1 << (ITEM_BITS - 1))
#define ITEM_MASK (SIGN_BIT | (SIGN_BIT - 1))

FN bits_t min_key(bits_t a, bits_t b) { return a < b ? a : b; }
FN bits_t max_key(bits_t a, bits_t b) { return a > b ? a : b; }

FN bits_t ascending_key_of(bits_t bits, struct order order) {
    if (order.infinity) {
        const bits_t nan = (bits_t)order.infinity + 1, size = bits & (SIGN_BIT - 1);
        const bool negative = !order.magnitude && (bits_t)(bits - SIGN_BIT) < nan;
        return negative ? SIGN_BIT - size : SIGN_BIT + (size < nan ? size : nan);
    }
    if (!order.is_signed) return bits;
    if (order.magnitude) return bits & SIGN_BIT ? (0 - bits) & ITEM_MASK : bits;
    return bits ^ SIGN_BIT;
}

FN bits_t key_of(bits_t bits, struct order order) {
    return ascending_key_of(bits, order) ^ (order.smallest ? ITEM_MASK : 0);
}

/* One item with this key: +0 for both zeros, one NaN for all, the non-negative one of a magnitude. */
FN bits_t bits_of(bits_t key, struct order order) {
    key ^= order.smallest ? ITEM_MASK : 0;
    if (order.infinity) return key >= SIGN_BIT ? key - SIGN_BIT : SIGN_BIT | (SIGN_BIT - key);
    return order.is_signed && !order.magnitude ? key ^ SIGN_BIT : key;
}

/* Whether other items share the key of `bits`, a result of bits_of, so that the true bits must be read again. */
FN bool shares_key(bits_t bits, struct order order) {
    return order.magnitude || (order.infinity && (bits == 0 || bits == (bits_t)order.infinity + 1));
}

/* The worst number of the type, which fills unused output slots. */
FN bits_t worst_number(struct order order) {
    if (order.magnitude && !order.smallest) return 0;
    if (order.infinity) return (bits_t)order.infinity | (order.smallest ? 0 : SIGN_BIT);
    if (!order.is_signed) return order.smallest ? ITEM_MASK : 0;
    return order.smallest && !order.magnitude ? SIGN_BIT - 1 : SIGN_BIT;
}

/* The item with the lowest key. A NaN is even worse than +inf when the smallest are wanted. */
FN bits_t worst_item(struct order order) { return worst_number(order) + (order.infinity && order.smallest); }

#endif
