/* Moving an operator's items into a stage, and single results out. */
#ifndef CPRIM_SIMT_ITEMS_H
#define CPRIM_SIMT_ITEMS_H

#include "simt/tally.h"

FN const char *item_at(const void *items, i64 index) { return (const char *)items + index * IN_BYTES; }
FN char *result_at(void *results, i64 index) { return (char *)results + index * OUT_BYTES; }

#if !IN_SHARED
/* A warp's items are staged at the end of its values, so that wider values overwrite only items that have been read. */
FN in_t *items_among(value_t *values) { return (in_t *)(values + WARP_ITEMS) - WARP_ITEMS; }

FN void store_result(void *results, i64 index, out_t result) {
#if IS_LARGE
    COPY_BYTES(__builtin_assume_aligned(result_at(results, index), STRUCT_UNIT), &result, IN_BYTES);
#else
    ((out_t *)results)[index] = result;
#endif
}
#endif

/* Large structs may lie further apart in a stage than in the user's array. */
#define LIE_APART (IS_LARGE && PITCH != IN_BYTES)

/* Where the byte at `offset` in an array lies in a stage. */
FN u32 staged_offset(u32 offset) { return offset + offset / IN_BYTES * (PITCH - IN_BYTES); }

#if LIE_APART && STRUCT_UNIT >= 4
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

FN void settle_items(in_t *staged, struct skew skew) {
    remove_skew(staged, skew);
#if LIE_APART && STRUCT_UNIT < 4
    /* These came as they lie in the array. They move apart from the last on, so none is overwritten unread. */
    NO_UNROLL
    for (u32 end = WARP_ITEMS; end > 0; end -= WARP) {
        const u32 item = end - WARP + lane_index(), bits = item * IN_BYTES % sizeof(u32) * 8;
        const u32 *const from = &((const u32 *)staged)[item * IN_BYTES / sizeof(u32)];
        u32 words[STRUCT_WORDS];
        UNROLL
        for (u32 at = 0; at < STRUCT_WORDS; at++) words[at] = (u32)(((u64)from[at + 1] << 32 | from[at]) >> bits);
        warp_sync();
        write_element(staged + item, 0, words, sizeof words);
    }
    warp_sync();
#endif
}

#endif
