/* The operations of lanes.h in AVX2. */
HOT lanes_t if_greater(lanes_t a, lanes_t b, lanes_t yes, lanes_t no) {
    return (lanes_t)_mm256_blendv_epi8((__m256i)no, (__m256i)yes, (__m256i)(a > b));
}

HOT i64 count_lanes(u32 mask) { return __builtin_popcount(mask); }

/* The numbers of the bits set in each nibble, one per byte. */
static const u32 set_bits_of[16] = {0x0, 0x00,   0x01,   0x0100,   0x02,   0x0200,   0x0201,   0x020100,
                                    0x3, 0x0300, 0x0301, 0x030100, 0x0302, 0x030200, 0x030201, 0x03020100};

#if LANE_BYTES == 4
HOT u32 greater_mask(lanes_t a, lanes_t b) { return (u32)_mm256_movemask_ps((__m256)(a > b)); }
HOT lanes_t lesser(lanes_t a, lanes_t b) { return (lanes_t)_mm256_min_epi32((__m256i)a, (__m256i)b); }
HOT lanes_t greater(lanes_t a, lanes_t b) { return (lanes_t)_mm256_max_epi32((__m256i)a, (__m256i)b); }

HOT __m256i words_to_pack(u32 mask) {
    const u64 low = set_bits_of[mask & 15], high = set_bits_of[mask >> 4] + 0x04040404U;
    return _mm256_cvtepu8_epi32(_mm_cvtsi64_si128((i64)(low | high << 8 * count_lanes(mask & 15))));
}
#else
HOT u32 greater_mask(lanes_t a, lanes_t b) { return (u32)_mm256_movemask_pd((__m256d)(a > b)); }
HOT lanes_t lesser(lanes_t a, lanes_t b) { return if_greater(a, b, b, a); }
HOT lanes_t greater(lanes_t a, lanes_t b) { return if_greater(a, b, a, b); }

/* Lane n is words 2n and 2n + 1. */
HOT __m256i words_to_pack(u32 mask) {
    const lanes_t lanes = (lanes_t)_mm256_cvtepu8_epi64(_mm_cvtsi32_si128((int)set_bits_of[mask]));
    return (__m256i)(2 * lanes | (2 * lanes + 1) << 32);
}
#endif

HOT void store_packed(lane_t *to, u32 mask, lanes_t lanes) {
    store(to, (lanes_t)_mm256_permutevar8x32_epi32((__m256i)lanes, words_to_pack(mask)));
}

HOT lanes_t load_items(const item_t *items) {
    if (ITEM_BYTES == 1) return (lanes_t)_mm256_cvtepi8_epi32(_mm_loadl_epi64((const void *)items));
    if (ITEM_BYTES == 2) return (lanes_t)_mm256_cvtepi16_epi32(_mm_loadu_si128((const void *)items));
    return load(items);
}
