/* Large structs leave shared memory together: stores by their own lanes would each fill half a sector at most. */
#ifndef CPRIM_SIMT_WRITE_STRUCTS_H
#define CPRIM_SIMT_WRITE_STRUCTS_H

#include "simt/items.h"

#if IS_LARGE
/* How many bytes after `base` a result lies. Those that were held in registers have none, and follow each other. */
typedef u32 pick_t;

/* Where the byte at `offset` among the results lies. */
FN const char *result_byte(const void *base, const pick_t *picks, u32 offset) {
    return (const char *)base + (IN_SHARED ? picks[offset / IN_BYTES] + offset % IN_BYTES : staged_offset(offset));
}

/* The four bytes from there on. */
FN u32 result_word(const void *base, const pick_t *picks, u32 offset) {
    if (STRUCT_UNIT >= sizeof(u32)) return *(const u32 *)result_byte(base, picks, offset);
    const u32 own = IN_BYTES - offset % IN_BYTES, skew = offset % IN_BYTES % sizeof(u32);
    const u32 *const words = (const u32 *)(result_byte(base, picks, offset) - skew);
    const u32 word = (u32)(((u64)words[own + skew > sizeof(u32)] << 32 | words[0]) >> 8 * skew);
    if (own >= sizeof(u32)) return word;
    return (word & ~(~0u << 8 * own)) | *(const u32 *)result_byte(base, picks, offset + own) << 8 * own;
}

/* For the whole warp, which it synchronises first. It writes vectors where those fit, then words, and the bytes at
 * either end of those. */
FN void write_structs(char *out, const void *base, const pick_t *picks, u32 count) {
    const u32 lane = lane_index(), bytes = count * IN_BYTES;
    const bool fit = (IN_BYTES % VECTOR_BYTES == 0 || !(IN_SHARED || LIE_APART)) && is_vector_aligned(base);
    const u32 in_vectors = fit && is_vector_aligned(out) ? bytes / VECTOR_BYTES * VECTOR_BYTES : 0;
    warp_sync();
    UNROLL_BY(4)
    for (u32 at = lane * VECTOR_BYTES; at < in_vectors; at += WARP * VECTOR_BYTES)
        *(struct vector *)(out + at) = *(const struct vector *)result_byte(base, picks, at);
    const u32 head = STRUCT_UNIT < sizeof(u32) ? (0 - low_bits(out, sizeof(u32))) % sizeof(u32) : 0;
    UNROLL_BY(4)
    for (u32 at = in_vectors + head + lane * sizeof(u32); at + sizeof(u32) <= bytes; at += WARP * sizeof(u32))
        *(u32 *)(out + at) = result_word(base, picks, at);
    const u32 loose = lane < head ? lane : bytes - (bytes - head) % sizeof(u32) + lane - head;
    if (STRUCT_UNIT < sizeof(u32) && count && loose < bytes) out[loose] = *result_byte(base, picks, loose);
}
#endif

#endif
