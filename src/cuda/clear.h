/* Zeroing the state by which a launch's blocks talk. Unlike a memset, it lets that launch start meanwhile. */
#ifndef CPRIM_CUDA_CLEAR_H
#define CPRIM_CUDA_CLEAR_H

#include "cuda/kernel.h"

cprim_status cprim_load_clear(const struct gpu *gpu, const struct kernel **clear);

/* `state` and `bytes` are multiples of 16. With no bytes nothing is launched, and so nothing may overlap it. */
cprim_status cprim_launch_clear(const struct kernel *clear, void *state, size_t bytes, void *stream);

#endif
