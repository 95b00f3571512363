/* Top-k for slices that all fit a team's or a cluster's registers. It takes the macros of filter.c. */
#include "topk/kernels/direct.h"

static_assert(TEAMS * (sizeof(struct direct_shared) + SHELF_BYTES(sizeof(struct holding))) <= SHARED_BYTES,
              "the host reserves enough shared memory");

#if STAGE == PACKS_OF_ROWS
#include "topk/kernels/packing.h"

static_assert(sizeof(struct direct_shared) + sizeof(struct team_slots) <= SHARED_BYTES, "and for packing");

KERNEL(topk_direct, struct filter_params) {
    struct direct_shared *const shared = (struct direct_shared *)shared_memory(0);
    struct team team = {(struct team_slots *)shared_memory(sizeof *shared), 0};
    struct spread spread = open_spread(&shared->spread);
    u32 pack = cluster_index();
    NO_UNROLL
    for (i64 first_row = 0; first_row < params.problem.rows; first_row += TEAM) {
        u32 packs = 0;
        const struct seats seats = seat_rows(&team, &params.problem, first_row, &packs);
        NO_UNROLL
        for (; pack < packs; pack += params.slices) {
            const struct seated own = find_seated(&team, seats, pack);
            if (own.holders) {
                struct slice slice = slice_of(&params, first_row + own.row);
                slice.source.holders = own.holders;
                select_directly(shared, &spread, &slice);
            }
            cluster_regroup(&spread.cluster);
        }
        pack -= packs;
    }
    /* The radix kernel runs beside this one, and what follows on the stream waits only for this one. */
    if (block_index() == 0) await_previous_launch();
}
#else
KERNEL(topk_direct, struct filter_params) {
#if BUNDLED
    struct slice slice = bundled_slice(&params, sizeof(struct holding));
#else
    const u32 number = slice_number();
    if (TEAMS > 1 && number >= params.slices) return;
    struct slice slice = numbered_slice(&params, number);
#endif
    struct spread spread;
    void *const shared = shared_memory(team_in_block() * (u32)sizeof(struct direct_shared));
    write_sorted(&slice, select_directly((struct direct_shared *)shared, &spread, &slice));
#if BUNDLED
    empty_outboxes(&slice, sizeof(struct holding));
#endif
}
#endif
