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

/* Consecutive copies of a tile. */
struct copies {
    u32 first, last;
};

struct tile_table {
    struct ends_table loose;
    struct addresses bodies[THREADS]; /* as if they started at slot 0 */
    struct slots slots[THREADS];
    u64 sums[WARPS];
    struct copies touched; /* by the share */
};

/* `grain` is the copy's first, counted like the slots. Returns whether any of those are its body's. */
FN bool enter_body(struct tile_table *table, struct copy copy, struct ends ends, i64 grain, u32 slot_count) {
    const i64 slot = grain * GRAIN_VECTORS, vectors = (i64)((u64)(copy.bytes - ends.head - ends.tail) / VECTOR_BYTES);
    const u64 shift = ends.head - (u64)slot * VECTOR_BYTES;
    const struct addresses body = {copy.source + shift, copy.destination + shift};
    const struct slots slots = {(u32)clamp_i64(slot, 0, slot_count), (u32)clamp_i64(slot + vectors, 0, slot_count)};
    table->bodies[thread_index()] = body;
    table->slots[thread_index()] = slots;
    return slots.end > slots.begin;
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

/* Copies the vectors of one round of slots, which `owning` has. */
FN void copy_round(const struct tile_table *table, u32 round, struct copies owning) {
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
}

/* Ends share sectors of the source with their bodies, so they follow at once, before the cache forgets. */
FN void copy_rounds(const struct tile_table *table, struct copies left, u32 slot_count, struct sequence sequence) {
    u32 windows_done = 0, last_owner = 0; /* of the round with the lane's number */
    find_owners(table, left, (lane_index() + 1) * ROUND_SLOTS - 1, &last_owner, 1);
    NO_UNROLL
    for (u32 round = 0; round < slot_count; round += ROUND_SLOTS) {
        const struct copies owning = {left.first, lane_read(last_owner, round / ROUND_SLOTS)};
        copy_round(table, round, owning);
        const u32 windows = table->loose.windows_through[owning.last];
        copy_ends(&table->loose, sequence, windows_done, windows, ROUND_LOOSE_LOADS);
        windows_done = windows;
        left.first = owning.last;
    }
}

/* A thread's copy, which has the grains from `begin` to `end` of its tile's `total`. */
struct placed_copy {
    struct copy copy;
    u64 begin, end, total;
    bool all_loose; /* each copy of the tile has one grain, and so no body */
};

/* Copies the tile's grains from `begin` to `end`. A barrier must come before the next call. */
FN void copy_grains(struct tile_table *table, struct placed_copy own, u64 begin, u64 end) {
    const u32 slot_count = (u32)(end - begin) * GRAIN_VECTORS;
    const bool is_touched = own.begin < end && own.end > begin, leads = is_touched && own.begin <= begin;
    struct ends ends = ends_of(own.copy);
    const bool has_body =
        !own.all_loose && is_touched && enter_body(table, own.copy, ends, (i64)(own.begin - begin), slot_count);
    if (leads) table->touched.first = thread_index();
    if (is_touched && own.end >= end) table->touched.last = thread_index();

    /* Ends go with their copy's first grain, and are loaded only a few at a time. */
    if (!is_touched || own.begin < begin) ends.head = ends.tail = 0;
    if (ends.head) prefetch_line(global_at(own.copy.source));
    const struct sequence sequence = list_ends(&table->loose, own.copy, ends, leads);
    if (block_sync_any(has_body))
        copy_rounds(table, table->touched, slot_count, sequence);
    else
        copy_ends(&table->loose, sequence, 0, table->loose.windows_through[THREADS - 1], LOOSE_LOADS);
}

#endif
