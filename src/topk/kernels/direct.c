/* Top-k for slices that all fit a team's or a cluster's registers. It takes the macros of filter.c. */
#include "topk/kernels/direct.h"
#include "topk/kernels/long_rows.h"

static_assert(TEAMS * (sizeof(struct direct_shared) + SHELF_BYTES(sizeof(struct holding))) <= SHARED_BYTES,
              "the host reserves enough shared memory");

KERNEL(topk_direct, struct filter_params) {
#if BUNDLED
    struct slice slice = bundled_slice(&params, sizeof(struct holding));
#else
    const u32 number = slice_number();
    if (TEAMS > 1 && number >= params.slices) return;
    const i64 row = row_of_slice(&params, number);
    if (!TOPK_PLAIN && STAGE != WHOLE_ROWS && row < 0) return;
    struct slice slice = slice_of(&params, number, row);
#endif
#if SPREAD
    if (holder() >= holders(&slice.source)) {
        cluster_arrive(); /* as the others do when they start */
        return;
    }
#endif
    void *const shared = shared_memory(team_in_block() * (u32)sizeof(struct direct_shared));
    write_sorted(&slice, select_directly((struct direct_shared *)shared, &slice));
#if BUNDLED
    empty_outboxes(&slice, sizeof(struct holding));
#endif
}
