/* Batched copy's policies. */
#ifndef CPRIM_TUNING_BATCH_COPY_H
#define CPRIM_TUNING_BATCH_COPY_H

#include "tuning/form.h"

struct copy_tuning {
    u32 threads, min_blocks; /* resident on a multiprocessor */

    u32 loads, loose_loads; /* that a thread has under way: of bodies, and of ends */

    /* The bytes that a block takes at a time: in a small batch, at the end of a large one, and at most. In between,
     * a share is what is left over `taper` times the blocks. */
    u32 min_share, end_share, max_share, taper;

    u32 measure_threads;
};

/* clang-format off */
static const struct parameter copy_parameters[] = {
    TUNED(copy_tuning, threads, 256, 512),
    TUNED(copy_tuning, min_blocks, 2, 3, 4, 5, 6, 8),
    TUNED(copy_tuning, loads, 2, 3, 4, 6),
    TUNED(copy_tuning, loose_loads, 3, 4, 5, 6, 8),
    TUNED(copy_tuning, min_share, 2048, 4096, 8192),
    TUNED(copy_tuning, end_share, 8192, 12288, 16384, 24576),
    TUNED(copy_tuning, max_share, 24576, 32768, 36864, 49152, 65536),
    TUNED(copy_tuning, taper, 1, 2, 3, 4),
    TUNED(copy_tuning, measure_threads, 128, 256, 512),
    {},
};

static const struct copy_tuning copy_sm90 = {
    /* threads  blocks  loads               shares  taper  measure */
           256,      6,  3, 5,  2048, 12288, 24576,     1,     256};

static const struct copy_tuning copy_sm80 = {
    /* threads  blocks  loads               shares  taper  measure */
           256,      4,  4, 5,  4096, 16384, 32768,     2,     256};

static const struct copy_tuning copy_portable = {
    /* threads  blocks  loads               shares  taper  measure */
           256,      3,  4, 6,  4096, 16384, 32768,     2,     256};

static const struct tuned_gpu copy_tunings[] = {
    {        90, &copy_sm90,     "H100 80GB HBM3"},
    {        80, &copy_sm80,     nullptr},
    {OTHER_GPUS, &copy_portable, nullptr},
};
/* clang-format on */

/* On the CPU. A copy costs as much as COPY_OVERHEAD_BYTES more, and all threads share one above COPY_SHARED_BYTES. */
enum { COPY_BYTES_PER_THREAD = 256 << 10, COPY_OVERHEAD_BYTES = 64, COPY_SHARED_BYTES = 1 << 20 };
enum { COPY_GROUP = 64 }; /* copies that are read from the lists at once */

#endif
