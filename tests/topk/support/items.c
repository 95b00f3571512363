#include "items.h"

#include <float.h>
#include <math.h>

static_assert(LDBL_MANT_DIG >= 64, "long double must hold every 64-bit integer");

#define INFINITE_VALUE 1e400L
#define NAN_VALUE 1e500L
#define INTEGER_REACH 8.0

/* clang-format off */
static const struct item_type item_types[] = {
    [CPRIM_F16]  = {"CPRIM_F16",  16, true,  10},
    [CPRIM_BF16] = {"CPRIM_BF16", 16, true,  7},
    [CPRIM_F32]  = {"CPRIM_F32",  32, true,  23},
    [CPRIM_F64]  = {"CPRIM_F64",  64, true,  52},
    [CPRIM_I8]   = {"CPRIM_I8",   8,  true,  0},
    [CPRIM_I16]  = {"CPRIM_I16",  16, true,  0},
    [CPRIM_I32]  = {"CPRIM_I32",  32, true,  0},
    [CPRIM_I64]  = {"CPRIM_I64",  64, true,  0},
    [CPRIM_U8]   = {"CPRIM_U8",   8,  false, 0},
    [CPRIM_U16]  = {"CPRIM_U16",  16, false, 0},
    [CPRIM_U32]  = {"CPRIM_U32",  32, false, 0},
    [CPRIM_U64]  = {"CPRIM_U64",  64, false, 0},
};
/* clang-format on */

const struct item_type *item_type(cprim_type type) { return &item_types[type ? type : CPRIM_F32]; }

static int exponent_bias(const struct item_type *type) { return (1 << (type->bits - type->fraction_bits - 2)) - 1; }

static long double decode_float(const struct item_type *type, uint64_t bits) {
    const uint64_t one = (uint64_t)1 << type->fraction_bits, fraction = bits % one;
    const int bias = exponent_bias(type), exponent = (int)((bits & ~top_bit(type)) >> type->fraction_bits);
    const int sign = bits & top_bit(type) ? -1 : 1;
    if (exponent > 2 * bias) return fraction ? NAN_VALUE : sign * INFINITE_VALUE;
    return sign * ldexp((double)(exponent ? one + fraction : 2 * fraction), exponent - bias - type->fraction_bits);
}

long double decode_item(const struct item_type *type, uint64_t bits) {
    if (type->fraction_bits) return decode_float(type, bits);
    return (long double)bits - (type->is_signed && bits & top_bit(type) ? 2.0L * top_bit(type) : 0);
}

static uint64_t encode_size(const struct item_type *type, double size) {
    const int bias = exponent_bias(type);
    const int exponent = size == 0 || ilogb(size) < 1 - bias ? 1 - bias : ilogb(size);
    if (exponent > bias) return (uint64_t)(2 * bias + 1) << type->fraction_bits;
    /* The leading one of the significand carries into the exponent's field. */
    return ((uint64_t)(exponent + bias - 1) << type->fraction_bits) +
           (uint64_t)ldexp(size, type->fraction_bits - exponent);
}

uint64_t encode_item(const struct item_type *type, double value) {
    const uint64_t top = top_bit(type), all = top | (top - 1);
    if (type->fraction_bits) return encode_size(type, fabs(value)) | (signbit(value) ? top : 0);
    const uint64_t from_least = value >= INTEGER_REACH ? all
                                : value <= -INTEGER_REACH
                                    ? 0
                                    : top + (uint64_t)(int64_t)(value / INTEGER_REACH * (double)top);
    return type->is_signed ? from_least ^ top : from_least;
}
