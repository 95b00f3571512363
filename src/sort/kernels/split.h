/* How a node's keys become digits. A range of keys is cut into steps, and those into DIGITS equal parts. Steps are
 * even, unless the keys crowd around some centre: then they grow with the distance from it, as floats do. Floats
 * themselves are first straightened, or even steps would be wasted on tiny ones.
 *
 * Where equal parts would still be uneven, the split has a fit: the steps are cut into PIECES, and each of those gets
 * digits for its share of the keys, and one more for its most frequent key. */
#ifndef CPRIM_SORT_KERNELS_SPLIT_H
#define CPRIM_SORT_KERNELS_SPLIT_H

#include "sort/kernels/floats.h"

#define STEP_BITS (AHEAD ? 22 : 15) /* of an even step; two digits need more */
#define OCTAVE_BITS 7               /* growing ones are 2^7 for each doubling */
#define SCALE_BITS 22               /* of the fraction that turns steps into digits */
#define PIECE_SPAN ((DIGITS << SCALE_BITS) / PIECES)
#define LINE_UNIT 256 /* a digit, in the lines of a fit */

struct split {
    struct key_range range;
    bits_t knee, centre;
    bool centred, fitted; /* the first only with the second */
    u32 shift, centre_step, scale;
    u32 base; /* added to scaled steps where digits divide one of level 0; see ahead.h */
};

/* It lies in shared memory, where a warp reads any 32 pieces at once. */
struct fit {
    u32 lines[PIECES];       /* the piece's first digit, and above it how many it has */
    bits_t frequent[PIECES]; /* or BEST_KEY */
};

FN u32 key_length(bits_t key) { return ITEM_BYTES == 8 ? 64 - leading_zeros_64(key) : 32 - leading_zeros((u32)key); }

FN u32 growing_steps(bits_t distance) {
    const u32 length = key_length(distance);
    const u32 leading = (u32)(distance << (KEY_BITS - length) % KEY_BITS >> (KEY_BITS - 1 - OCTAVE_BITS));
    return (length << OCTAVE_BITS) + leading % (1 << OCTAVE_BITS);
}

FN bits_t width_of(struct key_range range, bits_t knee) {
    return straightened(knee, range.high) - straightened(knee, range.low);
}

/* Whether it pays to make all DIGITS, as they isolate many keys. */
FN bool is_narrow(bits_t width) { return width < DIGITS * DIGITS / 2; }

/* It makes only `ways` digits of a wide range. */
FN struct split split_of(struct key_range range, bool centred, bits_t centre, bits_t knee, u32 ways) {
    if (FLOAT_KEYS && knee) range = without_nans(range);
    const bits_t width = width_of(range, knee);
    const u32 shift = key_length(width >> STEP_BITS), below = growing_steps(centre - range.low);
    const u32 last = centred ? below + growing_steps(range.high - centre) : (u32)(width >> shift);
    const u32 scale = ((is_narrow(width) ? DIGITS : ways) << SCALE_BITS) / (last + 1);
    const struct split split = {range, knee, centre, centred, false, shift, below, scale, 0};
    return split;
}

/* The key's digit without a fit, and SCALE_BITS of fraction. Keys outside the range go with its ends. `centred` is the
 * split's, and a constant in loops. */
FN u32 scaled_step(const struct split *split, bool centred, bits_t key) {
    key = min_key(max_key(key, split->range.low), split->range.high);
    const struct key_range below = {split->range.low, key};
    const u32 base = AHEAD ? split->base : 0;
    if (!centred) return (u32)(width_of(below, split->knee) >> split->shift) * split->scale + base;
    const u32 steps = growing_steps(max_key(key, split->centre) - min_key(key, split->centre));
    return (key < split->centre ? split->centre_step - steps : split->centre_step + steps) * split->scale;
}

FN u32 fitted_digit(const struct fit *fit, u32 step, bits_t key) {
    const u32 line = fit->lines[step / PIECE_SPAN], along = low_half(step / (PIECE_SPAN >> 16));
    const bits_t frequent = fit->frequent[step / PIECE_SPAN];
    const u32 digit = ((line << 16) + along * high_half(line)) / (LINE_UNIT << 16);
    return add_if(add_key_at_least(digit, 1, key, frequent), 1, key > frequent);
}

/* The digits of `count` keys. `fitted` is the split's, and a constant in loops. */
FN void digits_of(const struct split *split, const struct fit *fit, bool fitted, const bits_t *keys, u32 count,
                  u32 *digits) {
    if (fitted && split->centred) {
        UNROLL
        for (u32 at = 0; at < count; at++) digits[at] = scaled_step(split, true, keys[at]);
    } else {
        UNROLL
        for (u32 at = 0; at < count; at++) digits[at] = scaled_step(split, false, keys[at]);
    }
    UNROLL
    for (u32 at = 0; at < count; at++)
        digits[at] = fitted ? fitted_digit(fit, digits[at], keys[at]) : digits[at] >> SCALE_BITS;
}

FN void find_digits(const struct sort_params *params, const struct split *split, const struct fit *fit,
                    const bits_t *bits, u32 *digits) {
    bits_t keys[ITEMS];
    UNROLL
    for (u32 item = 0; item < ITEMS; item++) keys[item] = item_key(params, bits[item]);
    if (split->fitted)
        digits_of(split, fit, true, keys, ITEMS, digits);
    else
        digits_of(split, fit, false, keys, ITEMS, digits);
}

/* Those of `keys` that have this digit, as some must. Both ends are found by halving. */
FN struct key_range keys_with_digit(const struct split *split, const struct fit *fit, struct key_range keys,
                                    u32 digit) {
    struct key_range found = {keys.high, keys.low};
    NO_UNROLL
    for (bits_t step = (bits_t)1 << key_length((keys.high - keys.low) / 2); step; step /= 2) {
        const bits_t probes[2] = {found.low - min_key(step, found.low - keys.low),
                                  found.high + min_key(step, keys.high - found.high)};
        u32 digits[2];
        digits_of(split, fit, split->fitted, probes, 2, digits);
        if (digits[0] >= digit) found.low = probes[0];
        if (digits[1] <= digit) found.high = probes[1];
    }
    return found;
}

/* Whether each digit stands for one of these keys at most. */
FN bool separates(const struct split *split, struct key_range keys) {
    return split->range.high - split->range.low < DIGITS && keys.low >= split->range.low &&
           keys.high <= split->range.high;
}

#endif
