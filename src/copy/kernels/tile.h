/* Copying what one tile has of a block's share. A copy is a body of aligned vectors, and loose bytes at its two ends.
 * The bodies of all copies are one sequence that the threads go through together, a round at a time. */
#ifndef CPRIM_COPY_KERNELS_TILE_H
#define CPRIM_COPY_KERNELS_TILE_H

#include "copy/kernels/ends.h"

#define ROUND_SLOTS (LOADS * THREADS)
#define GRAIN_VECTORS (GRAIN / VECTOR_BYTES)

static_assert(MAX_SHARE / VECTOR_BYTES <= WARP * ROUND_SLOTS, "each round has a lane");

/* A slot is a vector's place among the grains, counted from the first that this block has of the tile. */
struct slots {
    alignas(8) u32 begin;
    u32 end;
};

struct tile_table {
    struct ends_table loose;
    struct addresses bodies[THREADS]; /* as if they started at slot 0 */
    struct slots slots[THREADS];
    u64 sums[WARPS];
    u32 longest_ends[WARPS];
    struct copies touched; /* by the share */
};

/* `grain` is the copy's first, counted like the slots. Whoever has that grain copies the ends. Returns their bytes. */
FN u32 enter_copy(struct tile_table *table, struct copy copy, i64 grain, u32 slot_count) {
    struct ends ends = ends_of(copy);
    const i64 slot = grain * GRAIN_VECTORS;
    const u64 shift = ends.head - (u64)slot * VECTOR_BYTES;
    const struct addresses start = {copy.source + ends.lead, copy.destination + ends.lead};
    const struct addresses body = {start.source + shift, start.destination + shift};
    const struct slots slots = {(u32)clamp_i64(slot, 0, slot_count),
                                (u32)clamp_i64(slot + (i64)(body_bytes(ends) / VECTOR_BYTES), 0, slot_count)};
    if (grain < 0) ends.head = ends.tail = ends.lead = ends.trail = 0;
    if (grain >= 0 && copy.bytes) prefetch_line(global_at(copy.source)); /* ends are loaded only a few at a time */
    table->loose.starts[thread_index()] = start;
    table->loose.ends[thread_index()] = ends;
    table->bodies[thread_index()] = body;
    table->slots[thread_index()] = slots;
    return ends.head + ends.tail;
}

/* A slot's owner is the last copy that begins at or before it. Finds those of `count` slots, THREADS apart. */
FN void find_owners(const struct tile_table *table, struct copies among, u32 slot, u32 *owners, u32 count) {
    UNROLL
    for (u32 at = 0; at < count; at++) owners[at] = among.first;
    NO_UNROLL
    for (u32 step = (u32)(0x80000000ULL >> leading_zeros(among.last - among.first)); step > 0; step /= 2) {
        UNROLL
        for (u32 at = 0; at < count; at++) {
            const u32 other = min_u32(owners[at] + step, among.last);
            if (table->slots[other].begin <= slot + at * THREADS) owners[at] = other;
        }
    }
}

/* Copies the vectors of one round of slots, which `owning` has, and the ends of the copies from `unstarted` on. Ends
 * share sectors with their bodies, so they follow at once, before the cache forgets. */
FN void copy_round(const struct tile_table *table, u32 round, struct copies owning, u32 unstarted,
                   struct looseness loose) {
    const u32 first_slot = round + thread_index();
    u32 owners[LOADS];
    find_owners(table, owning, first_slot, owners, LOADS);

    struct fetched vectors[LOADS];
    UNROLL
    for (u32 load = 0; load < LOADS; load++) {
        const u32 slot = first_slot + load * THREADS;
        const struct slots slots = table->slots[owners[load]];
        const char *const source = global_at(table->bodies[owners[load]].source + slot * VECTOR_BYTES);
        const struct fetched none = {{0}, VECTOR_BYTES};
        vectors[load] = slot >= slots.begin && slot < slots.end ? fetch_piece(source, VECTOR_BYTES, 1) : none;
    }
    UNROLL
    for (u32 load = 0; load < LOADS; load++) {
        if (vectors[load].skew == VECTOR_BYTES) continue;
        u32 words[PIECE_WORDS];
        straighten_piece(words, vectors[load], VECTOR_BYTES);
        const u64 destination = table->bodies[owners[load]].destination + (first_slot + load * THREADS) * VECTOR_BYTES;
        store_piece(global_at(destination), words, VECTOR_BYTES);
    }
    const struct copies starting = {unstarted, owning.last};
    copy_ends(&table->loose, starting, loose, ROUND_LOOSE_LOADS);
}

FN void copy_rounds(const struct tile_table *table, struct copies left, u32 slot_count, struct looseness loose) {
    u32 unstarted = left.first, last_owner = 0; /* of the round with the lane's number */
    find_owners(table, left, (lane_index() + 1) * ROUND_SLOTS - 1, &last_owner, 1);
    NO_UNROLL
    for (u32 round = 0; round < slot_count; round += ROUND_SLOTS) {
        const struct copies owning = {left.first, lane_read(last_owner, round / ROUND_SLOTS)};
        copy_round(table, round, owning, unstarted, loose);
        left.first = owning.last;
        unstarted = owning.last + 1;
    }
}

/* A thread's copy, which has the grains from `begin` to `end` of its tile's `total`. */
struct placed_copy {
    struct copy copy;
    u64 begin, end, total;
};

/* Copies the tile's grains from `begin` to `end`. A barrier must come before the next call. */
FN void copy_grains(struct tile_table *table, struct placed_copy own, u64 begin, u64 end) {
    const u32 grains = (u32)(end - begin);
    u32 loose = 0;
    if (own.begin < end && own.end > begin) {
        loose = enter_copy(table, own.copy, (i64)(own.begin - begin), grains * GRAIN_VECTORS);
        if (own.begin <= begin) table->touched.first = thread_index();
        if (own.end >= end) table->touched.last = thread_index();
    }
    const u32 warp_longest = warp_max(loose);
    if (lane_index() == 0) table->longest_ends[thread_index() / WARP] = warp_longest;
    const bool has_ends = own.begin >= begin && own.begin < end && own.copy.bytes;
    const bool ragged =
        block_sync_any(has_ends && (own.copy.source | own.copy.destination | own.copy.bytes) % WORD_BYTES);

    const struct copies copies = table->touched;
    const struct looseness looseness = {warp_max(table->longest_ends[lane_index() % WARPS]), ragged};
    const struct ends *const ends = table->loose.ends;
    if (grains == copies.last - copies.first + 1 && !body_bytes(ends[copies.first]) && !body_bytes(ends[copies.last]))
        copy_ends(&table->loose, copies, looseness, LOOSE_LOADS); /* each has one grain, and so no body */
    else
        copy_rounds(table, copies, grains * GRAIN_VECTORS, looseness);
}

#endif
