/* Facts about the element types. */
#ifndef CPRIM_CORE_TYPES_H
#define CPRIM_CORE_TYPES_H

#include <cprim/core.h>

struct element_type {
    unsigned bytes;
    bool is_signed;
    uint64_t infinity; /* the bits of +inf; 0 for integers */
};

/* Null if `type` names no built-in type. */
const struct element_type *cprim_element_type(cprim_type type);

#endif
