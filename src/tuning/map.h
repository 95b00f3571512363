/* The form of the policies in transform.h and adjacent_difference.h, whose kernels are the same. */
#ifndef CPRIM_TUNING_MAP_H
#define CPRIM_TUNING_MAP_H

#include "simt/base.h"

struct map_tuning {
    /* Items that go straight to registers. */
    u32 threads;
    u32 thread_bytes; /* the least that a thread loads of all inputs together */
    u32 max_loads;    /* groups per thread, which bounds the code for narrow inputs */

    /* Items that go through shared memory. */
    u32 staged_threads;
    u32 staged_bytes;    /* in a tile of all inputs and the output together */
    u32 staged_blocks;   /* the most on a multiprocessor */
    u32 spare_registers; /* besides those that hold items */
};

/* On the CPU: the least that is worth a thread. */
enum { MAP_BYTES_PER_THREAD = 256 << 10, MAP_CALLS_PER_THREAD = 8192 };

#endif
