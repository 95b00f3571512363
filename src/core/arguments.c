#include "core/arguments.h"

#include "core/error.h"

#include <stdckdint.h>
#include <stdlib.h>
#include <string.h>

cprim_status cprim_read_args(void *own, size_t own_size, const void *given, size_t given_size) {
    if (!given) return INVALID("args is null");
    for (size_t at = own_size; at < given_size; at++)
        if (((const char *)given)[at])
            return FAIL(CPRIM_UNSUPPORTED, "args sets a field at byte %zu, but cprim %s knows only the first %zu", at,
                        CPRIM_VERSION, own_size);
    const size_t shared = given_size < own_size ? given_size : own_size;
    memcpy(own, given, shared);
    memset((char *)own + shared, 0, own_size - shared);
    return CPRIM_OK;
}

cprim_status cprim_read_ints(const char *name, cprim_ints given, struct int_array *array) {
    if (given.i32 && given.i64) return INVALID("%s has both i32 and i64 set; set one", name);
    *array = given.i64 ? (struct int_array){given.i64, true} : (struct int_array){given.i32, false};
    return CPRIM_OK;
}

/* Elements are distinct if each axis steps over everything that the finer axes reach. */
HOT cprim_status check_distinct(const char *name, const struct extent *extents, int rank) {
    for (int axis = 0; axis < rank; axis++) {
        if (extents[axis].size == 1) continue;
        const i64 step = llabs(extents[axis].stride);
        i64 reach = 0;
        for (int other = 0; other < rank; other++)
            if (other != axis && llabs(extents[other].stride) <= step)
                reach += (extents[other].size - 1) * llabs(extents[other].stride);
        if (step <= reach)
            return INVALID("%s overlaps itself: it has a stride of %lld where at least %lld is needed", name,
                           extents[axis].stride, reach + 1);
    }
    return CPRIM_OK;
}

HOT cprim_status measure(struct buffer *buffer, size_t element_bytes, const struct extent *extents, int rank) {
    i64 total = 0;
    for (int axis = 0; axis < rank; axis++) {
        i64 reach = 0;
        if (ckd_mul(&reach, extents[axis].size - 1, extents[axis].stride) ||
            ckd_mul(&reach, reach, (i64)element_bytes) || reach == INT64_MIN || ckd_add(&total, total, llabs(reach)) ||
            (reach < 0 ? ckd_add(&buffer->begin, buffer->begin, reach) : ckd_add(&buffer->end, buffer->end, reach)))
            return INVALID("%s overflows the address space: it has %lld elements at a stride of %lld", buffer->name,
                           extents[axis].size, extents[axis].stride);
    }
    return CPRIM_OK;
}

HOT cprim_status add_buffer(struct buffers *buffers, const char *name, const void *data, size_t element_bytes,
                            const struct extent *extents, int rank, enum access access) {
    for (int axis = 0; axis < rank; axis++)
        if (extents[axis].size == 0) return CPRIM_OK;
    if (!data) return INVALID("%s is null", name);
    if ((uintptr_t)data & (element_bytes - 1))
        return INVALID("%s is %p, which is not aligned to its %zu-byte elements", name, data, element_bytes);

    struct buffer added = {name, (uintptr_t)data, (uintptr_t)data + element_bytes, access == WRITTEN};
    TRY(measure(&added, element_bytes, extents, rank));
    if (added.written) TRY(check_distinct(name, extents, rank));
    for (const struct buffer *other = buffers->list; other < buffers->list + buffers->count; other++)
        if ((added.written || other->written) && added.begin < other->end && other->begin < added.end)
            return INVALID("%s (%#zx to %#zx) overlaps %s (%#zx to %#zx)", name, added.begin, added.end, other->name,
                           other->begin, other->end);
    buffers->list[buffers->count++] = added;
    return CPRIM_OK;
}

/* Most buffers are plain rows, for which most of that folds away. */
cprim_status cprim_add_buffer(struct buffers *buffers, const char *name, const void *data, size_t element_bytes,
                              const struct extent *extents, int rank, enum access access) {
    if (rank == 1 && extents->stride == 1)
        return add_buffer(buffers, name, data, element_bytes, &(struct extent){extents->size, 1}, 1, access);
    return add_buffer(buffers, name, data, element_bytes, extents, rank, access);
}

cprim_status cprim_add_ints(struct buffers *buffers, const char *name, struct int_array array, i64 count) {
    if (!array.data) return CPRIM_OK;
    return cprim_add_buffer(buffers, name, array.data, int_bytes(array.wide), &(struct extent){count, 1}, 1, READ);
}
