/* The loose bytes before and after a copy's body: whole words of the destination, and up to three bytes on either side
 * of those. Several lanes share a copy. */
#ifndef CPRIM_COPY_KERNELS_ENDS_H
#define CPRIM_COPY_KERNELS_ENDS_H

#include "copy/kernels/grains.h"

#define WORD_BYTES 4

struct addresses {
    alignas(16) u64 source;
    u64 destination;
};

/* A copy cut to whole words of the destination. All in bytes. */
struct ends {
    alignas(16) u64 size;
    u16 head, tail;  /* the body lies between them */
    u16 lead, trail; /* what was cut off */
};

struct ends_table {
    struct addresses starts[THREADS]; /* of the first word */
    struct ends ends[THREADS];
};

/* Consecutive copies of a tile. */
struct copies {
    u32 first, last;
};

/* What their ends are like. */
struct looseness {
    u32 longest; /* head and tail together */
    bool ragged; /* an address or a size is not whole words */
};

FN char *global_at(u64 address) { return (char *)pinned((const void *)address); }

FN u64 body_bytes(struct ends ends) { return ends.size - ends.head - ends.tail; }

/* The body is whole grains. It stops short of any vector of the source that reaches outside the copy. */
FN struct ends ends_of(struct copy copy) {
    const u32 lead = (u32)min_i64((u32)(0 - copy.destination) % WORD_BYTES, copy.bytes);
    const u32 trail = ((u32)copy.bytes - lead) % WORD_BYTES;
    u32 head = (u32)copy.bytes - trail, tail = trail;
    if (copy.bytes > MAX_LOOSE_BYTES) {
        head = (u32)(0 - copy.destination) % GRAIN;
        const u32 skew = (u32)(copy.source + head) % VECTOR_BYTES, overhang = (0 - skew) % VECTOR_BYTES;
        if (skew > head) head += GRAIN;
        tail = ((u32)copy.bytes - head - overhang) % GRAIN + overhang;
    }
    const struct ends ends = {(u64)copy.bytes - lead - trail, (u16)(head - lead), (u16)(tail - trail), (u16)lead,
                              (u16)trail};
    return ends;
}

/* What a lane moves at a time: a word of a head or tail, which it may have to read as bytes, or a byte cut off. */
enum loose_kind { WORD, GATHERED_WORD, CUT_BYTE };

FN u32 bytes_of(enum loose_kind kind) { return kind == CUT_BYTE ? 1 : WORD_BYTES; }

struct loose_unit {
    u64 destination;
    bool present;
    u32 values[WORD_BYTES];
};

/* The unit `at` bytes into the front end, or else the one `from_end` bytes before the back end's end, if the copy has
 * either. */
FN struct loose_unit load_loose(const struct ends_table *table, u32 copy, bool active, u32 at, u32 from_end,
                                enum loose_kind kind) {
    const struct ends ends = table->ends[copy];
    const struct addresses start = table->starts[copy];
    const u32 front = kind == CUT_BYTE ? ends.lead : ends.head, back = kind == CUT_BYTE ? ends.trail : ends.tail;
    const u64 offset = kind == CUT_BYTE ? (at < front ? (u64)at - front : ends.size + back - from_end)
                                        : (at < front ? at : ends.size - from_end);
    const char *const source = global_at(start.source + offset);
    struct loose_unit unit = {start.destination + offset, active && (at < front || from_end <= back), {0}};
    if (!unit.present) return unit;
    UNROLL
    for (u32 part = 0; part < (kind == GATHERED_WORD ? WORD_BYTES : 1); part++)
        load_unit(&unit.values[part], source + part, kind == WORD ? WORD_BYTES : 1);
    return unit;
}

FN void store_loose(struct loose_unit unit, enum loose_kind kind) {
    const u32 value = unit.values[0] + (unit.values[1] << 8) + (unit.values[2] << 16) + (unit.values[3] << 24);
    char *const destination = global_at(unit.destination);
    if (unit.present) store_unit(destination, &value, 0, bytes_of(kind));
}

/* Each copy gets as many lanes as the longest ends need, rounded up to a power of two. A tail and the next head often
 * share a sector, so warps part in the middle of a copy and write that sector at once. */
FN void copy_ends_as(const struct ends_table *table, struct copies copies, u32 longest, enum loose_kind kind,
                     u32 loads) {
    const u32 lane_bits = 32 - leading_zeros(longest / bytes_of(kind) - 1), lanes = 1u << lane_bits;
    const u32 place = (thread_index() + lanes / 2) % THREADS, step = THREADS >> lane_bits;
    const u32 at = place % lanes * bytes_of(kind), from_end = lanes * bytes_of(kind) - at;
    NO_UNROLL
    for (u32 first = copies.first + (place >> lane_bits); first <= copies.last; first += loads * step) {
        struct loose_unit units[LOOSE_LOADS];
        UNROLL
        for (u32 load = 0; load < loads; load++) {
            const u32 copy = first + load * step;
            units[load] = load_loose(table, min_u32(copy, copies.last), copy <= copies.last, at, from_end, kind);
        }
        UNROLL
        for (u32 load = 0; load < loads; load++) store_loose(units[load], kind);
    }
}

/* A thread has up to `loads` units under way. */
FN void copy_ends(const struct ends_table *table, struct copies copies, struct looseness loose, u32 loads) {
    if (loose.ragged) {
        if (loose.longest) copy_ends_as(table, copies, loose.longest, GATHERED_WORD, loads);
        copy_ends_as(table, copies, 2 * WORD_BYTES, CUT_BYTE, loads);
    } else if (loose.longest) {
        copy_ends_as(table, copies, loose.longest, WORD, loads);
    }
}

#endif
