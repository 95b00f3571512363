/* A warp stages its items in shared memory, so that global memory is read in whole lines while each lane works on
 * ITEMS neighbours. The 32 * ITEMS items that the lanes hold at once are a round. */
#ifndef CPRIM_SIMT_STAGE_H
#define CPRIM_SIMT_STAGE_H

#include "simt/tiles.h"
#include "simt/warp.h"

#define WARPS (THREADS / WARP)
#define ROUND_ITEMS (WARP * ITEMS)
#define WARP_ITEMS (ROUND_ITEMS * ROUNDS)
#define TILE_ITEMS (WARP_ITEMS * WARPS)
#define LANE_BITS (~0u >> (32 - ITEMS))
STATIC_ASSERT(ITEMS <= 32, "a word has a bit for each of a lane's items");

#define LESSER(a, b) ((a) < (b) ? (a) : (b))
#define GREATER(a, b) ((a) > (b) ? (a) : (b))

typedef u8 unsigned_1;
typedef u16 unsigned_2;
typedef u32 unsigned_4;
typedef u64 unsigned_8;
typedef unsigned __int128 unsigned_16;
typedef signed char signed_1;
typedef short signed_2;
typedef i32 signed_4;
typedef i64 signed_8;
typedef __int128 signed_16;

#define JOINED(a, b) a##b
#define UNSIGNED_OF(bytes) JOINED(unsigned_, bytes)
#define SIGNED_OF(bytes) JOINED(signed_, bytes)

FN u32 warp_in_block(void) { return uniform(thread_index() / WARP); }

FN u32 trailing_zeros(u32 bits) { return bit_count(~bits & (bits - 1)); }

FN bool is_vector_aligned(const void *pointer) { return (u64)pointer % sizeof(struct vector) == 0; }

/* The bits of this lane's items that lie at `position` in the round, or after it. */
FN u32 items_from(i32 position) {
    const i32 before = position - (i32)(lane_index() * ITEMS);
    return before >= ITEMS ? 0 : ~0u << GREATER(before, 0) & LANE_BITS;
}

#if defined(KEY_BYTES) && KEY_BYTES == 16
#define HAS_128_BITS 1
#else
#define HAS_128_BITS ((STRUCT_UNIT ? STRUCT_UNIT : VALUE_BYTES) == 16)
#endif

/* COPY_BYTES from words. The compiler would put a 128-bit integer together in memory. */
FN void copy_from_words(void *destination, const u32 *words, u32 bytes) {
    if (!HAS_128_BITS || bytes % sizeof(unsigned_16)) {
        COPY_BYTES(destination, words, bytes);
        return;
    }
    UNROLL
    for (u32 at = 0; at < bytes / sizeof(u32); at += 4) {
        const u64 low = (u64)words[at + 1] << 32 | words[at], high = (u64)words[at + 3] << 32 | words[at + 2];
        const unsigned_16 whole = (unsigned_16)high << 64 | low;
        COPY_BYTES((u32 *)destination + at, &whole, sizeof whole);
    }
}

/* Replaces the bytes with those of the lane `distance` below. The lowest lanes get those of the highest. */
FN void rotate_bytes(void *bytes, u32 size, u32 distance) {
    u32 words[sizeof(struct any_item) / sizeof(u32)];
    words[(size - 1) / sizeof(u32)] = 0;
    COPY_BYTES(words, bytes, size);
    UNROLL
    for (u32 at = 0; at * sizeof(u32) < size; at++) words[at] = lane_read(words[at], thread_index() - distance);
    copy_from_words(bytes, words, size);
}

/* The widest access that suits an array of things of this size. */
FN u32 piece_bytes(u32 bytes) { return LESSER(bytes & (0 - bytes), (u32)sizeof(struct vector)); }

FN void read_piece(void *registers, const void *memory, u32 bytes) {
    struct vector piece = {{0}};
    if (bytes == 16) piece = *(const struct vector *)memory;
    if (bytes == 4) piece.word[0] = *(const u32 *)memory;
    if (bytes < 4) piece.word[0] = bytes == 2 ? *(const u16 *)memory : *(const u8 *)memory;
    if (bytes == 8) {
        const u64 pair = *(const u64 *)memory;
        COPY_BYTES(&piece, &pair, sizeof pair);
    }
    copy_from_words(registers, piece.word, bytes);
}

