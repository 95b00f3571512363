/* Keys of floats grow as the logarithm of the size does, and half of them belong to tiny numbers, which few items have.
 * Even cuts need keys that are spread more as the items are. All that is done here keeps the order. */
#ifndef CPRIM_SORT_KERNELS_FLOATS_H
#define CPRIM_SORT_KERNELS_FLOATS_H

#include "sort/kernels/items.h"

#include "simt/halves.h"
#include "simt/squeeze.h"

#define FLOAT_KEYS (FORMAT != 0 && !BIT_RANGE)
#define OCTAVE octave_of(item_order())
#define ZERO_KEY key_of(0, item_order())

/* The bits of the float without its sign. */
FN bits_t size_of_key(bits_t key) { return max_key(key, ZERO_KEY) - min_key(key, ZERO_KEY); }

FN bool spans_octaves(struct key_range range) { return FLOAT_KEYS && range.high - range.low >= 2 * OCTAVE; }

FN struct key_range without_nans(struct key_range range) {
    const struct key_range numbers = {max_key(range.low, ZERO_KEY - FORMAT), min_key(range.high, ZERO_KEY + FORMAT)};
    return numbers;
}

/* The least among the block's keys, of which some must be other than zero. It is a barrier too. */
FN bits_t least_size(struct team *team, const bits_t *keys, u32 count) {
    struct key_range sizes = {BEST_KEY, 0};
    UNROLL
    for (u32 at = 0; at < count; at++) sizes.low = min_key(sizes.low, size_of_key(keys[at]) - 1);
    return block_key_range(team, sizes).low + 1;
}

/* Closes the gaps on both sides of zero in which a tile has no keys, so unequal ones stay so. Returns the new range. */
FN struct key_range close_gaps(struct team *team, bits_t *keys, struct key_range range) {
    if (!spans_octaves(range) || range.low > ZERO_KEY || range.high < ZERO_KEY) return range;
    const bits_t gap = least_size(team, keys, ITEMS) - 1;
    const struct squeeze squeeze = {ZERO_KEY - gap, 2 * gap};
    UNROLL
    for (u32 item = 0; item < ITEMS; item++) keys[item] = squeezed_key(squeeze, keys[item]);
    const struct key_range closed = {squeezed_key(squeeze, range.low), squeezed_key(squeeze, range.high)};
    return closed;
}

/* How many floats lie from the knee to its sum with this size. Halves count as floats with more digits. */
#if ITEM_BYTES == 8
FN bits_t steps_past(bits_t knee, bits_t size) {
    double addends[2];
    COPY_BYTES(&addends[0], &knee, sizeof knee);
    COPY_BYTES(&addends[1], &size, sizeof size);
    addends[0] += addends[1];
    COPY_BYTES(&size, &addends[0], sizeof size);
    return size - knee;
}
#else
FN bits_t steps_past(bits_t knee, bits_t size) {
    const u32 unit = (F32_FORMAT & -F32_FORMAT) / max_u32(OCTAVE, 1);
    return bits_of_float(float_of_bits(knee * unit) + float_of_bits(size * unit)) - knee * unit;
}
#endif

/* A stand-in for the key that grows as the number itself does, up to the size `knee`, and then as its logarithm.
 * Neighbours may share one, and only differences mean anything. A knee of 0 leaves keys as they are; any other
 * takes no NaN. */
FN bits_t straightened(bits_t knee, bits_t key) {
    if (!FLOAT_KEYS) return key;
    const bits_t steps = steps_past(knee, size_of_key(key));
    return !knee ? key : key < ZERO_KEY ? 0 - steps : steps;
}

#endif
