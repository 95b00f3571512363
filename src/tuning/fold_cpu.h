/* Reductions, scans and runs on the CPU. Floating results depend on these, and not on the number of threads. */
#ifndef CPRIM_TUNING_FOLD_CPU_H
#define CPRIM_TUNING_FOLD_CPU_H

enum {
    FOLD_LANE_BYTES = 128,      /* of independent accumulators: enough to hide the latency of an addition */
    FOLD_LEAF_BYTES = 16384,    /* longer stretches are halved, which keeps rounding errors small */
    FOLD_CHUNK_ITEMS = 1 << 15, /* a thread's turn, which it may read twice from its own cache */
    FOLD_MAX_CHUNKS = 256,      /* of one reduction; beyond that they grow */
    FOLD_CHUNKS_PER_THREAD = 2, /* fewer are not worth waking it */
    FOLD_BATCH = 256,           /* the most segments or runs that are reduced in one call */
    FOLD_SEGMENT_BATCHES = 16   /* for each thread, so that uneven segments even out */
};

#endif
