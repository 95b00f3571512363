/* What the stand-in driver's files share. */
#ifndef CPRIM_EMULATOR_DRIVER_H
#define CPRIM_EMULATOR_DRIVER_H

#include "cuda/nvidia.h"

#include <pthread.h>

#define EXPORTED_CALL(name, parameters) __attribute__((visibility("default"))) nv_result name parameters;
DRIVER_CALLS(EXPORTED_CALL)
TIMING_CALLS(EXPORTED_CALL)
NVRTC_CALLS(EXPORTED_CALL)

enum { NV_INVALID_IMAGE = 200, NV_NOT_SUPPORTED = 801, NV_CAPTURE_UNSUPPORTED = 900 };

/* Held for a whole launch, and while allocations change. Work is done when its call returns. */
extern pthread_mutex_t device_lock;
extern thread_local nv_context current_context;

/* Events read this clock. Each thread that is launched takes one tick. */
extern unsigned long long ticks;

#endif
