/* How a node's keys become digits. A range of keys is cut into steps, and those into DIGITS equal parts. Steps are
 * even, unless the keys crowd around some centre: then they grow with the distance from it, as floats do. Where
 * floats themselves are spread evenly, even steps would be wasted on tiny ones, so those are squeezed into one. */
#ifndef CPRIM_SORT_KERNELS_SPLIT_H
#define CPRIM_SORT_KERNELS_SPLIT_H

#include "sort/kernels/items.h"

#include "simt/squeeze.h"

#define STEP_BITS 15  /* even steps are at most 2^15 */
#define OCTAVE_BITS 7 /* growing ones are 2^7 for each doubling, which gives the centre a digit of its own */
#define SCALE_BITS 22 /* of the fraction that turns steps into digits */
#define SAMPLE_MARGIN 64
#define VOTERS 128
#define SQUEEZES (FORMAT != 0 && !BIT_RANGE)

struct split {
    struct key_range range;
    struct squeeze squeeze;
    bits_t centre;
    bool centred;
    u32 shift, centre_step, scale;
};

FN u32 key_length(bits_t key) { return ITEM_BYTES == 8 ? 64 - leading_zeros_64(key) : 32 - leading_zeros((u32)key); }

FN u32 growing_steps(bits_t distance) {
    const u32 length = key_length(distance);
    const u32 leading = (u32)(distance << (KEY_BITS - length) % KEY_BITS >> (KEY_BITS - 1 - OCTAVE_BITS));
    return (length << OCTAVE_BITS) + leading % (1 << OCTAVE_BITS);
}

/* The least distance that is so many steps away or more. */
FN bits_t growing_distance(u32 steps) {
    const u32 length = steps >> OCTAVE_BITS, leading = steps % (1 << OCTAVE_BITS) + (1 << OCTAVE_BITS);
    if (length == 0) return steps > 0;
    if (length > OCTAVE_BITS) return (bits_t)leading << (length - 1 - OCTAVE_BITS);
    return ((leading - 1) >> (OCTAVE_BITS + 1 - length)) + 1;
}

FN struct squeeze no_squeeze() {
    const struct squeeze squeeze = {0, 0};
    return squeeze;
}

FN bits_t squeezed(struct squeeze squeeze, bits_t key) { return SQUEEZES ? squeezed_key(squeeze, key) : key; }
FN bits_t width_of(struct key_range range, struct squeeze squeeze) {
    return squeezed(squeeze, range.high) - squeezed(squeeze, range.low);
}

FN bool holds_zero(struct key_range range) {
    return SQUEEZES && range.low <= key_of(0, item_order()) && key_of(0, item_order()) <= range.high;
}

/* It makes only `ways` digits, unless all of them would isolate some keys. */
FN struct split split_of(struct key_range range, bool centred, bits_t centre, struct squeeze squeeze, u32 ways) {
    const bits_t width = width_of(range, squeeze);
    const u32 shift = key_length(width >> STEP_BITS), below = growing_steps(centre - range.low);
    const u32 last = centred ? below + growing_steps(range.high - centre) : (u32)(width >> shift);
    const struct split split = {range,
                                squeeze,
                                centre,
                                centred,
                                shift,
                                below,
                                ((centred || shift == 0 ? DIGITS : ways) << SCALE_BITS) / (last + 1)};
    return split;
}

/* Keys outside the range go with its ends. `centred` is the split's, and a constant in loops. */
FN u32 digit_of(const struct split *split, bool centred, bits_t key) {
    key = min_key(max_key(key, split->range.low), split->range.high);
    const struct key_range below = {split->range.low, key};
    if (!centred) return (u32)(width_of(below, split->squeeze) >> split->shift) * split->scale >> SCALE_BITS;
    const u32 steps = growing_steps(max_key(key, split->centre) - min_key(key, split->centre));
    return (key < split->centre ? split->centre_step - steps : split->centre_step + steps) * split->scale >> SCALE_BITS;
}

