/* How a node's keys become digits. A range of keys is cut into steps, and those into DIGITS equal parts. Steps are
 * even, unless the keys crowd around some centre: then they grow with the distance from it, as floats do. */
#ifndef CPRIM_SORT_KERNELS_SPLIT_H
#define CPRIM_SORT_KERNELS_SPLIT_H

#include "sort/kernels/items.h"

#define STEP_BITS 15  /* even steps are at most 2^15 */
#define OCTAVE_BITS 7 /* growing ones are 2^7 for each doubling, which gives the centre a digit of its own */
#define SCALE_BITS 22 /* of the fraction that turns steps into digits */
#define SAMPLE_MARGIN 64
#define VOTERS 256
#define VOTE_BITS 10

struct split {
    struct key_range range;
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

FN struct split split_of(struct key_range range, bool centred, bits_t centre) {
    const u32 shift = key_length((range.high - range.low) >> STEP_BITS), below = growing_steps(centre - range.low);
    const u32 last = centred ? below + growing_steps(range.high - centre) : (u32)((range.high - range.low) >> shift);
    const struct split split = {range, centre, centred, shift, below, (DIGITS << SCALE_BITS) / (last + 1)};
    return split;
}

/* Keys outside the range go with its ends. `centred` is the split's, and a constant in loops. */
FN u32 digit_of(const struct split *split, bool centred, bits_t key) {
    key = min_key(max_key(key, split->range.low), split->range.high);
    if (!centred) return (u32)((key - split->range.low) >> split->shift) * split->scale >> SCALE_BITS;
    const u32 steps = growing_steps(max_key(key, split->centre) - min_key(key, split->centre));
    return (key < split->centre ? split->centre_step - steps : split->centre_step + steps) * split->scale >> SCALE_BITS;
}

FN void find_digits(const struct sort_params *params, const struct split *split, const bits_t *bits, u32 *digits) {
    if (split->centred) {
        UNROLL
        for (u32 item = 0; item < ITEMS; item++) digits[item] = digit_of(split, true, item_key(params, bits[item]));
    } else {
        UNROLL
        for (u32 item = 0; item < ITEMS; item++) digits[item] = digit_of(split, false, item_key(params, bits[item]));
    }
}

/* The least key that has this digit or a greater one. The range must have keys on both sides of it. */
FN bits_t first_key(const struct split *split, u32 digit) {
    const u32 step = ((digit << SCALE_BITS) + split->scale - 1) / split->scale;
    if (!split->centred) return split->range.low + ((bits_t)step << split->shift);
    if (step >= split->centre_step) return split->centre + growing_distance(step - split->centre_step);
    return split->centre - growing_distance(split->centre_step - step + 1) + 1;
}

/* Whether each digit stands for one of these keys at most. */
FN bool separates(const struct split *split, struct key_range keys) {
    return split->range.high - split->range.low < DIGITS && keys.low >= split->range.low &&
           keys.high <= split->range.high;
}

/* A split that suits an even sample of a node's keys. Where `range` says nothing, the sample's own takes its place, a
 * little wider. The centre is one end of the sample if a quarter lies within a digit of it, or else any key that has
 * half of the sample so near. */
FN struct split sampled_split(struct team *team, const struct sort_params *params, const item_t *keys, i64 count,
                              struct key_range range, bool range_is_known) {
    const bits_t key = item_key(params, keys[(count - 1) * thread_index() / (THREADS - 1)]);
    const bits_t any = item_key(params, keys[count / 2]);
    struct key_range sample = {key, key};
    sample = block_key_range(team, sample);
    if (!range_is_known) {
        const bits_t width = sample.high - sample.low;
        const bits_t margin = width < DIGITS ? (DIGITS - 1 - width) / 2 : width / SAMPLE_MARGIN;
        range.low = sample.low - min_key(margin, sample.low);
        range.high = sample.high + min_key(margin, range.high - sample.high);
    }
    const bits_t near = (range.high - range.low) / DIGITS;
    u32 votes = (u32)(key - sample.low < near) | (u32)(sample.high - key < near) << VOTE_BITS |
                (u32)(max_key(key, any) - min_key(key, any) < near) << 2 * VOTE_BITS;
    votes = block_sum(team, thread_index() % (THREADS / VOTERS) ? 0 : votes);
    const u32 low = votes % (1 << VOTE_BITS), high = (votes >> VOTE_BITS) % (1 << VOTE_BITS);
    const bool at_end = max_u32(low, high) >= VOTERS / 4;
    const bits_t centre = !at_end ? any : low >= high ? sample.low : sample.high;
    return split_of(range, at_end || votes >> 2 * VOTE_BITS >= VOTERS / 2,
                    min_key(max_key(centre, range.low), range.high));
}

#endif
