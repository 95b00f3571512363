/* SplitMix64, as a hash and as a sequence. */
#ifndef CPRIM_TUNE_RANDOM_H
#define CPRIM_TUNE_RANDOM_H

#include "simt/base.h"

static inline u64 mixed(u64 bits) {
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
}

static inline u64 next_bits(u64 *state) { return mixed(*state += 0x9e3779b97f4a7c15); }

static inline int next_below(u64 *state, int limit) { return (int)(next_bits(state) % (u64)limit); }

#endif
