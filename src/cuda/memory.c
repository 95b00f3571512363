/* Device memory: the public helpers, the reach check and scratch. */
#include "cuda/gpu.h"
#include "cuda/loader.h"

#include <sys/uio.h>
#include <unistd.h>

enum { OWN_STREAM = 2 }; /* CU_STREAM_PER_THREAD, which no other stream waits for */

static nv_address address_of(const void *memory) { return (uintptr_t)memory; }
static void *pointer_to(nv_address address) { return (void *)(uintptr_t)address; } /* NOLINT: the driver's form */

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

cprim_status cprim_gpu_keep_constants(const struct gpu *gpu, const void *source, size_t bytes, void **memory) {
    unsigned mode = NV_CAPTURE_RELAXED;
    cprim_driver.cuThreadExchangeStreamCaptureMode(&mode);
    cprim_status status = cprim_gpu_allocate(gpu, bytes, memory);
    if (status == CPRIM_OK) status = cprim_gpu_copy(gpu, *memory, source, bytes, pointer_to(OWN_STREAM));
    cprim_driver.cuThreadExchangeStreamCaptureMode(&mode);
    return status;
}

void cprim_gpu_drop_constants(const struct gpu *gpu, void *memory) {
    unsigned mode = NV_CAPTURE_RELAXED;
    cprim_driver.cuThreadExchangeStreamCaptureMode(&mode);
    cprim_gpu_free(gpu, memory);
    cprim_driver.cuThreadExchangeStreamCaptureMode(&mode);
}

/* What a graph allocates is unknown to the driver during capture. Unlike the host's memory, it cannot be read. */
static bool may_be_graph_memory(uintptr_t address, void *stream) {
    unsigned capturing = 0;
    char byte = 0;
    const struct iovec own = {&byte, 1}, asked = {pointer_to(address), 1};
    return cprim_driver.cuStreamIsCapturing(stream, &capturing) == NV_SUCCESS && capturing &&
           process_vm_readv(getpid(), &own, 1, &asked, 1, 0) < 0;
}

struct span {
    nv_address start, bytes;
};

static bool holds(struct span span, uintptr_t address) { return address - span.start < span.bytes; }

/* The driver's last answer. It often covers a call's other buffers, since allocators cut them from one block. */
struct reach {
    struct span range, mapping;
};

static bool reaches(struct reach *known, uintptr_t address, void *stream) {
    if (holds(known->range, address) && holds(known->mapping, address)) return true;
    nv_address seen = 0;
    unsigned asked[] = {NV_POINTER_DEVICE_ADDRESS, NV_POINTER_RANGE_START, NV_POINTER_RANGE_BYTES,
                        NV_POINTER_MAPPING_START, NV_POINTER_MAPPING_BYTES};
    void *answers[] = {&seen, &known->range.start, &known->range.bytes, &known->mapping.start, &known->mapping.bytes};
    if (cprim_driver.cuPointerGetAttributes(sizeof asked / sizeof *asked, asked, answers, address) == NV_SUCCESS &&
        seen == address)
        return true;
    *known = (struct reach){};
    return may_be_graph_memory(address, stream);
}

cprim_status cprim_gpu_check_reach(const struct gpu *gpu, const struct buffers *buffers, void *stream) {
    struct reach known = {};
    for (const struct buffer *buffer = buffers->list; buffer < buffers->list + buffers->count; buffer++) {
        if (!reaches(&known, buffer->begin, stream))
            return INVALID("%s (%#zx) is not memory that GPU %d can reach: use device, managed or pinned memory",
                           buffer->name, buffer->begin, gpu->device);
        if (!reaches(&known, buffer->end - 1, stream))
            return INVALID("%s spans %zu bytes, which runs past the end of its allocation", buffer->name,
                           buffer->end - buffer->begin);
    }
    return CPRIM_OK;
}

static cprim_status allocate_scratch(const struct gpu *gpu, size_t bytes, void *stream, void **memory) {
    if (gpu->allocator.allocate) {
        *memory = gpu->allocator.allocate(gpu->allocator.data, bytes, stream);
        return allocation_status(gpu, *memory ? NV_SUCCESS : NV_OUT_OF_MEMORY, bytes, "the allocator");
    }
    nv_address address = 0;
    const nv_result result = cprim_driver.cuMemAllocFromPoolAsync(&address, bytes, gpu->pool, stream);
    *memory = pointer_to(address);
    return allocation_status(gpu, result, bytes, "cuMemAllocFromPoolAsync");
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
    const nv_result result = cprim_driver.cuMemFreeAsync(address_of(scratch->taken), stream);
    return status == CPRIM_OK ? driver_status(result, "cuMemFreeAsync") : status;
}

cprim_status cprim_gpu_zero(void *memory, size_t bytes, void *stream) {
    return DRIVER(cuMemsetD8Async, address_of(memory), 0, bytes, stream);
}
