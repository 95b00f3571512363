#include "cuda/gpu.h"

#include "cuda/kernel.h"
#include "cuda/loader.h"

#include <stdlib.h>
#include <string.h>

enum { OLDEST_ARCHITECTURE = 75, POOL_KEEPS_BYTES = 64 << 20 };

cprim_status cprim_gpu_count(int *count) {
    if (!count) return INVALID("count is null");
    *count = 0;
    int version = 0;
    TRY(cprim_load_driver(&version));
    return DRIVER(cuDeviceGetCount, count);
}

static cprim_status read_facts(int ordinal, struct gpu *gpu) {
    int count = 0, major = 0, minor = 0;
    TRY(cprim_load_driver(&gpu->driver_version));
    TRY(DRIVER(cuDeviceGetCount, &count));
    if (ordinal >= count) return FAIL(CPRIM_NO_GPU, "device is %d, but the number of GPUs is %d", ordinal, count);
    TRY(DRIVER(cuDeviceGet, &gpu->device, ordinal));
    TRY(DRIVER(cuDeviceGetName, gpu->name, sizeof gpu->name, gpu->device));
    TRY(DRIVER(cuDeviceTotalMem_v2, &gpu->memory_bytes, gpu->device));
    TRY(DRIVER(cuDeviceGetAttribute, &major, NV_MAJOR, gpu->device));
    TRY(DRIVER(cuDeviceGetAttribute, &minor, NV_MINOR, gpu->device));
    TRY(DRIVER(cuDeviceGetAttribute, &gpu->multiprocessors, NV_MULTIPROCESSORS, gpu->device));
    TRY(DRIVER(cuDeviceGetAttribute, &gpu->max_shared_bytes, NV_MAX_SHARED_BYTES, gpu->device));
    TRY(DRIVER(cuDeviceGetAttribute, &gpu->resident_threads, NV_RESIDENT_THREADS, gpu->device));
    gpu->architecture = 10 * major + minor;
    if (gpu->architecture < OLDEST_ARCHITECTURE)
        return FAIL(CPRIM_NO_GPU, "GPU %d (%s) is too old: it is sm_%d, and cprim needs sm_%d or newer", ordinal,
                    gpu->name, gpu->architecture, OLDEST_ARCHITECTURE);
    TRY(cprim_load_nvrtc(gpu->driver_version / 1000, &gpu->compiler_version));
    gpu->target = cprim_compiler_target(gpu->architecture);
    if (gpu->target) return CPRIM_OK;
    return FAIL(CPRIM_NO_GPU, "NVRTC %d.%d is too old for GPU %d (%s): it cannot compile for sm_%d",
                gpu->compiler_version / 1000, gpu->compiler_version % 1000 / 10, ordinal, gpu->name, gpu->architecture);
}

static cprim_status create_pool(struct gpu *gpu) {
    int has_pools = 0;
    TRY(DRIVER(cuDeviceGetAttribute, &has_pools, NV_HAS_POOLS, gpu->device));
    if (!has_pools) return CPRIM_OK;
    const struct nv_pool_properties properties = {
        .allocation_type = NV_ALLOCATION_PINNED, .location_type = NV_LOCATION_DEVICE, .device = gpu->device};
    u64 keeps = POOL_KEEPS_BYTES;
    TRY(DRIVER(cuMemPoolCreate, &gpu->pool, &properties));
    return DRIVER(cuMemPoolSetAttribute, gpu->pool, NV_POOL_RELEASE_THRESHOLD, &keeps);
}

static cprim_status start(int ordinal, struct gpu *gpu) {
    TRY(read_facts(ordinal, gpu));
    TRY(cprim_kernel_table_create(&gpu->kernels));
    /* A framework's first call may come while it captures a graph, which forbids these calls in the other modes. */
    const unsigned mode = swap_capture_mode(NV_CAPTURE_RELAXED);
    cprim_status status = DRIVER(cuDevicePrimaryCtxRetain, &gpu->context, gpu->device);
    if (status == CPRIM_OK) status = create_pool(gpu);
    swap_capture_mode(mode);
    return status;
}

cprim_status cprim_gpu_open(int ordinal, struct gpu **opened) {
    struct gpu *const gpu = calloc(1, sizeof *gpu);
    if (!gpu) return FAIL(CPRIM_OUT_OF_MEMORY, "no host memory for a context");
    const cprim_status status = start(ordinal, gpu);
    if (status == CPRIM_OK)
        *opened = gpu;
    else
        cprim_gpu_close(gpu);
    return status;
}

void cprim_gpu_close(struct gpu *gpu) {
    if (!gpu) return;
    nv_context previous = nullptr;
    const bool entered = gpu->context && cprim_gpu_enter(gpu, &previous) == CPRIM_OK;
    if (entered) cprim_driver.cuCtxSynchronize();
    cprim_kernel_table_destroy(gpu->kernels, entered);
    if (entered) {
        if (gpu->pool) cprim_driver.cuMemPoolDestroy(gpu->pool);
        cprim_gpu_leave(gpu, previous, CPRIM_OK);
        cprim_driver.cuDevicePrimaryCtxRelease_v2(gpu->device);
    }
    free(gpu);
}

void cprim_gpu_describe(const struct gpu *gpu, cprim_info *info) {
    memcpy(info->name, gpu->name, sizeof info->name);
    info->processors = gpu->multiprocessors;
    info->architecture = gpu->architecture;
    info->driver_version = gpu->driver_version;
    info->compiler_version = gpu->compiler_version;
    info->memory_bytes = gpu->memory_bytes;
    cprim_kernel_table_describe(gpu->kernels, info);
}

cprim_status cprim_gpu_enter(const struct gpu *gpu, nv_context *previous) {
    TRY(cprim_check_not_forked());
    TRY(DRIVER(cuCtxGetCurrent, previous));
    return *previous == gpu->context ? CPRIM_OK : DRIVER(cuCtxSetCurrent, gpu->context);
}

cprim_status cprim_gpu_leave(const struct gpu *gpu, nv_context previous, cprim_status status) {
    if (previous != gpu->context) cprim_driver.cuCtxSetCurrent(previous);
    return status;
}
