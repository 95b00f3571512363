#include "core/f16.h"

#include "simt/halves.h"

/* Compilers vectorise the conversions of bf16, but not those of f16. These loops return how many they have done. */
#ifdef __x86_64__
#include <immintrin.h>

enum { LANES = 8 };

[[gnu::target("f16c")]] HOT __m256 load_halves(const u16 *halves) {
    return _mm256_cvtph_ps(_mm_loadu_si128((const void *)halves));
}

[[gnu::target("f16c")]] HOT void store_halves(u16 *halves, __m256 floats) {
    const __m128i nan = _mm_set1_epi16(HALF_NAN), infinity = _mm_set1_epi16(F16_FORMAT);
    const __m128i bits = _mm256_cvtps_ph(floats, _MM_FROUND_TO_NEAREST_INT);
    _mm_storeu_si128((void *)halves, _mm_blendv_epi8(bits, nan, _mm_cmpgt_epi16(bits & nan, infinity)));
}

[[gnu::target("f16c")]] static i64 widen_vectors(const u16 *halves, i64 count, float *floats) {
#pragma GCC unroll 4
    for (i64 at = 0; at + LANES <= count; at += LANES) _mm256_storeu_ps(floats + at, load_halves(halves + at));
    return count - count % LANES;
}

[[gnu::target("f16c")]] static i64 narrow_vectors(const float *floats, i64 count, u16 *halves) {
    for (i64 at = 0; at + LANES <= count; at += LANES) store_halves(halves + at, _mm256_loadu_ps(floats + at));
    return count - count % LANES;
}

[[gnu::target("f16c")]] static i64 subtract_vectors(const u16 *a, const u16 *b, i64 count, u16 *out) {
#pragma GCC unroll 2
    for (i64 at = 0; at + LANES <= count; at += LANES)
        store_halves(out + at, load_halves(a + at) - load_halves(b + at));
    return count - count % LANES;
}

static bool has_vectors() { return __builtin_cpu_supports("f16c"); }
#else
static i64 widen_vectors(const u16 *, i64, float *) { return 0; }
static i64 narrow_vectors(const float *, i64, u16 *) { return 0; }
static i64 subtract_vectors(const u16 *, const u16 *, i64, u16 *) { return 0; }
static bool has_vectors() { return false; }
#endif

void cprim_widen_f16(const u16 *halves, i64 count, float *floats) {
    for (i64 at = has_vectors() ? widen_vectors(halves, count, floats) : 0; at < count; at++)
        floats[at] = f16_to_float(halves[at]);
}

void cprim_narrow_to_f16(const float *floats, i64 count, u16 *halves) {
    for (i64 at = has_vectors() ? narrow_vectors(floats, count, halves) : 0; at < count; at++)
        halves[at] = (u16)float_to_f16(floats[at]);
}

void cprim_subtract_f16(const u16 *a, const u16 *b, i64 count, u16 *out) {
    for (i64 at = has_vectors() ? subtract_vectors(a, b, count, out) : 0; at < count; at++)
        out[at] = (u16)float_to_f16(f16_to_float(a[at]) - f16_to_float(b[at]));
}
