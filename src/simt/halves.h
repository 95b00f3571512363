/* f16 and bf16, which are carried as bits, to and from float: for the host and the GPU. Rounding is to nearest even. */
#ifndef CPRIM_SIMT_HALVES_H
#define CPRIM_SIMT_HALVES_H

#include "simt/base.h"
#include "simt/formats.h"

FN float float_of_bits(u32 bits) {
    float value = 0;
    COPY_BYTES(&value, &bits, sizeof value);
    return value;
}

FN u32 bits_of_float(float value) {
    u32 bits = 0;
    COPY_BYTES(&bits, &value, sizeof bits);
    return bits;
}

#define HALF_NAN 0x7fff /* what the GPU makes of every NaN, in both formats */

#ifdef __CUDACC__
#include "simt/simt.h"
#else
#define F16_BIAS_GAP ((127u - 15) << 23)
#define F16_LEAST_NORMAL 0x400

FN float f16_to_float(u32 bits) {
    const u32 size = bits & 0x7fff, sign = (bits & 0x8000) << 16;
    if (size < F16_LEAST_NORMAL) return float_of_bits(sign | bits_of_float((float)size * 0x1p-24F));
    return float_of_bits(sign | (size >= F16_FORMAT ? F32_FORMAT | size << 13 : (size << 13) + F16_BIAS_GAP));
}

FN u32 float_to_f16(float value) {
    const u32 size = bits_of_float(value) & 0x7fffffff, sign = bits_of_float(value) >> 16 & 0x8000;
    if (size > F32_FORMAT) return HALF_NAN;
    /* Floats from 0.5 to 1 lie as far apart as subnormal halves, so this addition does the rounding. */
    if (size < bits_of_float(0x1p-14F)) return sign | (bits_of_float(float_of_bits(size) + 0.5F) - bits_of_float(0.5F));
    return sign | min_u32((size - F16_BIAS_GAP + 0xfff + (size >> 13 & 1)) >> 13, F16_FORMAT);
}
#endif

#if !defined(__CUDACC__) || ARCHITECTURE < 80
FN u32 float_to_bf16(float value) {
    const u32 bits = bits_of_float(value);
    return (bits & 0x7fffffff) > F32_FORMAT ? HALF_NAN : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}
#endif

/* `format` is F16_FORMAT or BF16_FORMAT. */
FN float half_to_float(u32 bits, u64 format) {
    return format == F16_FORMAT ? f16_to_float(bits) : float_of_bits(bits << 16);
}

FN u32 float_to_half(float value, u64 format) {
    return format == F16_FORMAT ? float_to_f16(value) : float_to_bf16(value);
}

#endif
