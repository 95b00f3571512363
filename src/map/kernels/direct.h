/* A tile of aligned items of 1, 2, 4, 8 or 16 bytes. A group of the widest is one load, so a warp's accesses are
 * contiguous in every array, and go straight between global memory and registers. The output's groups are aligned. */
#ifndef CPRIM_MAP_KERNELS_DIRECT_H
#define CPRIM_MAP_KERNELS_DIRECT_H

#include "map/kernels/group.h"

#define LOADS (TILE / GROUP / THREADS)

FN u32 first_item(u32 load) { return (load * THREADS + thread_index()) * GROUP; }

/* Threads past the end load the last group again: behind a branch, each load would wait for the one before. */
FN void fetch_groups(struct fetched (*pieces)[INPUTS], const struct map_params *params, struct section tile,
                     bool aligned) {
    UNROLL
    for (u32 load = 0; load < LOADS; load++) {
        const u32 first = min_u32(first_item(load), tile.items - GROUP);
        UNROLL
        for (u32 input = 0; input < INPUTS; input++) {
            const u32 bytes = input_bytes(input);
            if (is_array(input))
                pieces[load][input] = fetch_piece(item_at(params, input, tile.begin) + first * bytes, GROUP * bytes,
                                                  aligned ? VECTOR_BYTES : bytes);
        }
    }
}

FN void load_neighbours(u32 (*neighbours)[PIECE_WORDS], const struct map_params *params, struct section tile) {
    await_previous_launch(); /* which saves the edges */
    UNROLL
    for (u32 load = 0; load < LOADS; load++)
        load_item(neighbours[load], neighbour_item(params, tile, neighbour_of(first_item(load), GROUP)), BYTES_A);
    if (params->edges) block_sync(); /* all have read their neighbours */
}

FN void straighten_groups(struct fetched (*pieces)[INPUTS]) {
    UNROLL
    for (u32 load = 0; load < LOADS; load++) {
        UNROLL
        for (u32 input = 0; input < INPUTS; input++)
            if (is_array(input))
                straighten_piece(pieces[load][input].words, pieces[load][input], GROUP * input_bytes(input));
    }
}

FN void map_tile(const struct map_params *params, struct section tile) {
    struct fetched pieces[LOADS][INPUTS];
    u32 neighbours[LOADS][PIECE_WORDS] = {{0}};
    struct group group = start_group(params);
    if (!NEIGHBOUR && params->sections.first == 0) { /* without a margin, all arrays are aligned */
        fetch_groups(pieces, params, tile, true);
    } else {
        fetch_groups(pieces, params, tile, false);
        if (NEIGHBOUR) load_neighbours(neighbours, params, tile);
        straighten_groups(pieces);
    }

    UNROLL
    for (u32 load = 0; load < LOADS; load++) {
        UNROLL
        for (u32 input = 0; input < INPUTS; input++)
            if (is_array(input)) COPY_BYTES(group.words[input], pieces[load][input].words, sizeof group.words[input]);
        COPY_BYTES(group.neighbour, neighbours[load], sizeof group.neighbour);
        if (first_item(load) >= tile.items) return;
        u32 results[PIECE_WORDS] = {};
        map_group(results, &group, GROUP);
        store_piece(params->out + tile.begin * OUT_BYTES + first_item(load) * OUT_BYTES, results, GROUP * OUT_BYTES);
    }
}

#endif
