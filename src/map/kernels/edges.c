/* Before an adjacent difference in place: saves the item that each section reads and another overwrites. */
#include "map/kernels/params.h"
#include "simt/simt.h"

#define BATCH 16 /* bytes that are loaded before the first is stored */

KERNEL(map_edges, struct edges_params) {
    let_next_launch_start();
    const u32 number = block_index() * THREADS + thread_index();
    if (number >= params.section_count) return;
    const struct section section = number < FIRST_TILE_SECTION ? end_of(params.sections, number)
                                                               : tile_of(params.sections, number, params.tile_items);
    const i64 edge = edge_of(section, params.neighbour);
    if (edge < 0 || edge >= params.sections.count) return;

    const char *const item = params.in + edge * params.item_bytes;
    char *const saved = params.edges + (u64)number * whole_vectors(params.item_bytes);
    for (u32 first = 0; first < params.item_bytes; first += BATCH) {
        struct vector bytes = {{0}};
        UNROLL
        for (u32 at = 0; at < BATCH; at++)
            if (first + at < params.item_bytes) bytes.word[at / 4] |= (u32)(u8)item[first + at] << at % 4 * 8;
        *(struct vector *)(saved + first) = bytes;
    }
}
