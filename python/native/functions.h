/* The user's functions, and the items that no dtype names. */
#ifndef CPRIM_PYTHON_FUNCTIONS_H
#define CPRIM_PYTHON_FUNCTIONS_H

#include "arrays.h"

/* For a GPU, a str or a cprim.Source; for the CPU, a ctypes function pointer. Call this once the first input is
 * borrowed. The texts belong to `object`. */
bool read_function(const struct loan *loan, const char *name, PyObject *object, cprim_function *function);

struct items {
    cprim_type type;
    cprim_struct described;
    struct shape shape;
};

/* Whether the array is in C order, and aligned for these items. */
bool is_usable(const struct array *array, const struct items *items);

/* The items of an input, which is replaced with a copy unless it is aligned and in C order. With an `item_type` of None
 * they are its elements. Otherwise its last axis is one item: "int128", "uint128", or the name of a struct. */
bool read_items(struct loan *loan, const char *name, PyObject *item_type, struct array *array, struct items *items);

/* The same for an array as it is. */
bool view_items(const char *name, PyObject *item_type, const struct array *array, struct items *items);

#endif
