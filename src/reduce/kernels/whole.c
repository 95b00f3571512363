/* Reduces all items to one, with all blocks. */
#include "reduce/kernels/part.h"
#include "simt/members.h"

#if ONE_LAUNCH
KERNEL(reduce_whole, struct reduce_params) {
    struct block_shared *const shared = (struct block_shared *)shared_memory(0);
    const struct stretch stretch = {0, params.count};
#if CLUSTERED
    if (block_count() > 1) open_to_members(shared);
    struct tally all = reduce_part(shared, &params, stretch, block_index(), block_count());
    if (block_count() > 1) all = join(tally_of_earlier_members(shared, all), all);
#else
    const struct tally all = reduce_part(shared, &params, stretch, 0, 1);
#endif
    if (thread_index() == 0 && block_index() == block_count() - 1) write_result(&params, 0, all.filled, all.value, 0);
}
#else
/* Each block of the first launch leaves its tally, and the second joins those. */
KERNEL(reduce_whole, struct reduce_params) {
    struct block_shared *const shared = (struct block_shared *)shared_memory(0);
    struct tally *const tallies = (struct tally *)params.tiles.state;
    const struct stretch stretch = {0, params.count};
    if (!params.is_last_launch) {
        let_next_launch_start();
        const struct tally own = reduce_part(shared, &params, stretch, block_index(), block_count());
        if (thread_index() == 0) tallies[block_index()] = own;
    } else {
        await_previous_launch();
        const struct tally all = join_blocks(shared, tallies, params.tiles.count);
        if (thread_index() == 0) write_result(&params, 0, all.filled, all.value, 0);
    }
}
#endif
