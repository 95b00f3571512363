/* Turns the 32-bit indices that a sort has left in scratch memory into the caller's 64-bit ones. */
#include "simt/simt.h"
#include "sort/kernels/params.h"

KERNEL(sort_widen, struct widen_params) {
    const i64 first = (i64)block_index() * (THREADS * ITEMS) + thread_index();
    u32 indices[ITEMS];
    await_previous_launch();
    UNROLL
    for (i32 item = 0; item < ITEMS; item++)
        indices[item] = item * THREADS < params.count - first ? params.narrow[first + item * THREADS] : 0;
    UNROLL
    for (i32 item = 0; item < ITEMS; item++)
        if (item * THREADS < params.count - first) params.wide[first + item * THREADS] = indices[item];
}
