/* What stands before the user's code: the parts of the C library that NVRTC lacks, and the passing of items. */
#ifndef CPRIM_SIMT_USER_PRELUDE_H
#define CPRIM_SIMT_USER_PRELUDE_H

#include "simt/halves.h"

#ifdef __CUDACC__
typedef signed char int8_t;
typedef short int16_t;
typedef int int32_t;
typedef long int64_t;
typedef unsigned char uint8_t;
typedef unsigned short uint16_t;
typedef unsigned uint32_t;
typedef unsigned long uint64_t;
typedef unsigned long uintptr_t;
#define INFINITY ((float)1e300)
#define NAN (INFINITY * 0)
#define restrict __restrict__

/* A namespace keeps the user's names apart from the kernel's. Diagnostic 940 is a missing `return`. */
#define BEGIN_USER_CODE PRAGMA(nv_diag_error 940) namespace cprim_user {
#define END_USER_CODE                                                                                                  \
    }                                                                                                                  \
    using cprim_user::user_function;
#else
#include <math.h>
#include <stdint.h>
#define BEGIN_USER_CODE
#define END_USER_CODE
#endif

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

#endif
