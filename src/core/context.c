#include "core/context.h"

#include "core/error.h"
#include "core/threads.h"
#include "cuda/gpu.h"

#include <stdlib.h>
#include <string.h>

const char *cprim_version() { return CPRIM_VERSION; }

cprim_status cprim_context_create(int device, cprim_context **context) {
    if (!context) return INVALID("context is null");
    *context = nullptr;
    if (device < CPRIM_CPU) return INVALID("device is %d, but must be CPRIM_CPU (-1) or a GPU's ordinal", device);
    struct gpu *gpu = nullptr;
    if (device != CPRIM_CPU) TRY(cprim_gpu_open(device, &gpu));
    *context = calloc(1, sizeof **context);
    if (!*context) {
        cprim_gpu_close(gpu);
        return FAIL(CPRIM_OUT_OF_MEMORY, "no host memory for a context");
    }
    (*context)->gpu = gpu;
    return CPRIM_OK;
}

void cprim_context_destroy(cprim_context *context) {
    if (context) cprim_gpu_close(context->gpu);
    free(context);
}

cprim_status cprim_context_set_allocator(cprim_context *context, cprim_allocator allocator) {
    if (!context) return INVALID("context is null");
    if (!allocator.allocate != !allocator.release) return INVALID("allocator has only one of allocate and release");
    if (context->gpu) context->gpu->allocator = allocator;
    return CPRIM_OK;
}

cprim_status cprim_context_info_sized(cprim_context *context, cprim_info *info, size_t info_size) {
    if (!context || !info) return INVALID("%s is null", context ? "info" : "context");
    cprim_info own = {.name = "CPU", .processors = cprim_cpu_threads()};
    if (context->gpu) cprim_gpu_describe(context->gpu, &own);
    memset(info, 0, info_size);
    memcpy(info, &own, info_size < sizeof own ? info_size : sizeof own);
    return CPRIM_OK;
}

cprim_status cprim_allocate(cprim_context *context, size_t bytes, void **memory) {
    if (!context || !memory) return INVALID("%s is null", context ? "memory" : "context");
    *memory = nullptr;
    if (bytes == 0) return CPRIM_OK;
    if (context->gpu) return cprim_gpu_allocate(context->gpu, bytes, memory);
    *memory = malloc(bytes);
    return *memory ? CPRIM_OK : FAIL(CPRIM_OUT_OF_MEMORY, "cannot allocate %zu bytes of host memory", bytes);
}

cprim_status cprim_free(cprim_context *context, void *memory) {
    if (!context) return INVALID("context is null");
    if (context->gpu && memory) return cprim_gpu_free(context->gpu, memory);
    free(memory);
    return CPRIM_OK;
}

cprim_status cprim_copy(cprim_context *context, void *destination, const void *source, size_t bytes, void *stream) {
    if (!context) return INVALID("context is null");
    if (bytes == 0) return CPRIM_OK;
    if (!destination || !source) return INVALID("%s is null", source ? "destination" : "source");
    if (context->gpu) return cprim_gpu_copy(context->gpu, destination, source, bytes, stream);
    memmove(destination, source, bytes);
    return CPRIM_OK;
}
