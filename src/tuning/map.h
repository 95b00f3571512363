/* The form of the policies in transform.h and adjacent_difference.h, whose kernels are the same. */
#ifndef CPRIM_TUNING_MAP_H
#define CPRIM_TUNING_MAP_H

#include "tuning/form.h"

struct map_tuning {
    /* Items that go straight to registers. */
    u32 threads;
    u32 group_bytes;  /* what a thread takes at a time of the widest array, if its items are no wider */
    u32 thread_bytes; /* the least that a thread loads of all inputs together */
    u32 max_loads;    /* groups per thread, which bounds the code for narrow inputs */

    /* Items that go through shared memory. */
    u32 staged_threads;
    u32 staged_bytes;    /* in a tile of all inputs and the output together */
    u32 staged_blocks;   /* the most on a multiprocessor */
    u32 spare_registers; /* besides those that hold items */
};

/* clang-format off */
static const struct parameter map_parameters[] = {
    TUNED(map_tuning, threads, 256, 512, 1024),
    TUNED(map_tuning, group_bytes, 8, 16),
    TUNED(map_tuning, thread_bytes, 16, 32, 64, 128),
    TUNED(map_tuning, max_loads, 1, 2, 4, 8),
    TUNED(map_tuning, staged_threads, 256, 512),
    TUNED(map_tuning, staged_bytes, 8192, 14336, 18432, 24576, 32768, 40960, 49152),
    TUNED(map_tuning, staged_blocks, 2, 3, 4, 5, 6, 8),
    TUNED(map_tuning, spare_registers, 20, 28, 36),
    {},
};
/* clang-format on */

/* On the CPU: the least that is worth a thread. */
enum { MAP_BYTES_PER_THREAD = 256 << 10, MAP_CALLS_PER_THREAD = 8192 };

#endif
