/* Rows that lie side by side in memory, as the columns of a matrix do. A warp alone would use one item of each sector
 * that it reads. So the warps of a block, which take neighbouring rows, read for each other: neighbouring threads read
 * for different warps, and hand their items over in shared memory. They write in the same way. */
#ifndef CPRIM_TOPK_KERNELS_BUNDLE_H
#define CPRIM_TOPK_KERNELS_BUNDLE_H

#include "topk/kernels/slice.h"

#if BUNDLED
static_assert(STRIDED && TEAM == WARP && !HAS_IDS, "a bundle is of warps on strided rows");

/* All teams pass the same barriers, so all have as many tiles as the longest slice. */
FN struct slice slice_in_bundle(const struct filter_params *params, u32 team) {
    const u32 wanted = block_index() * TEAMS + team, number = min_u32(wanted, params->slices - 1);
    struct slice slice = numbered_slice(params, number);
    slice.spare = wanted != number;
    if (slice.spare) slice.source.length = 0;
    slice.source.tiles = tiles_for(STAGE == PARTS_OF_ROWS ? params->part_length : (u32)params->problem.item.size);
    return slice;
}

/* Each team has a shelf at the end of shared memory, with a tray for each thread, or later its outbox. One tray more
 * keeps the shelves out of each other's banks. */
#define TRAYS_BYTES(tray_bytes) (((WARP + 1) * (tray_bytes) + 15) / 16 * 16)
#define SHELF_BYTES(tray_bytes)                                                                                        \
    (TRAYS_BYTES(tray_bytes) > sizeof(struct outbox) ? TRAYS_BYTES(tray_bytes) : sizeof(struct outbox))

FN void *tray_of(u32 team, u32 lane, u32 tray_bytes) {
    const u32 shelf_bytes = SHELF_BYTES(tray_bytes);
    return (char *)shared_memory(SHARED_BYTES - TEAMS * shelf_bytes) + team * shelf_bytes + lane * tray_bytes;
}

FN void *own_tray(u32 tray_bytes) { return tray_of(team_in_block(), lane_index(), tray_bytes); }
FN void *carried_tray(u32 tray_bytes) { return tray_of(thread_index() % TEAMS, thread_index() / TEAMS, tray_bytes); }

FN struct slice bundled_slice(const struct filter_params *params, u32 tray_bytes) {
    struct slice slice = slice_in_bundle(params, team_in_block());
    slice.source.lane = lane_index();
    slice.carried = slice_in_bundle(params, thread_index() % TEAMS).source;
    slice.carried.lane = thread_index() / TEAMS;
    slice.outbox = (struct outbox *)tray_of(team_in_block(), 0, tray_bytes);
    return slice;
}

/* Where a row's outputs are contiguous after all, its own team writes them. */
FN void empty_outboxes(const struct slice *slice, u32 tray_bytes) {
    const struct topk_problem *const problem = &slice->params->problem;
    if (!HAS_OUTBOX) return;
    warp_sync();
    if (lane_index() == 0) slice->outbox->row = slice->row;
    block_sync();
    const bool own = problem->item.values == 1 || problem->item.indices == 1;
    const u32 team = own ? thread_index() / WARP : thread_index() % TEAMS;
    const struct outbox *const outbox = (const struct outbox *)tray_of(team, 0, tray_bytes);
    const struct topk_row row = outbox->row;
    if (block_index() * TEAMS + team >= slice->params->slices) return;
    NO_UNROLL
    for (u32 slot = own ? lane_index() : thread_index() / TEAMS; slot < topk_slots(problem); slot += WARP) {
        if (outbox->slots[slot].position == NO_POSITION)
            write_no_winner(problem, &row, slot);
        else
            write_winner(problem, &row, slot, outbox->slots[slot].bits, outbox->slots[slot].position);
    }
}
#else
#define SHELF_BYTES(tray_bytes) 0
#endif

#endif
