/* The user's function as kernels call it. cuda/user_text.c includes this, and then defines user_function. */
#ifndef CPRIM_SIMT_USER_H
#define CPRIM_SIMT_USER_H

#include "simt/halves.h"

#define USER_FUNCTION 1

/* From an item to the user's value and back. Halves, which have a `format`, are floats to the user. */
FN void cprim_take(void *value, const void *item, u32 bytes, u64 format) {
    u16 bits = 0;
    COPY_BYTES(format ? &bits : value, item, bytes);
    if (format) *(float *)value = half_to_float(bits, format);
}

FN void cprim_give(void *item, const void *value, u32 bytes, u64 format) {
    const u16 bits = format ? (u16)float_to_half(*(const float *)value, format) : 0;
    COPY_BYTES(item, format ? &bits : value, bytes);
}

/* The pointers are to items in registers, of any C type that starts with the item's bytes, and the copies fold away.
 * The result may be an operand. */
FN void user_function(void *result, const void *const *operands);

FN void user_combine(void *result, const void *a, const void *b) {
    const void *const operands[] = {a, b};
    user_function(result, operands);
}

FN bool user_less(const void *a, const void *b) {
    bool less = false;
    user_combine(&less, a, b);
    return less;
}

#endif
