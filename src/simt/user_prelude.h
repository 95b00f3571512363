/* What stands before the user's code: the parts of the C library that NVRTC lacks. It includes no other header of
 * ours, whose names the user may need. */
#ifndef CPRIM_SIMT_USER_PRELUDE_H
#define CPRIM_SIMT_USER_PRELUDE_H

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
#define BEGIN_USER_CODE _Pragma("nv_diag_error 940") namespace cprim_user {
#define END_USER_CODE }
#define FROM_USER(name) cprim_user::name
#define CPRIM_INLINE static __device__ __forceinline__
#else
#include <math.h>
#include <stdint.h>
#define BEGIN_USER_CODE
#define END_USER_CODE
#define FROM_USER(name) name
#define CPRIM_INLINE static inline
#endif

#endif
