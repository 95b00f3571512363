/* A warp stages its items in shared memory, so that global memory is read in whole lines while each lane works on
 * ITEMS neighbours. The 32 * ITEMS items that the lanes hold at once are a round. */
#ifndef CPRIM_SIMT_STAGE_H
#define CPRIM_SIMT_STAGE_H

#define PIECE_BYTES 16
#include "simt/pieces.h"
#include "simt/prefetch.h"
#include "simt/tiles.h"
#include "simt/warp.h"

#define WARPS (THREADS / WARP)
#define ROUND_ITEMS (WARP * ITEMS)
#define WARP_ITEMS (ROUND_ITEMS * ROUNDS)
#define TILE_ITEMS (WARP_ITEMS * WARPS)
#define LANE_BITS (~0u >> (32 - ITEMS))
static_assert(ITEMS <= 32, "a word has a bit for each of a lane's items");

/* Unrolled, the loops around a large struct would take seconds to compile. */
#define IS_LARGE (VALUE_BYTES > MAX_SMALL_BYTES)
#if IS_LARGE
#define UNROLL_IF_SMALL(n) NO_UNROLL
#else
#define UNROLL_IF_SMALL(n) UNROLL_BY(n)
#endif
#define PITCH STRUCT_PITCH(IN_BYTES)
#define STRUCT_WORDS ((IN_BYTES + 3) / 4)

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

FN u32 warp_in_block() { return uniform(thread_index() / WARP); }

FN u32 trailing_zeros(u32 bits) { return bit_count(~bits & (bits - 1)); }

FN bool is_vector_aligned(const void *pointer) { return low_bits(pointer, VECTOR_BYTES) == 0; }

/* The bits of this lane's items that lie at `position` in the round, or after it. */
FN u32 items_from(i32 position) {
    const i32 before = position - (i32)(lane_index() * ITEMS);
    return before >= ITEMS ? 0 : ~0u << GREATER(before, 0) & LANE_BITS;
}

#if defined(KEY_BYTES) && KEY_BYTES == 16
#define HAS_128_BITS 1
#else
#define HAS_128_BITS (VALUE_BYTES == 16 && STRUCT_UNIT % 16 == 0)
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

/* These move element `index` of an aligned array whose elements have a constant size, in the widest units. Lanes that
 * take neighbouring elements meet no bank conflict if an element is an odd number of units. */
FN void read_element(void *registers, const void *array, u32 index, u32 bytes) {
    UNROLL
    for (u32 at = 0; at < bytes; at += unit_of(bytes)) {
        u32 words[PIECE_WORDS];
        load_unit(words, (const char *)array + index * bytes + at, unit_of(bytes));
        copy_from_words((char *)registers + at, words, unit_of(bytes));
    }
}

FN void write_element(void *array, u32 index, const void *registers, u32 bytes) {
    UNROLL
    for (u32 at = 0; at < bytes; at += unit_of(bytes)) {
        u32 words[PIECE_WORDS] = {};
        COPY_BYTES(words, (const char *)registers + at, unit_of(bytes));
        store_unit((char *)array + index * bytes + at, words, 0, unit_of(bytes));
    }
}

/* Asynchronous copies take 4, 8 or 16 aligned bytes. Of narrower items, the whole vectors come to the stage's start and
 * are later moved up by the `head` that lay before them. Each lane holds one byte of the head or the tail meanwhile. */
struct skew {
    u32 head, bytes;
    u8 loose;
};

/* Past the end for a lane without a byte. */
FN u32 loose_place(struct skew skew) {
    const u32 lane = lane_index(), tail = skew.bytes - (skew.bytes - skew.head) % VECTOR_BYTES;
    return lane < skew.head ? lane : tail + lane - skew.head;
}

/* Starts copying `bytes`, of at most the constant `room`. They are there after finish_staging and remove_skew. */
FN struct skew start_staging(void *shared, const void *global, u32 bytes, u32 room, u32 alignment) {
    const u32 lane = lane_index();
    struct vector *const to = (struct vector *)shared + lane;
    struct skew skew = {0, 0, 0};
    if (bytes == room && is_vector_aligned(global)) {
        UNROLL
        for (u32 at = 0; at < room / VECTOR_BYTES; at += WARP)
            if (at + WARP <= room / VECTOR_BYTES || at + lane < room / VECTOR_BYTES)
                start_vector_copy(to + at, (const struct vector *)global + lane + at);
        return skew;
    }
    if (alignment < sizeof(u32)) {
        skew.head = min_u32((0 - low_bits(global, VECTOR_BYTES)) % VECTOR_BYTES, bytes);
        skew.bytes = bytes;
        if (loose_place(skew) < bytes) skew.loose = ((const u8 *)global)[loose_place(skew)];
    }
    const char *const body = (const char *)global + skew.head;
    const u32 vectors = is_vector_aligned(body) ? (bytes - skew.head) / VECTOR_BYTES : 0;
    NO_UNROLL
    for (u32 at = 0; at + lane < vectors; at += WARP)
        start_vector_copy(to + at, (const struct vector *)body + lane + at);
    if (alignment < sizeof(u32)) return skew;
    const u32 unit = alignment < sizeof(u64) ? sizeof(u32) : sizeof(u64);
    UNROLL_BY(4)
    for (u32 at = vectors * VECTOR_BYTES / unit + lane; at < bytes / unit; at += WARP) {
        if (unit == sizeof(u32)) start_copy((u32 *)shared + at, (const u32 *)global + at);
        if (unit == sizeof(u64)) start_copy_64((u64 *)shared + at, (const u64 *)global + at);
    }
    return skew;
}

FN void finish_staging() {
    finish_copies();
    warp_sync();
}

FN void remove_skew(void *shared, struct skew skew) {
    if (!skew.bytes) return;
    NO_UNROLL
    for (i32 top = skew.head ? (i32)((skew.bytes - skew.head) / VECTOR_BYTES) : -1; top >= 0; top -= WARP) {
        const i32 at = top - (i32)lane_index();
        struct fetched piece = {{0}, VECTOR_BYTES - skew.head};
        u32 words[PIECE_WORDS];
        read_element(piece.words, shared, (u32)GREATER(at - 1, 0), VECTOR_BYTES);
        read_element(piece.words + PIECE_WORDS, shared, (u32)GREATER(at, 0), VECTOR_BYTES);
        straighten_piece(words, piece, VECTOR_BYTES);
        warp_sync(); /* all lanes have read what is now overwritten */
        if (at >= 0) write_element(shared, (u32)at, words, VECTOR_BYTES);
    }
    warp_sync();
    if (loose_place(skew) < skew.bytes) ((u8 *)shared)[loose_place(skew)] = skew.loose;
    warp_sync();
}

FN i64 first_of_warp(u32 tile, u32 warp) { return (i64)tile * TILE_ITEMS + warp * WARP_ITEMS; }

/* Starts bringing a warp's part of a tile into the L2 cache, if that lies wholly among the `count` items. */
FN void prefetch_tile(const void *items, u32 item_bytes, i64 count, u32 tile, u32 warp) {
    const i64 first = first_of_warp(tile, warp);
    if (lane_index() == 0 && first + WARP_ITEMS <= count) prefetch_items(items, first, WARP_ITEMS, item_bytes);
}

#endif
