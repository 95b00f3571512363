/* Argument checks that every family needs. */
#ifndef CPRIM_CORE_ARGUMENTS_H
#define CPRIM_CORE_ARGUMENTS_H

#include "simt/base.h"
#include <cprim/core.h>

/* Copies the caller's struct, which may be older (shorter) or newer (longer) than the library's. */
cprim_status cprim_read_args(void *own, size_t own_size, const void *given, size_t given_size);

cprim_status cprim_read_ints(const char *name, cprim_ints given, struct int_array *array);

/* One axis of a buffer, in elements. */
struct extent {
    i64 size, stride;
};

enum { MAX_BUFFERS = 12 };

/* The bytes that a call reads or writes, from the first to the last of each argument. */
struct buffers {
    int count;
    struct buffer {
        const char *name;
        uintptr_t begin, end;
        bool written;
    } list[MAX_BUFFERS];
};

enum access { READ, WRITTEN };

/* Refuses a buffer that is null, misaligned or larger than the address space, that is written and overlaps itself, or
 * that overlaps an earlier one when either is written. An empty buffer is left out. */
cprim_status cprim_add_buffer(struct buffers *buffers, const char *name, const void *data, size_t element_bytes,
                              const struct extent *extents, int rank, enum access access);

/* The same for `count` integers, if the array is given. */
cprim_status cprim_add_ints(struct buffers *buffers, const char *name, struct int_array array, i64 count);

static inline size_t int_bytes(bool wide) { return wide ? sizeof(i64) : sizeof(i32); }

#endif
