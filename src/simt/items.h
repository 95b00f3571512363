/* Moving an operator's items into a stage, and its results out. Large structs may lie further apart there than in the
 * user's arrays, and move a piece at a time in loops, so that their size does not add to the code. */
#ifndef CPRIM_SIMT_ITEMS_H
#define CPRIM_SIMT_ITEMS_H

#include "simt/operator.h"

FN const char *item_at(const void *items, i64 index) { return (const char *)items + index * IN_BYTES; }
FN char *result_at(void *results, i64 index) { return (char *)results + index * OUT_BYTES; }

/* A warp's items are staged at the end of its values, so that wider values overwrite only items that have been read. */
FN in_t *items_among(value_t *values) { return (in_t *)(values + WARP_ITEMS) - WARP_ITEMS; }

#if IS_LARGE
typedef UNSIGNED_OF(STRUCT_UNIT) unit_t;

/* Where the byte at `offset` in an array lies in a stage. */
FN u32 staged_offset(u32 offset) { return offset + offset / IN_BYTES * (PITCH - IN_BYTES); }

/* The four bytes from `offset` on in the array. */
FN u32 staged_word(const char *staged, u32 offset) {
    if (STRUCT_UNIT >= sizeof(u32)) return *(const u32 *)(staged + staged_offset(offset));
    const u32 own = IN_BYTES - offset % IN_BYTES;
    u32 words[PIECE_WORDS];
    load_piece(words, staged + staged_offset(offset), sizeof(u32));
    if (own >= sizeof(u32)) return words[0];
    return (words[0] & ~(~0u << 8 * own)) | *(const u32 *)(staged + staged_offset(offset + own)) << 8 * own;
}

/* For the whole warp. It writes vectors where those fit, then words, and the bytes at either end of those. */
FN void write_structs(char *out, const value_t *values, u32 count) {
    const char *const staged = (const char *)values;
    const u32 lane = lane_index(), bytes = count * IN_BYTES;
    const bool fit = (PITCH == IN_BYTES || IN_BYTES % VECTOR_BYTES == 0) && is_vector_aligned(staged);
    const u32 in_vectors = fit && is_vector_aligned(out) ? bytes / VECTOR_BYTES * VECTOR_BYTES : 0;
    UNROLL_BY(4)
    for (u32 at = lane * VECTOR_BYTES; at < in_vectors; at += WARP * VECTOR_BYTES)
        *(struct vector *)(out + at) = *(const struct vector *)(staged + staged_offset(at));
    const u32 head = STRUCT_UNIT < sizeof(u32) ? (0 - low_bits(out, sizeof(u32))) % sizeof(u32) : 0;
    UNROLL_BY(4)
    for (u32 at = in_vectors + head + lane * sizeof(u32); at + sizeof(u32) <= bytes; at += WARP * sizeof(u32))
        *(u32 *)(out + at) = staged_word(staged, at);
    const u32 loose = lane < head ? lane : bytes - (bytes - head) % sizeof(u32) + lane - head;
    if (STRUCT_UNIT < sizeof(u32) && count && loose < bytes) out[loose] = staged[staged_offset(loose)];
}

OUTLINED void store_units(unit_t *to, value_t value) {
    NO_UNROLL
    for (u32 at = 0; at < IN_BYTES / STRUCT_UNIT; at++) COPY_BYTES(to + at, (const unit_t *)&value + at, STRUCT_UNIT);
}

FN void store_result(void *results, i64 index, out_t result) {
    if (STRUCT_UNIT < sizeof(u32))
        store_units((unit_t *)result_at(results, index), result);
    else
        COPY_BYTES(__builtin_assume_aligned(result_at(results, index), STRUCT_UNIT), &result, IN_BYTES);
}
#else
FN void store_result(void *results, i64 index, out_t result) { ((out_t *)results)[index] = result; }
#endif

#if IS_LARGE && PITCH != IN_BYTES && STRUCT_UNIT >= 4
FN struct skew start_staging_items(in_t *staged, const char *items, u32 count, u32) {
    char *const to = (char *)staged;
    if (IN_BYTES % VECTOR_BYTES == 0 && is_vector_aligned(items)) {
        UNROLL_BY(4)
        for (u32 at = lane_index() * VECTOR_BYTES; at < count * IN_BYTES; at += WARP * VECTOR_BYTES)
            start_vector_copy((struct vector *)(to + staged_offset(at)), (const struct vector *)(items + at));
    } else {
        UNROLL_BY(4)
        for (u32 at = lane_index() * sizeof(u32); at < count * IN_BYTES; at += WARP * sizeof(u32))
            start_copy((u32 *)(to + staged_offset(at)), (const u32 *)(items + at));
    }
    const struct skew none = {0, 0, 0};
    return none;
}
#else
/* Starts copying `count` items, of at most the constant `room`. They are there after finish_staging and settle_items.
 */
FN struct skew start_staging_items(in_t *staged, const char *items, u32 count, u32 room) {
    return start_staging(staged, items, count * IN_BYTES, room * IN_BYTES, IN_ALIGNMENT);
}
#endif

FN void settle_items(in_t *staged, struct skew skew, [[maybe_unused]] u32 room) {
    remove_skew(staged, skew);
#if IS_LARGE && PITCH != IN_BYTES && STRUCT_UNIT < 4
    /* These came as they lie in the array. They move apart from the last on, so none is overwritten unread. */
    enum { WORDS = (IN_BYTES + 3) / 4 };
    NO_UNROLL
    for (u32 end = room; end > 0; end -= WARP) {
        const u32 item = end - WARP + lane_index(), bits = item * IN_BYTES % sizeof(u32) * 8;
        const u32 *const from = (const u32 *)staged + item * IN_BYTES / sizeof(u32);
        u32 words[PITCH / sizeof(u32)] = {};
        UNROLL
        for (u32 at = 0; at < WORDS; at++) words[at] = (u32)(((u64)from[at + 1] << 32 | from[at]) >> bits);
        warp_sync();
        write_element(staged, item, words, PITCH);
    }
    warp_sync();
#endif
}

#endif