FN void find_digits(const struct sort_params *params, const struct split *split, const bits_t *bits, u32 *digits) {
    bits_t keys[ITEMS];
    UNROLL
    for (u32 item = 0; item < ITEMS; item++) keys[item] = item_key(params, bits[item]);
    if (split->centred) {
        UNROLL
        for (u32 item = 0; item < ITEMS; item++) digits[item] = digit_of(split, true, keys[item]);
    } else {
        UNROLL
        for (u32 item = 0; item < ITEMS; item++) digits[item] = digit_of(split, false, keys[item]);
    }
}

/* The least key that has this digit or a greater one. The range must have keys on both sides of it. */
FN bits_t first_key(const struct split *split, u32 digit) {
    const u32 step = ((digit << SCALE_BITS) + split->scale - 1) / split->scale;
    if (!split->centred) {
        const bits_t key = squeezed(split->squeeze, split->range.low) + ((bits_t)step << split->shift);
        return key > split->squeeze.first ? key + split->squeeze.width : key;
    }
    if (step >= split->centre_step) return split->centre + growing_distance(step - split->centre_step);
    return split->centre - growing_distance(split->centre_step - step + 1) + 1;
}

/* Whether each digit stands for one of these keys at most. */
FN bool separates(const struct split *split, struct key_range keys) {
    return split->range.high - split->range.low < DIGITS && keys.low >= split->range.low &&
           keys.high <= split->range.high;
}

/* A range that should hold nearly all keys of which this is a sample's. */
FN struct key_range widened_sample(struct key_range sample, struct key_range limits, struct squeeze squeeze) {
    const bits_t width = width_of(sample, squeeze);
    const bits_t margin = width < DIGITS ? (DIGITS - 1 - width) / 2 : width / SAMPLE_MARGIN;
    sample.low -= min_key(margin, sample.low - limits.low);
    sample.high += min_key(margin, limits.high - sample.high);
    return sample;
}

FN struct squeeze squeeze_of(struct key_range sample) {
    if (!SQUEEZES) return no_squeeze();
    const bits_t zero = key_of(0, item_order());
    const bits_t size = max_key(max_key(sample.high, zero) - zero, zero - min_key(sample.low, zero));
    return squeeze_for(range_of(0, rank_of(zero + max_key(min_key(size, FORMAT), 1), 0)), item_order());
}

/* A split that suits an even sample of a node's keys. Where `range` says nothing, the sample's own takes its place. The
 * centre is an end of the sample if a quarter lies within a digit of it, or else any key that has half so near. */
FN struct split sampled_split(struct team *team, const struct sort_params *params, const item_t *keys, i64 count,
                              struct key_range range, bool range_is_known, u32 ways) {
    const bits_t key = item_key(params, keys[(count - 1) * thread_index() / (THREADS - 1)]);
    const bits_t any = item_key(params, keys[count / 2]);
    struct key_range sample = {key, key};
    sample = block_key_range(team, sample);
    struct squeeze squeeze = squeeze_of(sample);

    const bits_t near = width_of(range_is_known ? range : sample, no_squeeze()) / DIGITS;
    const bool tiny = key - squeeze.first <= squeeze.width && key != key_of(0, item_order());
    u32 votes = (u32)(key - sample.low < near) | (u32)(sample.high - key < near) << 8 |
                (u32)(max_key(key, any) - min_key(key, any) < near) << 16 | (u32)tiny << 24;
    votes = block_sum(team, thread_index() % (THREADS / VOTERS) ? 0 : votes);
    const u32 low = votes & 0xff, high = votes >> 8 & 0xff, around_any = votes >> 16 & 0xff, squeezable = votes >> 24;
    const bool at_end = max_u32(low, high) >= VOTERS / 4, centred = at_end || around_any >= VOTERS / 2;
    if (centred || squeezable > VOTERS / 8) squeeze = no_squeeze();
    if (!range_is_known) range = widened_sample(sample, range, squeeze);
    const bits_t centre = !at_end ? any : low >= high ? sample.low : sample.high;
    return split_of(range, centred, min_key(max_key(centre, range.low), range.high), squeeze, ways);
}

#endif
