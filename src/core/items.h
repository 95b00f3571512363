/* The type of an array's items: a built-in type, or the user's struct. */
#ifndef CPRIM_CORE_ITEMS_H
#define CPRIM_CORE_ITEMS_H

#include "core/arguments.h"

struct item_type {
    cprim_type type; /* never CPRIM_DEFAULT_TYPE */
    u32 bytes, alignment;
    const char *name; /* a struct's, if it was given; null for a built-in type */
};

/* `type` must be built in. */
struct item_type cprim_built_in_type(cprim_type type);

/* `described` is null where the call takes no structs. `name` is that of the argument `type`. */
cprim_status cprim_read_item_type(const char *name, cprim_type type, const cprim_struct *described,
                                  struct item_type *item);

/* cprim_add_buffer for `count` items in a row. */
cprim_status cprim_add_items(struct buffers *buffers, const char *name, const void *data, const struct item_type *item,
                             i64 count, enum access access);

#endif
