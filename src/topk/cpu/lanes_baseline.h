/* The operations of lanes.h in the compiler's own 16-byte vectors, which become SSE2 or NEON. */
HOT lanes_t if_greater(lanes_t a, lanes_t b, lanes_t yes, lanes_t no) {
    const lanes_t chosen = (lanes_t)(a > b);
    return (chosen & yes) | (~chosen & no);
}

HOT lanes_t lesser(lanes_t a, lanes_t b) { return if_greater(a, b, b, a); }
HOT lanes_t greater(lanes_t a, lanes_t b) { return if_greater(a, b, a, b); }

HOT u32 greater_mask(lanes_t a, lanes_t b) {
#if defined __x86_64__ && LANE_BYTES == 4
    return (u32)_mm_movemask_ps((__m128)(a > b));
#elif defined __aarch64__ && LANE_BYTES == 4
    return vaddvq_u32((uint32x4_t)(a > b) & (uint32x4_t){1, 2, 4, 8});
#else
    u32 mask = 0;
    for (i64 at = 0; at < LANES; at++) mask |= (u32)(a[at] > b[at]) << at;
    return mask;
#endif
}

/* The constant holds the count for each nibble. */
HOT i64 count_lanes(u32 mask) { return (i64)(0x4332322132212110 >> 4 * mask & 15); }

HOT void store_packed(lane_t *to, u32 mask, lanes_t lanes) {
    for (i64 at = 0; at < LANES; at++) {
        *to = lanes[at];
        to += mask >> at & 1;
    }
}

HOT lanes_t load_items(const item_t *items) {
    if (ITEM_BYTES == LANE_BYTES) return load(items);
    lanes_t lanes = {};
    for (i64 at = 0; at < LANES; at++) lanes[at] = sign_extended(items[at]);
    return lanes;
}
