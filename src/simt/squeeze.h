/* Half of all float keys belong to tiny numbers, which few items have. Equal bins over a range that reaches zero would
 * be nearly all empty, so those keys are squeezed into one first. That keeps the order. */
#ifndef CPRIM_SIMT_SQUEEZE_H
#define CPRIM_SIMT_SQUEEZE_H

#include "simt/rank.h"

#define KEPT_OCTAVES 8

/* Keys from `first` to `first + width` become `first`. */
struct squeeze {
    bits_t first, width;
};

/* The difference in key between a float and its double. */
FN bits_t octave_of(struct order order) { return (bits_t)(order.infinity & (0 - order.infinity)); }

/* Tiny is judged against the range's best end, or its worst if that is zero or beyond: a mask may be anything. Integers
 * are left as they are. */
FN struct squeeze squeeze_for(struct range range, struct order order) {
    const bits_t zero = key_of(0, order), low = key_in(range.low), high = key_in(range.high);
    const bits_t scale = high > zero ? high - zero : min_key(zero - low, (bits_t)order.infinity),
                 kept = KEPT_OCTAVES * octave_of(order);
    const bits_t tiny = order.infinity && scale > kept ? scale - kept : 0;
    const struct squeeze squeeze = {zero - tiny, 2 * tiny};
    return squeeze;
}

FN bits_t squeezed_key(struct squeeze squeeze, bits_t key) {
    return key - min_key(max_key(key, squeeze.first) - squeeze.first, squeeze.width);
}

FN rank_t squeezed_rank(struct squeeze squeeze, rank_t rank) {
    const rank_t first = rank_of(squeeze.first, 0);
    return rank - min_rank(max_rank(rank, first) - first, rank_of(squeeze.width, 0));
}

/* All ranks whose keys squeeze into the range's. */
FN struct range unsqueezed(struct squeeze squeeze, struct range range) {
    const bits_t low = key_in(range.low), high = key_in(range.high);
    return range_of(rank_of(low > squeeze.first ? low + squeeze.width : low, 0),
                    rank_of(high >= squeeze.first ? high + min_key(squeeze.width, BEST_KEY - high) : high, BEST_PLACE));
}

#endif
