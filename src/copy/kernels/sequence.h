/* Parts of many copies, laid end to end in shared memory. Lanes take neighbouring units of the sequence, whichever
 * parts they belong to, and find the part in two reads. */
#ifndef CPRIM_COPY_KERNELS_SEQUENCE_H
#define CPRIM_COPY_KERNELS_SEQUENCE_H

#include "copy/kernels/grains.h"

#define STRETCH 32 /* units: one for each bit of a word */

struct addresses {
    alignas(16) u64 source;
    u64 destination;
};

/* Says which part each of its units belongs to. */
struct stretch {
    alignas(8) u32 first; /* the first unit's */
    u32 starts;           /* has a bit for each later unit that starts a part */
};

struct sequence {
    struct addresses *parts; /* as if each started the sequence */
    struct stretch *stretches;
    u32 unit_bytes;
};

/* A place in a sequence is a number that adds up: the units before it, and above them the parts. */
#define ONE_PART (1u << 16)

FN u32 length_of_part(u32 units) { return units ? ONE_PART + units : 0; }

/* A barrier must follow before parts are entered. */
FN void clear_stretches(struct stretch *stretches, u32 count) {
    UNROLL
    for (u32 first = 0; first < count; first += THREADS)
        if (first + thread_index() < count) stretches[first + thread_index()].starts = 0;
}

/* The part starts `offset` bytes into its copy. */
FN void enter_part(struct sequence sequence, u32 place, struct copy copy, u64 offset, u32 units) {
    if (!units) return;
    const u32 number = place / ONE_PART, begin = place % ONE_PART;
    const u64 shift = offset - begin * sequence.unit_bytes;
    const struct addresses part = {copy.source + shift, copy.destination + shift};
    sequence.parts[number] = part;
    shared_or(&sequence.stretches[begin / STRETCH].starts, 1u << begin % STRETCH & ~1u);
    const u32 first = (begin + STRETCH - 1) / STRETCH, end = (begin + units + STRETCH - 1) / STRETCH;
    UNROLL
    for (u32 turn = 0; turn < MAX_LOOSE_BYTES / STRETCH; turn++)
        if (first + turn < end) sequence.stretches[first + turn].first = number;
    if (sequence.unit_bytes == 1) return; /* no end is longer */
    UNROLL_BY(4)
    for (u32 stretch = first + MAX_LOOSE_BYTES / STRETCH; stretch < end; stretch++)
        sequence.stretches[stretch].first = number;
}

FN u32 part_with(struct sequence sequence, u32 unit) {
    const struct stretch stretch = sequence.stretches[unit / STRETCH];
    return stretch.first + bit_count(stretch.starts << ~unit % STRETCH);
}

FN char *global_at(u64 address) { return (char *)pinned((const void *)address); }

#endif
