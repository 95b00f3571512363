/* Whether a GPU can reach a call's buffers. */
#include "cuda/gpu.h"
#include "cuda/loader.h"

#include <sys/uio.h>
#include <unistd.h>

/* What a graph allocates is unknown to the driver during capture. Unlike the host's memory, it cannot be read. */
static bool may_be_graph_memory(uintptr_t address, void *stream) {
    char byte = 0;
    const struct iovec own = {&byte, 1}, asked = {pointer_to(address), 1};
    return is_capturing(stream) && process_vm_readv(getpid(), &own, 1, &asked, 1, 0) < 0;
}

struct span {
    nv_address start, bytes;
};

static bool holds(struct span span, uintptr_t address) { return address - span.start < span.bytes; }

/* The driver's last answer. It often covers a call's other buffers, since allocators cut them from one block. */
struct reach {
    struct span range, mapping;
};

static cprim_status ask(struct reach *known, uintptr_t address, void *stream, bool *reaches) {
    *reaches = holds(known->range, address) && holds(known->mapping, address);
    if (*reaches) return CPRIM_OK;
    *known = (struct reach){};
    nv_address seen = 0;
    unsigned asked[] = {NV_POINTER_DEVICE_ADDRESS, NV_POINTER_RANGE_START, NV_POINTER_RANGE_BYTES,
                        NV_POINTER_MAPPING_START, NV_POINTER_MAPPING_BYTES};
    void *answers[] = {&seen, &known->range.start, &known->range.bytes, &known->mapping.start, &known->mapping.bytes};
    nv_result result = cprim_driver.cuPointerGetAttributes(sizeof asked / sizeof *asked, asked, answers, address);
    /* Mappings only spare later questions, and no driver promises to answer for them in this call. */
    if (result != NV_SUCCESS) result = cprim_driver.cuPointerGetAttributes(1, asked, answers, address);
    if (result != NV_INVALID_VALUE && result != NV_INVALID_CONTEXT)
        TRY(driver_status(result, "cuPointerGetAttributes"));
    *reaches = result == NV_SUCCESS && seen == address;
    if (*reaches) return CPRIM_OK;
    *known = (struct reach){};
    *reaches = may_be_graph_memory(address, stream);
    return CPRIM_OK;
}

cprim_status cprim_gpu_check_reach(const struct gpu *gpu, const struct buffers *buffers, void *stream) {
    struct reach known = {};
    for (const struct buffer *buffer = buffers->list; buffer < buffers->list + buffers->count; buffer++) {
        bool reaches = false;
        TRY(ask(&known, buffer->begin, stream, &reaches));
        if (!reaches)
            return INVALID("%s (%#zx) is not memory that GPU %d can reach: use device, managed or pinned memory",
                           buffer->name, buffer->begin, gpu->device);
        TRY(ask(&known, buffer->end - 1, stream, &reaches));
        if (!reaches)
            return INVALID("%s spans %zu bytes, which runs past the end of its allocation", buffer->name,
                           buffer->end - buffer->begin);
    }
    return CPRIM_OK;
}
