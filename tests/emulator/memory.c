/* Device memory: host allocations of exactly the size asked for, which start out as noise. */
#include "driver.h"

#include "state.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { DEVICE_ALIGNMENT = 256 };

static struct allocation {
    nv_address address;
    size_t bytes;
    struct allocation *next;
} *allocations;
static size_t bytes_in_use;

static void *pointer_to(nv_address address) { return (void *)(uintptr_t)address; } /* NOLINT: the driver's form */

/* One without an address if there is none. */
static struct allocation allocation_of(nv_address address, size_t bytes) {
    for (const struct allocation *at = allocations; at; at = at->next)
        if (at->bytes >= bytes && address - at->address <= at->bytes - bytes) return *at;
    return (struct allocation){};
}

static struct allocation device_memory(nv_address address, size_t bytes) {
    pthread_mutex_lock(&device_lock);
    const struct allocation found = allocation_of(address, bytes);
    pthread_mutex_unlock(&device_lock);
    return found;
}

void check_global(const void *address, size_t bytes) {
    if (!allocation_of((uintptr_t)address, bytes).address) fault("%zu bytes at %p are out of bounds", bytes, address);
}

static size_t total_bytes() { return (size_t)setting("MEMORY_BYTES", 4LL << 30); }

nv_result cuMemAlloc_v2(nv_address *address, size_t bytes) {
    if (!current_context) return NV_INVALID_CONTEXT;
    pthread_mutex_lock(&device_lock);
    void *memory = nullptr;
    const bool granted = bytes <= total_bytes() - bytes_in_use && posix_memalign(&memory, DEVICE_ALIGNMENT, bytes) == 0;
    if (granted) {
        struct allocation *const added = malloc(sizeof *added);
        *address = (uintptr_t)memset(memory, (int)(random_bits() % 256 | 1), bytes);
        *added = (struct allocation){*address, bytes, allocations};
        allocations = added;
        bytes_in_use += bytes;
    }
    pthread_mutex_unlock(&device_lock);
    return granted ? NV_SUCCESS : NV_OUT_OF_MEMORY;
}

nv_result cuMemFree_v2(nv_address address) {
    pthread_mutex_lock(&device_lock);
    struct allocation **link = &allocations;
    while (*link && (*link)->address != address) link = &(*link)->next;
    struct allocation *const found = *link;
    if (found) {
        *link = found->next;
        bytes_in_use -= found->bytes;
        free(pointer_to(address));
    }
    pthread_mutex_unlock(&device_lock);
    const nv_result result = found ? NV_SUCCESS : NV_INVALID_VALUE;
    free(found);
    return result;
}

/* NOLINTBEGIN(misc-unused-parameters): the signatures are NVIDIA's */
nv_result cuDeviceTotalMem_v2(size_t *bytes, int device) {
    *bytes = total_bytes();
    return NV_SUCCESS;
}

nv_result cuPointerGetAttributes(unsigned count, unsigned *attributes, void **values, nv_address address) {
    if (setting("FAULT", 0)) return (nv_result)setting("FAULT", 0);
    if (count > setting("POINTER_ATTRIBUTES", count)) return NV_INVALID_VALUE;
    const struct allocation found = device_memory(address, 1);
    const nv_address answers[] = {[NV_POINTER_DEVICE_ADDRESS] = found.address ? address : 0,
                                  [NV_POINTER_RANGE_START] = found.address,
                                  [NV_POINTER_RANGE_BYTES] = found.bytes,
                                  [NV_POINTER_MAPPING_START] = found.address,
                                  [NV_POINTER_MAPPING_BYTES] = found.bytes};
    for (unsigned at = 0; at < count; at++) *(nv_address *)values[at] = answers[attributes[at]];
    return NV_SUCCESS;
}

nv_result cuMemcpyAsync(nv_address destination, nv_address source, size_t bytes, nv_stream stream) {
    memcpy(pointer_to(destination), pointer_to(source), bytes);
    return NV_SUCCESS;
}

nv_result cuMemsetD8Async(nv_address destination, unsigned char value, size_t bytes, nv_stream stream) {
    if (!device_memory(destination, bytes).address) return NV_INVALID_VALUE;
    memset(pointer_to(destination), value, bytes);
    return NV_SUCCESS;
}

nv_result cuMemPoolCreate(nv_pool *pool, const struct nv_pool_properties *properties) {
    if (!setting("POOLS", 1)) return NV_NOT_SUPPORTED;
    *pool = (nv_pool)&allocations;
    return NV_SUCCESS;
}

nv_result cuMemPoolSetAttribute(nv_pool pool, unsigned attribute, void *value) { return NV_SUCCESS; }
nv_result cuMemPoolDestroy(nv_pool pool) { return NV_SUCCESS; }

nv_result cuMemAllocFromPoolAsync(nv_address *address, size_t bytes, nv_pool pool, nv_stream stream) {
    return pool ? cuMemAlloc_v2(address, bytes) : NV_INVALID_VALUE;
}

nv_result cuMemFreeAsync(nv_address address, nv_stream stream) { return cuMemFree_v2(address); }
/* NOLINTEND(misc-unused-parameters) */
