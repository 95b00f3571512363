/* Counting work. A grain is a sector of the destination: the least that the cache writes without merging. */
#ifndef CPRIM_COPY_KERNELS_GRAINS_H
#define CPRIM_COPY_KERNELS_GRAINS_H

#define PIECE_BYTES VECTOR_BYTES

#include "copy/kernels/params.h"
#include "simt/pieces.h"
#include "simt/warp.h"

#define WARPS (THREADS / WARP)
#define GRAIN 32
#define LOW_GRAIN_BITS 27
#define MAX_LOOSE_BYTES (2 * GRAIN) /* a copy up to this size has no body of vectors */

/* Enough for the body wherever it starts, which spares the measuring kernel the addresses. */
FN u64 grains_of(i64 bytes) { return bytes <= MAX_LOOSE_BYTES ? 1 : (u64)bytes / GRAIN; }

FN u64 *tile_ends(const struct copy_params *params) { return (u64 *)(params->measures + 1); }

FN u64 lane_read_64(u64 value, u32 lane) {
    return (u64)lane_read((u32)(value >> 32), lane) << 32 | lane_read((u32)value, lane);
}

/* The sum of 32 low parts fits one word, and most often the rest is 0. */
FN u64 warp_inclusive_grains(u64 value) {
    u64 sum = 0;
    for (u32 shift = 0; shift == 0 || warp_ballot(value != 0); shift += LOW_GRAIN_BITS, value >>= LOW_GRAIN_BITS)
        sum += (u64)warp_inclusive_sum((u32)value % (1u << LOW_GRAIN_BITS)) << shift;
    return sum;
}

/* The grains of this thread and those before it. `slots` has one for each warp, and is in use until the next barrier.
 */
FN u64 block_inclusive_grains(u64 *slots, u64 value, u64 *total) {
    const u32 warp = thread_index() / WARP;
    u64 sum = warp_inclusive_grains(value);
    if (lane_index() == WARP - 1) slots[warp] = sum;
    block_sync();
    *total = 0;
    UNROLL
    for (u32 other = 0; other < WARPS; other++) {
        if (other == warp) sum += *total;
        *total += slots[other];
    }
    return sum;
}

#endif
