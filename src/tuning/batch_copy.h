/* Batched copy's policies. */
#ifndef CPRIM_TUNING_BATCH_COPY_H
#define CPRIM_TUNING_BATCH_COPY_H

#include "simt/base.h"

struct copy_tuning {
    u32 threads, min_blocks; /* resident on a multiprocessor */

    /* What a thread has under way: vectors, words of the ends after them, and words where no copy has a body. */
    u32 loads, round_loose_loads, loose_loads;

    /* The bytes that a block takes at a time: in a small batch, at the end of a large one, and at most. In between,
     * a share is what is left over `taper` times the blocks. */
    u32 min_share, end_share, max_share, taper;

    u32 measure_threads;
};

/* clang-format off */
/*                                               threads  blocks    loads           shares       taper  measure     measured on */
static const struct copy_tuning copy_sm90     = {    256,      5,  3, 2, 4,  4096, 12288, 36864,     2,     256};  /* H100 80GB HBM3 */
static const struct copy_tuning copy_portable = {    256,      3,  4, 2, 8,  4096, 16384, 32768,     2,     256};
/* clang-format on */

static inline const struct copy_tuning *copy_tuning_for(int architecture) {
    return architecture == 90 ? &copy_sm90 : &copy_portable;
}

/* On the CPU. A copy costs as much as COPY_OVERHEAD_BYTES more, and all threads share one above COPY_SHARED_BYTES. */
enum { COPY_BYTES_PER_THREAD = 256 << 10, COPY_OVERHEAD_BYTES = 64, COPY_SHARED_BYTES = 1 << 20 };

#endif
