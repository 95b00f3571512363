/* A tile of items of any other size or alignment. It passes through shared memory, so that global memory sees only
 * whole vectors. A group is as few items as make whole words. */
#ifndef CPRIM_MAP_KERNELS_STAGED_H
#define CPRIM_MAP_KERNELS_STAGED_H

#include "map/kernels/group.h"

#define TURN_BYTES (THREADS * VECTOR_BYTES)
static_assert((THREADS & (THREADS - 1)) == 0, "own_offset wraps around");

/* Where this thread's first vector lies from `first` on, such that a warp's vectors fill whole cache lines. */
FN u32 own_offset(const char *first) {
    return (thread_index() * VECTOR_BYTES - low_bits(first, LINE_BYTES)) % TURN_BYTES;
}

/* Starts copying the vectors that hold the bytes, and returns where the first byte will be. */
FN const char *stage(char *room, const char *first, u32 bytes) {
    const u32 skew = low_bits(first, VECTOR_BYTES);
    NO_UNROLL
    for (u32 at = own_offset(first - skew); at < skew + bytes; at += TURN_BYTES)
        start_vector_copy((struct vector *)(room + at), (const struct vector *)(first - skew + at));
    return room + skew;
}

FN void write_out(char *out, const char *results, u32 bytes) {
    const u32 head = min_u32((0 - low_bits(out, VECTOR_BYTES)) % VECTOR_BYTES, bytes);
    const u32 body = (bytes - head) / VECTOR_BYTES * VECTOR_BYTES;
    const u32 loose = thread_index() < head ? thread_index() : thread_index() + body;
    if (loose < bytes) out[loose] = results[loose];

    NO_UNROLL
    for (u32 at = own_offset(out + head); at < body; at += TURN_BYTES) {
        u32 words[PIECE_WORDS] = {};
        load_piece(words, results + head + at, VECTOR_BYTES);
        store_piece(out + head + at, words, VECTOR_BYTES);
    }
}

FN void map_tile(const struct map_params *params, struct section tile) {
    char *const results = (char *)shared_memory(0), *room = results + room_for(TILE * OUT_BYTES);
    const char *staged[INPUTS] = {}, *edge = 0;
    UNROLL
    for (u32 input = 0; input < INPUTS; input++) {
        if (!is_array(input)) continue;
        staged[input] = stage(room, item_at(params, input, tile.begin), tile.items * input_bytes(input));
        room += room_for(TILE * input_bytes(input));
    }
    if (NEIGHBOUR) {
        await_previous_launch(); /* which saves the edges */
        edge = stage(room, edge_item(params, tile), BYTES_A);
    }
    struct group group = start_group(params);
    finish_copies();
    block_sync();

    NO_UNROLL
    for (u32 first = thread_index() * GROUP; first < tile.items; first += THREADS * GROUP) {
        UNROLL
        for (u32 input = 0; input < INPUTS; input++)
            if (is_array(input))
                load_piece(group.words[input], staged[input] + first * input_bytes(input), GROUP * input_bytes(input));
        const u32 neighbour = (u32)neighbour_of(first, GROUP);
        if (NEIGHBOUR)
            load_piece(group.neighbour, neighbour < tile.items ? staged[0] + neighbour * BYTES_A : edge, BYTES_A);
        u32 words[PIECE_WORDS] = {};
        map_group(words, &group, GROUP);
        store_piece(results + first * OUT_BYTES, words, GROUP * OUT_BYTES);
    }
    block_sync();
    write_out(params->out + tile.begin * OUT_BYTES, results, tile.items * OUT_BYTES);
}

#endif