FN void write_piece(void *memory, const void *registers, u32 bytes) {
    struct vector piece = {{0}};
    COPY_BYTES(&piece, registers, bytes);
    if (bytes == 16) *(struct vector *)memory = piece;
    if (bytes == 8) *(u64 *)memory = (u64)piece.word[1] << 32 | piece.word[0];
    if (bytes == 4) *(u32 *)memory = piece.word[0];
    if (bytes == 2) *(u16 *)memory = (u16)piece.word[0];
    if (bytes == 1) *(u8 *)memory = (u8)piece.word[0];
}

/* These move element `index` of an aligned array whose elements have a constant size, in the widest pieces. Lanes that
 * take neighbouring elements meet no bank conflict if an element is an odd number of pieces. */
FN void read_element(void *registers, const void *array, u32 index, u32 bytes) {
    UNROLL
    for (u32 at = 0; at < bytes; at += piece_bytes(bytes))
        read_piece((char *)registers + at, (const char *)array + index * bytes + at, piece_bytes(bytes));
}

FN void write_element(void *array, u32 index, const void *registers, u32 bytes) {
    UNROLL
    for (u32 at = 0; at < bytes; at += piece_bytes(bytes))
        write_piece((char *)array + index * bytes + at, (const char *)registers + at, piece_bytes(bytes));
}

/* Starts copying `bytes`, of at most the constant `room`. They are there after finish_staging. */
FN void start_staging(void *shared, const void *global, u32 bytes, u32 room, u32 alignment) {
    const u32 vectors = is_vector_aligned(global) ? bytes / sizeof(struct vector) : 0, lane = lane_index();
    struct vector *const to = (struct vector *)shared + lane;
    const struct vector *const from = (const struct vector *)global + lane;
    if (vectors == room / sizeof(struct vector)) {
        UNROLL
        for (u32 at = 0; at < room / sizeof(struct vector); at += WARP)
            if (at + WARP <= room / sizeof(struct vector) || at + lane < vectors) start_vector_copy(to + at, from + at);
        return;
    }
    NO_UNROLL
    for (u32 at = 0; at + lane < vectors; at += WARP) start_vector_copy(to + at, from + at);
    const u32 unit = LESSER(alignment, (u32)sizeof(u32));
    UNROLL_BY(8)
    for (u32 at = vectors * (u32)sizeof(struct vector) / unit + lane; at < bytes / unit; at += WARP) {
        if (unit == 4) start_copy((u32 *)shared + at, (const u32 *)global + at);
        if (unit == 2) ((u16 *)shared)[at] = ((const u16 *)global)[at];
        if (unit == 1) ((u8 *)shared)[at] = ((const u8 *)global)[at];
    }
}

FN void finish_staging(void) {
    finish_copies();
    warp_sync();
}

FN i64 first_of_warp(u32 tile, u32 warp) { return (i64)tile * TILE_ITEMS + warp * WARP_ITEMS; }

/* Starts bringing a warp's part of a tile into the L2 cache, if that lies wholly among the `count` items. */
FN void prefetch_tile(const void *items, u32 item_bytes, i64 count, u32 tile, u32 warp) {
    const i64 first = first_of_warp(tile, warp);
    const u32 skipped = (0 - (u32)(u64)items) % sizeof(struct vector);
    if (lane_index() == 0 && first + WARP_ITEMS <= count)
        prefetch_vectors((const struct vector *)((const char *)items + first * item_bytes + skipped),
                         (WARP_ITEMS * item_bytes - skipped) / sizeof(struct vector));
}

/* A lane's first index when a warp writes elements from `first` on, such that each store starts at a multiple of 32.
 * It is negative for the lanes that sit the first store out. */
FN i32 first_aligned_index(i64 first) { return (i32)lane_index() - (i32)(first & (WARP - 1)); }

#endif
