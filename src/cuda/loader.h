/* Opening the driver and NVRTC at run time. A failed attempt is repeated by the next call. */
#ifndef CPRIM_CUDA_LOADER_H
#define CPRIM_CUDA_LOADER_H

#include "core/error.h"
#include "cuda/nvidia.h"

/* Each is filled once its load has succeeded. */
extern struct driver cprim_driver;
extern struct nvrtc cprim_nvrtc;

/* Versions are 1000 * major + 10 * minor. */
cprim_status cprim_load_driver(int *version);
cprim_status cprim_load_nvrtc(int newest_major, int *version);

/* Fails in a child that was forked after the driver had started: CUDA does not survive a fork. */
cprim_status cprim_check_not_forked();

cprim_status cprim_driver_failure(nv_result result, const char *call) __attribute__((cold));

static inline cprim_status driver_status(nv_result result, const char *call) {
    return result == NV_SUCCESS ? CPRIM_OK : cprim_driver_failure(result, call);
}

static inline nv_address address_of(const void *memory) { return (uintptr_t)memory; }
static inline void *pointer_to(nv_address address) { return (void *)(uintptr_t)address; }

/* Returns the thread's mode before. Unless that is relaxed, allocating fails while any stream but the allocation's is
 * captured, and ruins that capture. */
static inline unsigned swap_capture_mode(unsigned mode) {
    cprim_driver.cuThreadExchangeStreamCaptureMode(&mode);
    return mode;
}

static inline bool is_capturing(void *stream) {
    unsigned status = 0;
    return cprim_driver.cuStreamIsCapturing(stream, &status) == NV_SUCCESS && status;
}

/* Calls the driver, and has the call's cprim_status as its value. */
#define DRIVER(call, ...) driver_status(cprim_driver.call(__VA_ARGS__), #call)

#endif
