/* The user's function as kernels call it. cuda/user_text.c includes this, after it has defined
 *     void user_function(void *result, const void *const *operands);
 * The pointers are to items in registers, of any C type that starts with the item's bytes, and the copies fold away.
 * The result may be an operand. */
#ifndef CPRIM_SIMT_USER_H
#define CPRIM_SIMT_USER_H

#include "simt/base.h"

#define USER_FUNCTION 1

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
