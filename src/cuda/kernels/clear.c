/* The kernel of cuda/clear.h. */
#include "simt/simt.h"
#include "simt/tiles.h"

KERNEL(clear_words, struct clear_params) {
    let_next_launch_start();
    const u32 pair = block_index() * THREADS + thread_index();
    if (pair < params.pairs) store_relaxed_pair(params.words + 2 * (u64)pair, 0, 0);
}
