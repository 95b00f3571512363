/* Seeded random numbers that are the same on every machine. */
#ifndef CPRIM_TESTS_RANDOM_H
#define CPRIM_TESTS_RANDOM_H

#include "expect.h"

struct random {
    uint64_t state;
};

/* SplitMix64. */
static inline uint64_t random_bits(struct random *random) {
    uint64_t bits = random->state += 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
}

/* Both ends are included. */
static inline int64_t random_between(struct random *random, int64_t low, int64_t high) {
    return low + (int64_t)(random_bits(random) % (uint64_t)(high - low + 1));
}

static inline int random_below(struct random *random, int count) { return (int)random_between(random, 0, count - 1); }
static inline bool one_in(struct random *random, int64_t count) { return random_between(random, 1, count) == 1; }

/* From malloc. */
static inline unsigned char *noise(size_t bytes, struct random *random) {
    const int64_t count = (int64_t)(bytes / sizeof(uint64_t)) + 1;
    uint64_t *const words = zeroed(count, sizeof *words);
    for (int64_t at = 0; at < count; at++) words[at] = random_bits(random);
    return (unsigned char *)words;
}

#endif
