/* The GPU's float instructions, on bits. */
#ifndef CPRIM_EMULATOR_FLOATS_H
#define CPRIM_EMULATOR_FLOATS_H

#include "simt/formats.h"

enum float_operation { FLOAT_MAX, FLOAT_MIN, FLOAT_ABOVE, FLOAT_AT_MOST };

FN u32 one_float(enum float_operation operation, u32 a, u32 b, u32 format) {
    const u32 sign = format == F32_FORMAT ? 0x80000000 : 0x8000, nan = sign - 1, all = sign | nan;
    const bool a_nan = (a & nan) > format, b_nan = (b & nan) > format;
    const i64 x = a & sign ? -(i64)(a & nan) : a, y = b & sign ? -(i64)(b & nan) : b;
    const bool a_below = x < y || (x == y && a > b); /* in max and min, -0 is below +0 */
    switch (operation) {
    case FLOAT_MAX: return a_nan || b_nan ? nan : a_below ? b : a;
    case FLOAT_MIN: return a_nan && b_nan ? nan : b_nan || (!a_nan && a_below) ? a : b;
    case FLOAT_ABOVE: return a_nan || b_nan || x > y ? all : 0;
    default: return !a_nan && !b_nan && x <= y ? all : 0;
    }
}

FN u32 canonical_f32(u32 bits) { return bits << 1 ? one_float(FLOAT_MAX, bits, bits, F32_FORMAT) : 0; }

FN u32 each_float(enum float_operation operation, u32 a, u32 b, u64 format) {
    if (format == F32_FORMAT) return one_float(operation, a, b, F32_FORMAT);
    return one_float(operation, a & 0xffff, b & 0xffff, (u32)format) |
           one_float(operation, a >> 16, b >> 16, (u32)format) << 16;
}

FN u32 float_max(u32 a, u32 b, u64 format) { return each_float(FLOAT_MAX, a, b, format); }
FN u32 float_min(u32 a, u32 b, u64 format) { return each_float(FLOAT_MIN, a, b, format); }

FN u32 flag_above(u32 flags, u32 flag, u32 a, u32 b, u64 format) {
    return flags | (flag & each_float(FLOAT_ABOVE, a, b, format));
}

FN u32 flag_at_most(u32 flags, u32 flag, u32 a, u32 b, u64 format) {
    return flags | (flag & each_float(FLOAT_AT_MOST, a, b, format));
}

#endif
