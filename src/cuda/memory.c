/* Device memory: the public helpers, constants and scratch. */
#include "cuda/gpu.h"
#include "cuda/loader.h"

static cprim_status allocation_status(const struct gpu *gpu, nv_result result, size_t bytes, const char *call) {
    if (result == NV_OUT_OF_MEMORY)
        return FAIL(CPRIM_OUT_OF_MEMORY, "GPU %d is out of memory: %zu bytes were needed", gpu->device, bytes);
    return driver_status(result, call);
}

cprim_status cprim_gpu_allocate(const struct gpu *gpu, size_t bytes, void **memory) {
    nv_context previous = nullptr;
    TRY(cprim_gpu_enter(gpu, &previous));
    nv_address address = 0;
    const nv_result result = cprim_driver.cuMemAlloc_v2(&address, bytes);
    *memory = pointer_to(address);
    return cprim_gpu_leave(gpu, previous, allocation_status(gpu, result, bytes, "cuMemAlloc"));
}

cprim_status cprim_gpu_free(const struct gpu *gpu, void *memory) {
    nv_context previous = nullptr;
    TRY(cprim_gpu_enter(gpu, &previous));
    return cprim_gpu_leave(gpu, previous, DRIVER(cuMemFree_v2, address_of(memory)));
}

cprim_status cprim_gpu_copy(const struct gpu *gpu, void *destination, const void *source, size_t bytes, void *stream) {
    nv_context previous = nullptr;
    TRY(cprim_gpu_enter(gpu, &previous));
    cprim_status status = DRIVER(cuMemcpyAsync, address_of(destination), address_of(source), bytes, stream);
    if (status == CPRIM_OK) status = DRIVER(cuStreamSynchronize, stream);
    return cprim_gpu_leave(gpu, previous, status);
}

/* Either default stream may be in a capture, or wait for one that is. */
static cprim_status copy_on_new_stream(const struct gpu *gpu, void *destination, const void *source, size_t bytes) {
    nv_context previous = nullptr;
    TRY(cprim_gpu_enter(gpu, &previous));
    nv_stream stream = nullptr;
    cprim_status status = DRIVER(cuStreamCreate, &stream, NV_STREAM_NON_BLOCKING);
    if (status == CPRIM_OK) status = cprim_gpu_copy(gpu, destination, source, bytes, stream);
    if (stream) cprim_driver.cuStreamDestroy_v2(stream);
    return cprim_gpu_leave(gpu, previous, status);
}

cprim_status cprim_gpu_keep_constants(const struct gpu *gpu, const void *source, size_t bytes, void **memory) {
    const unsigned mode = swap_capture_mode(NV_CAPTURE_RELAXED);
    cprim_status status = cprim_gpu_allocate(gpu, bytes, memory);
    if (status == CPRIM_OK) status = copy_on_new_stream(gpu, *memory, source, bytes);
    swap_capture_mode(mode);
    return status;
}

void cprim_gpu_drop_constants(const struct gpu *gpu, void *memory) {
    const unsigned mode = swap_capture_mode(NV_CAPTURE_RELAXED);
    cprim_gpu_free(gpu, memory);
    swap_capture_mode(mode);
}

static cprim_status allocate_scratch(const struct gpu *gpu, size_t bytes, void *stream, void **memory) {
    if (gpu->allocator.allocate) {
        *memory = gpu->allocator.allocate(gpu->allocator.data, bytes, stream);
        return allocation_status(gpu, *memory ? NV_SUCCESS : NV_OUT_OF_MEMORY, bytes, "the allocator");
    }
    if (!gpu->pool && is_capturing(stream))
        return FAIL(CPRIM_UNSUPPORTED,
                    "GPU %d has no memory pools, so a captured call needs %zu bytes of scratch from its caller",
                    gpu->device, bytes);
    nv_address address = 0;
    const unsigned mode = swap_capture_mode(NV_CAPTURE_RELAXED);
    const nv_result result = gpu->pool ? cprim_driver.cuMemAllocFromPoolAsync(&address, bytes, gpu->pool, stream)
                                       : cprim_driver.cuMemAlloc_v2(&address, bytes);
    swap_capture_mode(mode);
    *memory = pointer_to(address);
    return allocation_status(gpu, result, bytes, gpu->pool ? "cuMemAllocFromPoolAsync" : "cuMemAlloc");
}

cprim_status cprim_scratch_take(const struct gpu *gpu, size_t bytes, const struct queue *queue,
                                struct scratch *scratch) {
    *scratch = (struct scratch){nullptr, nullptr};
    if (bytes == 0) return CPRIM_OK;
    bytes = scratch_to_supply(bytes);
    if (!queue->scratch)
        TRY(allocate_scratch(gpu, bytes, queue->stream, &scratch->taken));
    else if (queue->scratch_bytes < bytes)
        return INVALID("scratch_bytes is %zu, but this call needs %zu", queue->scratch_bytes, bytes);
    char *const memory = queue->scratch ? queue->scratch : scratch->taken;
    scratch->memory = memory + (-(uintptr_t)memory & (SCRATCH_ALIGNMENT - 1));
    return CPRIM_OK;
}

cprim_status cprim_scratch_return(const struct gpu *gpu, const struct scratch *scratch, void *stream,
                                  cprim_status status) {
    if (!scratch->taken) return status;
    if (gpu->allocator.allocate) {
        gpu->allocator.release(gpu->allocator.data, scratch->taken, stream);
        return status;
    }
    const unsigned mode = swap_capture_mode(NV_CAPTURE_RELAXED);
    const nv_result result = gpu->pool ? cprim_driver.cuMemFreeAsync(address_of(scratch->taken), stream)
                                       : cprim_driver.cuStreamSynchronize(stream);
    if (!gpu->pool) cprim_driver.cuMemFree_v2(address_of(scratch->taken));
    swap_capture_mode(mode);
    return status == CPRIM_OK ? driver_status(result, gpu->pool ? "cuMemFreeAsync" : "cuStreamSynchronize") : status;
}
