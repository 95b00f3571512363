/* The loose bytes before and after a copy's body, as words of the destination. Several lanes share a copy. */
#ifndef CPRIM_COPY_KERNELS_ENDS_H
#define CPRIM_COPY_KERNELS_ENDS_H

#include "copy/kernels/grains.h"

#define WORD_BYTES 4

struct addresses {
    ALIGNED(16) u64 source;
    u64 destination;
};

/* A copy widened to whole words of the destination. All in bytes. */
struct ends {
    ALIGNED(16) u64 size;
    u16 head, tail;  /* the body lies between them */
    u16 lead, trail; /* of the first and the last word, and not the copy's */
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
    u32 longest;
    bool bytewise;
};

FN char *global_at(u64 address) { return (char *)pinned((const void *)address); }

FN u64 body_bytes(struct ends ends) { return ends.size - ends.head - ends.tail; }

/* The body is whole grains. It stops short of any vector of the source that reaches outside the copy. */
FN struct ends ends_of(struct copy copy) {
    const u32 lead = (u32)copy.destination % WORD_BYTES, trail = (0 - lead - (u32)copy.bytes) % WORD_BYTES;
    u32 head = (u32)copy.bytes + trail, tail = 0;
    if (copy.bytes > MAX_LOOSE_BYTES) {
        head = (u32)(0 - copy.destination) % GRAIN;
        const u32 skew = (u32)(copy.source + head) % VECTOR_BYTES, overhang = (0 - skew) % VECTOR_BYTES;
        if (skew > head) head += GRAIN;
        tail = ((u32)copy.bytes - head - overhang) % GRAIN + overhang + trail;
    }
    const struct ends ends = {(u64)copy.bytes + lead + trail, (u16)(lead + head), (u16)tail, (u16)lead, (u16)trail};
    return ends;
}

/* One word on its way. */
struct loose_word {
    u64 destination;
    u32 present; /* a bit for each byte */
    u32 values[WORD_BYTES];
};

/* The word `at` bytes into the head, or else the one `from_end` bytes before the tail's end, if the copy has either. */
FN struct loose_word load_loose(const struct ends_table *table, u32 copy, bool active, u32 at, u32 from_end,
                                bool bytewise) {
    const struct ends ends = table->ends[copy];
    const struct addresses start = table->starts[copy];
    const u64 offset = at < ends.head ? at : ends.size - from_end;
    const char *const source = global_at(start.source + offset);
    struct loose_word word = {
        start.destination + offset, active && (at < ends.head || from_end <= ends.tail) ? 15u : 0, {0}};
    if (!bytewise) {
        if (word.present) load_unit(word.values, source, WORD_BYTES);
        return word;
    }
    if (offset == 0) word.present &= 15 << ends.lead;
    if (offset + WORD_BYTES == ends.size) word.present &= 15 >> ends.trail;
    UNROLL
    for (u32 byte = 0; byte < WORD_BYTES; byte++)
        if (word.present >> byte & 1) load_unit(&word.values[byte], source + byte, 1);
    return word;
}

FN void store_loose(struct loose_word word, bool bytewise) {
    char *const destination = global_at(word.destination);
    const u32 value = word.values[0] | word.values[1] << 8 | word.values[2] << 16 | word.values[3] << 24;
    if (word.present == 15) store_unit(destination, &value, 0, WORD_BYTES);
    UNROLL
    for (u32 byte = 0; byte < WORD_BYTES; byte++)
        if (bytewise && word.present != 15 && word.present >> byte & 1)
            store_unit(destination + byte, &word.values[byte], 0, 1);
}

/* Each copy gets as many lanes as the longest ends need, rounded up to a power of two. A tail and the next head often
 * share a sector, so warps part in the middle of a copy and write that sector at once. */
FN void copy_ends_as(const struct ends_table *table, struct copies copies, u32 longest, bool bytewise, u32 loads) {
    const u32 lane_bits = 32 - leading_zeros(longest / WORD_BYTES - 1), lanes = 1u << lane_bits;
    const u32 place = (thread_index() + lanes / 2) % THREADS, step = THREADS >> lane_bits;
    const u32 at = place % lanes * WORD_BYTES, from_end = lanes * WORD_BYTES - at;
    NO_UNROLL
    for (u32 first = copies.first + (place >> lane_bits); first <= copies.last; first += loads * step) {
        struct loose_word words[LOOSE_LOADS];
        UNROLL
        for (u32 load = 0; load < loads; load++) {
            const u32 copy = first + load * step;
            words[load] = load_loose(table, min_u32(copy, copies.last), copy <= copies.last, at, from_end, bytewise);
        }
        UNROLL
        for (u32 load = 0; load < loads; load++) store_loose(words[load], bytewise);
    }
}

/* A thread has up to `loads` words under way. */
FN void copy_ends(const struct ends_table *table, struct copies copies, struct looseness loose, u32 loads) {
    if (loose.bytewise)
        copy_ends_as(table, copies, loose.longest, true, (loads + 1) / 2);
    else if (loose.longest)
        copy_ends_as(table, copies, loose.longest, false, loads);
}

#endif
