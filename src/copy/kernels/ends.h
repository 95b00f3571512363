/* The loose bytes before and after the copies' bodies. Each end is a piece, and a share's pieces make one sequence of
 * units: words, or bytes if any piece needs that. A warp moves a window of 32 units at a time. Where destinations
 * follow each other, it thus writes whole sectors, which the cache need not merge with memory. */
#ifndef CPRIM_COPY_KERNELS_ENDS_H
#define CPRIM_COPY_KERNELS_ENDS_H

#include "copy/kernels/grains.h"

#define WORD_BYTES 4
#define MAX_END_BYTES (GRAIN + VECTOR_BYTES - 2)                    /* beside a body */
#define MAX_WINDOWS ((2 * MAX_END_BYTES + LOOSE_LOADS) * WARPS + 1) /* with those that threads read ahead */
static_assert(ROUND_LOOSE_LOADS <= LOOSE_LOADS, "registers and windows are counted for the second");

struct addresses {
    alignas(16) u64 source;
    u64 destination;
};

/* In bytes. The body lies between them. */
struct ends {
    u32 head, tail;
};

struct window {
    alignas(8) u32 starts; /* a bit for each unit that is the first of a piece */
    u32 before;            /* how many pieces start in earlier windows */
};

struct ends_table {
    struct addresses pieces[1 + 2 * THREADS]; /* counted from 1, and as if each started at unit 0 */
    struct window windows[MAX_WINDOWS];
    u16 windows_through[THREADS]; /* that each copy and those before it reach into */
    u32 sums[WARPS], padding;
};

/* Units up to `end`, of which the first are `padding` that makes the first window start with a sector. */
struct sequence {
    u32 unit_bytes, padding, end;
};

FN char *global_at(u64 address) { return (char *)pinned((const void *)address); }

/* The body is whole grains. It stops short of any vector of the source that reaches outside the copy. */
FN struct ends ends_of(struct copy copy) {
    struct ends ends = {(u32)copy.bytes, 0};
    if (copy.bytes <= MAX_LOOSE_BYTES) return ends;
    ends.head = (u32)(0 - copy.destination) % GRAIN;
    const u32 skew = (u32)(copy.source + ends.head) % VECTOR_BYTES, overhang = (0 - skew) % VECTOR_BYTES;
    if (skew > ends.head) ends.head += GRAIN;
    ends.tail = ((u32)copy.bytes - ends.head - overhang) % GRAIN + overhang;
    return ends;
}

/* A piece of `units`, which is `skipped` bytes into its copy, starts at `place`. */
FN void enter_piece(struct ends_table *table, struct copy copy, i64 skipped, u32 number, u32 place, u32 units,
                    u32 unit_bytes) {
    const u64 shift = (u64)skipped - place * unit_bytes;
    const struct addresses piece = {copy.source + shift, copy.destination + shift};
    table->pieces[number] = piece;
    shared_or(&table->windows[place / WARP].starts, 1u << place % WARP);
    NO_UNROLL
    for (u32 window = place / WARP + 1; window * WARP <= place + units; window++)
        table->windows[window].before = number;
}

/* For the whole block. Each thread gives the ends that it has of the share, if any, and the share's first copy `leads`.
 * The table is ready after the next barrier. */
FN struct sequence list_ends(struct ends_table *table, struct copy copy, struct ends ends, bool leads) {
    enum { PIECE = 1 << 16 }; /* pieces are counted above bytes */
    static_assert(MAX_WINDOWS * WARP < PIECE, "the two counts stay apart");
    const u32 bytes = ends.head + ends.tail, padding = leads && ends.head ? (u32)copy.destination % GRAIN : 0;
    const u32 own = bytes + ((ends.head > 0) + (ends.tail > 0)) * PIECE;
    u32 before = warp_inclusive_sum(own + padding);
    if (lane_index() == WARP - 1) table->sums[thread_index() / WARP] = before;
    if (leads) table->padding = padding;
    const struct window empty = {0, 0};
    UNROLL
    for (u32 at = 0; at < MAX_WINDOWS; at += THREADS)
        if (at + thread_index() < MAX_WINDOWS) table->windows[at + thread_index()] = empty;
    const bool ragged = block_sync_any(bytes && (u32)(copy.source | copy.destination | copy.bytes) % WORD_BYTES);

    const u32 shift = ragged ? 0 : 2, sum = lane_index() < WARPS ? table->sums[lane_index()] : 0;
    const struct sequence sequence = {1u << shift, table->padding >> shift, warp_sum(sum) % PIECE >> shift};
    before += warp_sum(lane_index() < thread_index() / WARP ? sum : 0) - own;
    const u32 place = before % PIECE >> shift, head = ends.head >> shift, tail = ends.tail >> shift;
    if (head) enter_piece(table, copy, 0, before / PIECE + 1, place, head, sequence.unit_bytes);
    if (tail)
        enter_piece(table, copy, copy.bytes - ends.tail, (before + own) / PIECE, place + head, tail,
                    sequence.unit_bytes);
    table->windows_through[thread_index()] = (u16)((place + head + tail + WARP - 1) / WARP);
    return sequence;
}

FN void copy_windows(const struct ends_table *table, struct sequence sequence, u32 first, u32 end, u32 unit_bytes,
                     u32 loads) {
    const u32 up_to_lane = lanes_below() * 2 + 1;
    end = min_u32(end * WARP, sequence.end);
    NO_UNROLL
    for (u32 place = first * WARP + thread_index(); place < end; place += loads * THREADS) {
        const struct window *const windows = table->windows + place / WARP;
        const i32 left = (i32)(end - place);
        char *destinations[LOOSE_LOADS];
        u32 values[LOOSE_LOADS] = {};
        UNROLL
        for (u32 load = 0; load < loads; load++) {
            const struct window window = windows[load * WARPS];
            const struct addresses piece = table->pieces[window.before + bit_count(window.starts & up_to_lane)];
            const char *const source = global_at(piece.source + place * unit_bytes);
            destinations[load] = global_at(piece.destination + place * unit_bytes);
            if (load ? (i32)(load * THREADS) < left : place >= sequence.padding)
                load_unit(&values[load], source + load * THREADS * unit_bytes, unit_bytes);
        }
        UNROLL
        for (u32 load = 0; load < loads; load++)
            if (load ? (i32)(load * THREADS) < left : place >= sequence.padding)
                store_unit(destinations[load] + load * THREADS * unit_bytes, &values[load], 0, unit_bytes);
    }
}

/* Copies the windows from `first` up to `end`. A thread has up to `loads` units under way. */
FN void copy_ends(const struct ends_table *table, struct sequence sequence, u32 first, u32 end, u32 loads) {
    if (sequence.unit_bytes == 1)
        copy_windows(table, sequence, first, end, 1, loads);
    else
        copy_windows(table, sequence, first, end, WORD_BYTES, loads);
}

#endif
