/* Copying what one tile has of a block's share. A copy is a body of whole grains, and loose bytes at its two ends. The
 * bodies are one sequence, at which the warps take turns. The ends are another. */
#ifndef CPRIM_COPY_KERNELS_TILE_H
#define CPRIM_COPY_KERNELS_TILE_H

#include "copy/kernels/ends.h"

#define TURN_BYTES (LOADS * WARP * VECTOR_BYTES)
#define END_STRETCHES (THREADS * MAX_ENDS_BYTES / STRETCH)
#define BODY_STRETCHES ((MAX_SHARE + END_SHARE) / GRAIN / STRETCH + 1)

static_assert(END_STRETCHES * STRETCH < ONE_PART && BODY_STRETCHES * STRETCH < ONE_PART &&
                  2 * THREADS * ONE_PART < 1 << LOW_GRAIN_BITS,
              "places fit their bits");

struct tile_table {
    struct addresses ends[2 * THREADS], bodies[THREADS];
    struct stretch end_stretches[END_STRETCHES], body_stretches[BODY_STRETCHES];
    u16 ends_before[THREADS]; /* each body, in bytes */
    u64 grain_sums[WARPS], place_sums[WARPS];
};

FN struct sequence ends_in(struct tile_table *table) {
    const struct sequence ends = {table->ends, table->end_stretches, 1};
    return ends;
}

FN struct sequence bodies_in(struct tile_table *table) {
    const struct sequence bodies = {table->bodies, table->body_stretches, GRAIN};
    return bodies;
}

/* The bytes in a share's two sequences. */
struct sizes {
    u32 bodies, ends;
    bool ragged;
};

/* Where the ends stand once the bodies are done up to `byte`. */
FN u32 ends_at(struct tile_table *table, struct sizes sizes, u32 byte) {
    if (byte >= sizes.bodies || !sizes.ends) return sizes.ends;
    return byte ? table->ends_before[part_with(bodies_in(table), byte / GRAIN - 1)] : 0;
}

/* A warp copies TURN_BYTES of the bodies, and the ends among them, which share their lines. Lanes past the last vector
 * load that again. */
FN void copy_turn(struct tile_table *table, struct sizes sizes, u32 first) {
    const struct sequence bodies = bodies_in(table);
    const u32 own = first + lane_index() * VECTOR_BYTES;
    u32 parts[LOADS];
    struct fetched vectors[LOADS];
    UNROLL
    for (u32 load = 0; load < LOADS; load++) {
        const u32 byte = min_u32(own + load * WARP * VECTOR_BYTES, sizes.bodies - VECTOR_BYTES);
        parts[load] = part_with(bodies, byte / GRAIN);
        vectors[load] = fetch_piece(global_at(bodies.parts[parts[load]].source + byte), VECTOR_BYTES, 1);
    }
    UNROLL
    for (u32 load = 0; load < LOADS; load++) {
        const u32 byte = own + load * WARP * VECTOR_BYTES;
        u32 words[PIECE_WORDS];
        straighten_piece(words, vectors[load], VECTOR_BYTES);
        if (byte < sizes.bodies)
            store_piece(global_at(bodies.parts[parts[load]].destination + byte), words, VECTOR_BYTES);
    }
    copy_some_ends(ends_in(table), ends_at(table, sizes, first), ends_at(table, sizes, first + TURN_BYTES),
                   sizes.ragged);
}

/* A thread's copy, which has the grains from `begin` to `end` of its tile's `total`. */
struct placed_copy {
    struct copy copy;
    u64 begin, end, total;
};

/* What a share has of one copy. */
struct portion {
    struct ends ends; /* all if it has the first grain */
    u64 body_offset;
    u32 grains;
};

FN struct portion portion_of(struct placed_copy own, u64 begin, u64 end) {
    struct portion portion = {{0, 0}, 0, 0};
    if (own.begin >= end || own.end <= begin) return portion;
    const struct ends ends = ends_of(own.copy);
    if (own.begin >= begin) portion.ends = ends;
    if (own.copy.bytes <= MAX_LOOSE_BYTES) return portion;
    const u64 body_end = own.begin + (u64)(own.copy.bytes - ends.head - ends.tail) / GRAIN;
    const u64 first = own.begin > begin ? own.begin : begin;
    portion.body_offset = ends.head + (first - own.begin) * GRAIN;
    portion.grains = body_end > first ? (u32)(min_u64(body_end, end) - first) : 0;
    return portion;
}

/* Copies the tile's grains from `begin` to `end`. A barrier must come before the next call. */
FN void copy_grains(struct tile_table *table, struct placed_copy own, u64 begin, u64 end) {
    const struct portion portion = portion_of(own, begin, end);
    const u32 head = length_of_part(portion.ends.head), ends = head + length_of_part(portion.ends.tail);
    if (ends) prefetch_line(global_at(own.copy.source)); /* ends are loaded only a few at a time */
    clear_stretches(table->end_stretches, END_STRETCHES);
    clear_stretches(table->body_stretches, BODY_STRETCHES);

    /* One sum gives the places in both sequences. */
    const u64 lengths = (u64)length_of_part(portion.grains) << LOW_GRAIN_BITS | ends;
    u64 total = 0;
    const u64 places = block_inclusive_grains(table->place_sums, lengths, &total) - lengths;
    const u32 end_place = (u32)places % (1u << LOW_GRAIN_BITS), body_place = (u32)(places >> LOW_GRAIN_BITS);
    enter_part(ends_in(table), end_place, own.copy, 0, portion.ends.head);
    enter_part(ends_in(table), end_place + head, own.copy, (u64)own.copy.bytes - portion.ends.tail, portion.ends.tail);
    enter_part(bodies_in(table), body_place, own.copy, portion.body_offset, portion.grains);
    if (portion.grains) table->ends_before[body_place / ONE_PART] = (u16)(end_place + head);
    const bool ragged = block_sync_any(ends && (own.copy.source | own.copy.destination | own.copy.bytes) % WORD_BYTES);

    struct sizes sizes = {(u32)(total >> LOW_GRAIN_BITS) % ONE_PART * GRAIN, (u32)total % ONE_PART, ragged};
    if (sizes.ends > sizes.bodies) { /* too few warps would have them all */
        copy_all_ends(ends_in(table), sizes.ends, ragged);
        sizes.ends = 0;
    }
    const u32 turn = WARPS - 1 - thread_index() / WARP; /* the first warp ends soonest, and finds the next share */
    NO_UNROLL
    for (u32 first = turn * TURN_BYTES; first < sizes.bodies; first += WARPS * TURN_BYTES)
        copy_turn(table, sizes, first);
}

#endif
