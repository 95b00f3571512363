/* Rows that lie side by side in memory, as the columns of a matrix do. A warp alone would use one item of each sector
 * that it reads. So the warps of a block, which take neighbouring rows, read for each other: neighbouring threads read
 * for different warps, and hand their items over in shared memory. */
#ifndef CPRIM_TOPK_KERNELS_BUNDLE_H
#define CPRIM_TOPK_KERNELS_BUNDLE_H

#include "topk/kernels/slice.h"

#if BUNDLED
static_assert(STRIDED && TEAM == WARP && !HAS_IDS, "a bundle is of warps on strided rows");

/* All teams pass the same barriers, so all have as many tiles as the longest slice. */
FN struct slice slice_in_bundle(const struct filter_params *params, u32 team) {
    const u32 wanted = block_index() * TEAMS + team, number = min_u32(wanted, params->slices - 1);
    struct slice slice = slice_of(params, number, turn_of(params, number));
    slice.spare = wanted != number;
    if (slice.spare) slice.source.length = 0;
    slice.source.tiles = tiles_for(STAGE == PARTS_OF_ROWS ? params->part_length : (u32)params->problem.item.size);
    return slice;
}

FN struct slice bundled_slice(const struct filter_params *params) {
    struct slice slice = slice_in_bundle(params, team_in_block());
    slice.source.lane = lane_index();
    slice.carried = slice_in_bundle(params, thread_index() % TEAMS).source;
    slice.carried.lane = thread_index() / TEAMS;
    return slice;
}

/* Each thread has a tray at the end of shared memory. A gap after each warp's keeps them out of each other's banks. */
#define TRAYS (TEAMS * (WARP + 1))

FN void *tray_of(u32 team, u32 lane, u32 tray_bytes) {
    return (char *)shared_memory(SHARED_BYTES - TRAYS * tray_bytes) + (team * (WARP + 1) + lane) * tray_bytes;
}

FN void *own_tray(u32 tray_bytes) { return tray_of(team_in_block(), lane_index(), tray_bytes); }
FN void *carried_tray(u32 tray_bytes) { return tray_of(thread_index() % TEAMS, thread_index() / TEAMS, tray_bytes); }
#else
#define TRAYS 0
#endif

#endif
