/* The unsigned integer whose bits a sort looks at. Define ITEM_BYTES first. */
#ifndef CPRIM_SORT_KERNELS_RADIX_KEY_H
#define CPRIM_SORT_KERNELS_RADIX_KEY_H

#include "simt/key.h"

/* It has the order of key_of, but any part of it can be told from the same part of the item: the bits of a negative
 * float are inverted, those of NaN are all set, and other items of a signed type have their top bit flipped. */
FN bits_t radix_key(bits_t bits, struct order order) {
    bits_t key = ascending_key_of(bits, order);
    if (order.infinity) key = key > SIGN_BIT + order.infinity ? ITEM_MASK : key - (key < SIGN_BIT);
    return order.smallest ? key ^ ITEM_MASK : key;
}

#endif
