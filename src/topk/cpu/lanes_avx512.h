/* The operations of lanes.h in AVX-512. */
#if LANE_BYTES == 4
HOT u32 greater_mask(lanes_t a, lanes_t b) { return _mm512_cmpgt_epi32_mask((__m512i)a, (__m512i)b); }
HOT lanes_t lesser(lanes_t a, lanes_t b) { return (lanes_t)_mm512_min_epi32((__m512i)a, (__m512i)b); }
HOT lanes_t greater(lanes_t a, lanes_t b) { return (lanes_t)_mm512_max_epi32((__m512i)a, (__m512i)b); }

HOT lanes_t if_greater(lanes_t a, lanes_t b, lanes_t yes, lanes_t no) {
    return (lanes_t)_mm512_mask_mov_epi32((__m512i)no, (__mmask16)greater_mask(a, b), (__m512i)yes);
}

/* Packing in a register, because Zen 4 is very slow at packing into memory. */
HOT void store_packed(lane_t *to, u32 mask, lanes_t lanes) {
    store(to, (lanes_t)_mm512_mask_compress_epi32((__m512i)lanes, (__mmask16)mask, (__m512i)lanes));
}
#else
HOT u32 greater_mask(lanes_t a, lanes_t b) { return _mm512_cmpgt_epi64_mask((__m512i)a, (__m512i)b); }
HOT lanes_t lesser(lanes_t a, lanes_t b) { return (lanes_t)_mm512_min_epi64((__m512i)a, (__m512i)b); }
HOT lanes_t greater(lanes_t a, lanes_t b) { return (lanes_t)_mm512_max_epi64((__m512i)a, (__m512i)b); }

HOT lanes_t if_greater(lanes_t a, lanes_t b, lanes_t yes, lanes_t no) {
    return (lanes_t)_mm512_mask_mov_epi64((__m512i)no, (__mmask8)greater_mask(a, b), (__m512i)yes);
}

HOT void store_packed(lane_t *to, u32 mask, lanes_t lanes) {
    store(to, (lanes_t)_mm512_mask_compress_epi64((__m512i)lanes, (__mmask8)mask, (__m512i)lanes));
}
#endif

HOT lanes_t count_if_greater(lanes_t counts, lanes_t a, lanes_t b) { return if_greater(a, b, counts + 1, counts); }
HOT i64 count_lanes(u32 mask) { return __builtin_popcount(mask); }

HOT lanes_t load_items(const item_t *items) {
    if (ITEM_BYTES == 1) return (lanes_t)_mm512_cvtepi8_epi32(_mm_loadu_si128((const void *)items));
    if (ITEM_BYTES == 2) return (lanes_t)_mm512_cvtepi16_epi32(_mm256_loadu_si256((const void *)items));
    return load(items);
}

HOT lanes_t load_few_items(const item_t *items, i64 count) {
    const __mmask16 mask = (__mmask16)first_lanes(count);
    if (ITEM_BYTES == 1) return (lanes_t)_mm512_cvtepi8_epi32(_mm_maskz_loadu_epi8(mask, items));
    if (ITEM_BYTES == 2) return (lanes_t)_mm512_cvtepi16_epi32(_mm256_maskz_loadu_epi16(mask, items));
    if (ITEM_BYTES == 4) return (lanes_t)_mm512_maskz_loadu_epi32(mask, items);
    return (lanes_t)_mm512_maskz_loadu_epi64((__mmask8)mask, items);
}
