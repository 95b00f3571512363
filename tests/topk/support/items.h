/* The element types as numbers. Nothing here comes from the library's own key order. */
#ifndef CPRIM_TESTS_ITEMS_H
#define CPRIM_TESTS_ITEMS_H

#include <cprim/core.h>

struct item_type {
    const char *name;
    int bits;
    bool is_signed;
    int fraction_bits; /* 0 for integers */
};

const struct item_type *item_type(cprim_type type);

static inline uint64_t top_bit(const struct item_type *type) { return (uint64_t)1 << (type->bits - 1); }

/* The exact value. Infinities become finite numbers beyond every double, and NaNs one number beyond those. */
long double decode_item(const struct item_type *type, uint64_t bits);

/* Floats are rounded toward zero. Integers spread -8 to 8 over their whole range, and saturate outside it. */
uint64_t encode_item(const struct item_type *type, double value);

#endif
