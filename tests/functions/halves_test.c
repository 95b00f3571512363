/* The host's conversions of halves: every half, and the floats around every tie. */
#include "expect.h"

#include "core/f16.h"
#include "simt/halves.h"

#include <math.h>

static double value_of(u32 size, u64 format) {
    const int fraction_bits = format == F16_FORMAT ? 10 : 7, bias = format == F16_FORMAT ? 15 : 127;
    const int exponent = (int)(size >> fraction_bits), fraction = (int)(size % (1U << fraction_bits));
    return ldexp(exponent ? fraction + (1 << fraction_bits) : fraction,
                 (exponent ? exponent : 1) - bias - fraction_bits);
}

static void expect_rounding(float value, u32 size, u64 format) {
    EXPECT(float_to_half(value, format) == size);
    EXPECT(float_to_half(-value, format) == (size | 0x8000));
}

static void check_format(u64 format) {
    for (u32 size = 0; size < format; size++) {
        const float value = (float)value_of(size, format);
        EXPECT(bits_of_float(half_to_float(size, format)) == bits_of_float(value));
        EXPECT(bits_of_float(half_to_float(size | 0x8000, format)) == bits_of_float(-value));
        const float tie = (float)((value + value_of(size + 1, format)) / 2);
        expect_rounding(value, size, format);
        expect_rounding(nextafterf(tie, 0), size, format);
        expect_rounding(tie, size + size % 2, format);
        expect_rounding(nextafterf(tie, INFINITY), size + 1, format);
    }
    expect_rounding(INFINITY, (u32)format, format);
    EXPECT(half_to_float((u32)format, format) == INFINITY);
    EXPECT(isnan(half_to_float((u32)format + 1, format)));
    EXPECT(float_to_half(-NAN, format) == HALF_NAN);
}

/* Every half, and from each the float that is half a step further. */
static void check_arrays() {
    enum { COUNT = (1 << 16) + 3, HALF_A_STEP = 1 << 12 };
    static u16 halves[COUNT];
    static float floats[COUNT];
    for (u32 at = 0; at < COUNT; at++) halves[at] = (u16)at;
    cprim_widen_f16(halves, COUNT, floats);
    for (u32 at = 0; at < COUNT; at++) {
        const float expected = f16_to_float(halves[at]);
        EXPECT(isnan(expected) ? isnan(floats[at]) : bits_of_float(floats[at]) == bits_of_float(expected));
        floats[at] = float_of_bits(bits_of_float(expected) + HALF_A_STEP);
    }
    cprim_narrow_to_f16(floats, COUNT, halves);
    for (u32 at = 0; at < COUNT; at++) EXPECT(halves[at] == float_to_f16(floats[at]));
}

int main() {
    check_arrays();
    check_format(F16_FORMAT);
    check_format(BF16_FORMAT);
    return 0;
}
