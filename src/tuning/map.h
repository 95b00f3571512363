/* The policies of transform and adjacent difference, which share their kernels. */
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

/* clang-format off */
/*                                              threads  bytes  loads    threads   bytes  blocks  spare     measured on */
static const struct map_tuning map_sm90     = {     512,    16,     4,       256,  32768,      6,    28};  /* H100 80GB HBM3 */
static const struct map_tuning map_portable = {     256,    32,     4,       256,  14336,      4,    28};
/* clang-format on */

static inline const struct map_tuning *map_tuning_for(int architecture) {
    return architecture == 90 ? &map_sm90 : &map_portable;
}

/* On the CPU: the least that is worth a thread. */
enum { MAP_BYTES_PER_THREAD = 256 << 10, MAP_CALLS_PER_THREAD = 8192 };

#endif
