/* The loose bytes before and after the bodies of copies. Warps go through their sequence in words if all addresses
 * allow, and otherwise in bytes. Where destinations adjoin, a store so fills whole sectors. */
#ifndef CPRIM_COPY_KERNELS_ENDS_H
#define CPRIM_COPY_KERNELS_ENDS_H

#include "copy/kernels/sequence.h"

#define WORD_BYTES 4
#define MAX_ENDS_BYTES (3 * GRAIN) /* of one copy */

/* In bytes. The body lies between them. */
struct ends {
    u32 head, tail;
};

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

/* Lanes outside the range move its last bytes again, which spares all a branch. */
FN void copy_ends_in(struct sequence ends, i32 first, u32 end, u32 warps, u32 loads, u32 unit) {
    const u32 span = WARP * unit;
    NO_UNROLL
    for (first += (i32)(thread_index() / WARP % warps * loads * span); first < (i32)end;
         first += (i32)(warps * loads * span)) {
        u32 values[LOOSE_LOADS];
        u64 destinations[LOOSE_LOADS];
        UNROLL
        for (u32 load = 0; load < loads; load++) {
            const u32 byte = min_u32((u32)first + lane_index() * unit + load * span, end - unit);
            const struct addresses part = ends.parts[part_with(ends, byte)];
            load_unit(&values[load], global_at(part.source + byte), unit);
            destinations[load] = part.destination + byte;
        }
        UNROLL
        for (u32 load = 0; load < loads; load++) store_unit(global_at(destinations[load]), &values[load], 0, unit);
    }
}

/* In the next two, `ragged` says that an address or a size is not whole words. */

/* One warp copies a range of the sequence. */
FN void copy_some_ends(struct sequence ends, u32 first, u32 end, bool ragged) {
    if (ragged)
        copy_ends_in(ends, (i32)first, end, 1, LOOSE_LOADS, 1);
    else
        copy_ends_in(ends, (i32)first, end, 1, 1, WORD_BYTES);
}

/* The whole block starts at a round address before the sequence. */
FN void copy_all_ends(struct sequence ends, u32 bytes, bool ragged) {
    const u32 address = (u32)ends.parts->destination;
    if (ragged)
        copy_ends_in(ends, -(i32)(address % WARP), bytes, WARPS, LOOSE_LOADS, 1);
    else
        copy_ends_in(ends, -(i32)(address % (WARP * WORD_BYTES)), bytes, WARPS, LOOSE_LOADS, WORD_BYTES);
}

#endif
