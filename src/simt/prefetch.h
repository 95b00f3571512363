/* Fetching ahead. */
#ifndef CPRIM_SIMT_PREFETCH_H
#define CPRIM_SIMT_PREFETCH_H

#include "simt/simt.h"

/* Starts to bring the whole vectors among `count` items into the L2 cache. A null array has none. */
FN void prefetch_items(const void *array, i64 begin, u32 count, u32 bytes_each) {
    const u64 first = (u64)array + (u64)begin * bytes_each, size = sizeof(struct vector);
    const u64 low = (first + size - 1) / size, high = (first + (u64)count * bytes_each) / size;
    if (array && high > low) prefetch_vectors((const struct vector *)(low * size), (u32)(high - low));
}

#endif
