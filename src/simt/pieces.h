/* A few bytes at any address, moved in the widest aligned units and held as words. Sizes must be known at compile time.
 * Define PIECE_BYTES, the largest, first: loops run to that bound, or they would not unroll inside the caller's.
 *
 * Reading has two steps, so that a thread can start all its loads before it waits for the first. It covers whole
 * units, and so reads up to 15 bytes on either side of the piece. */
#ifndef CPRIM_SIMT_PIECES_H
#define CPRIM_SIMT_PIECES_H

#include "simt/simt.h"

#define VECTOR_BYTES 16
#define LINE_BYTES 128

#define PIECE_WORDS ((PIECE_BYTES + 3) / 4)

/* The largest power of two, up to a vector, that divides `bytes`. */
FN u32 unit_of(u32 bytes) { return min_u32(bytes & (0 - bytes), VECTOR_BYTES); }

FN u32 low_bits(const void *address, u32 unit) { return (u32)(u64)address & (unit - 1); }

FN void load_unit(u32 *words, const char *address, u32 unit) {
    if (unit == VECTOR_BYTES) {
        const struct vector loaded = *(const struct vector *)address;
        UNROLL
        for (u32 word = 0; word < 4; word++) words[word] = loaded.word[word];
    } else if (unit == sizeof(u64)) {
        const u64 loaded = *(const u64 *)address;
        words[0] = (u32)loaded;
        words[1] = (u32)(loaded >> 32);
    } else {
        words[0] = unit == sizeof(u32) ? *(const u32 *)address
                   : unit == 2         ? *(const u16 *)address
                                       : *(const u8 *)address;
    }
}

/* Stores the unit that lies `at` bytes into `words`. */
FN void store_unit(char *address, const u32 *words, u32 at, u32 unit) {
    words += at / 4;
    if (unit == VECTOR_BYTES) {
        const struct vector stored = {{words[0], words[1], words[2], words[3]}};
        *(struct vector *)address = stored;
    }
    if (unit == sizeof(u64)) *(u64 *)address = (u64)words[1] << 32 | words[0];
    if (unit == sizeof(u32)) *(u32 *)address = words[0];
    if (unit == sizeof(u16)) *(u16 *)address = (u16)(words[0] >> at % 4 * 8);
    if (unit == sizeof(u8)) *(u8 *)address = (u8)(words[0] >> at % 4 * 8);
}

/* `address` is a multiple of unit_of(bytes). */
FN void store_piece(char *address, const u32 *words, u32 bytes) {
    UNROLL
    for (u32 at = 0; at < PIECE_BYTES; at++)
        if (at < bytes && at % unit_of(bytes) == 0) store_unit(address + at, words, at, unit_of(bytes));
}

FN u32 fetch_unit_of(u32 bytes) { return max_u32(unit_of(bytes), sizeof(u32)); }

/* The aligned units that hold a piece, and how many bytes into them it starts. */
struct fetched {
    u32 words[PIECE_WORDS + 4];
    u32 skew;
};

/* `alignment` is what is known of the address at compile time. */
FN struct fetched fetch_piece(const char *address, u32 bytes, u32 alignment) {
    const u32 unit = fetch_unit_of(bytes), covered = (bytes + unit - 1) / unit * unit;
    struct fetched piece = {{0}, low_bits(address, unit) & (0 - alignment)};
    address -= piece.skew;
    UNROLL
    for (u32 at = 0; at < PIECE_BYTES; at += 4)
        if (at < covered && at % unit == 0) load_unit(piece.words + at / 4, address + at, unit);
    if (piece.skew + bytes > covered) load_unit(piece.words + covered / 4, address + covered, unit);
    return piece;
}

FN u32 either_word(bool first, u32 one, u32 other) { return first ? one : other; }

FN void straighten_piece(u32 *words, struct fetched piece, u32 bytes) {
    if (piece.skew) {
        UNROLL
        for (u32 step = 2; step > 0; step--) {
            if (4 * step >= fetch_unit_of(bytes)) continue;
            UNROLL
            for (u32 word = 0; word < PIECE_WORDS + 2; word++)
                piece.words[word] = either_word(piece.skew & 4 * step, piece.words[word + step], piece.words[word]);
        }
        UNROLL
        for (u32 word = 0; word < PIECE_WORDS; word++)
            piece.words[word] = (u32)(((u64)piece.words[word + 1] << 32 | piece.words[word]) >> piece.skew % 4 * 8);
    }
    UNROLL
    for (u32 word = 0; word < PIECE_WORDS; word++) words[word] = piece.words[word];
}

FN void load_piece(u32 *words, const char *address, u32 bytes) {
    straighten_piece(words, fetch_piece(address, bytes, 1), bytes);
}

#endif
