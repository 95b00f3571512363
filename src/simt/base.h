/* The common subset of C23 and CUDA C++: what a header needs to compile for both the host and the GPU. */
#ifndef CPRIM_SIMT_BASE_H
#define CPRIM_SIMT_BASE_H

typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned u32;
typedef unsigned long long u64;
typedef int i32;
typedef long long i64;

#define PRAGMA(text) _Pragma(#text)

#ifdef __CUDACC__
#define FN static __device__ __forceinline__
#define OUTLINED static __device__ __noinline__
#define COPY_BYTES memcpy
#define UNROLL PRAGMA(unroll)
#define UNROLL_BY(n) PRAGMA(unroll n)
#else
#define FN static inline
#define OUTLINED static
#define COPY_BYTES __builtin_memcpy
#define UNROLL
#define UNROLL_BY(n)
#endif
#define NO_UNROLL UNROLL_BY(1)

/* For loops of the CPU that their callers specialise. Debug builds would spend minutes on the copies, to no gain. */
#if defined(__OPTIMIZE__) && !defined(__SANITIZE_ADDRESS__)
#define HOT static inline __attribute__((always_inline))
#else
#define HOT static inline
#endif

#define MAX_CLUSTER 16 /* blocks */

FN u32 min_u32(u32 a, u32 b) { return a < b ? a : b; }
FN u32 max_u32(u32 a, u32 b) { return a > b ? a : b; }
FN u64 min_u64(u64 a, u64 b) { return a < b ? a : b; }
FN i64 min_i64(i64 a, i64 b) { return a < b ? a : b; }
FN i64 max_i64(i64 a, i64 b) { return a > b ? a : b; }
FN i64 clamp_i64(i64 value, i64 low, i64 high) { return max_i64(low, min_i64(value, high)); }
FN i64 divide_up(i64 value, i64 divisor) { return value / divisor + (value % divisor != 0); }

/* 32- or 64-bit integers that are read as they are. `data` is null where the array is not given. */
struct int_array {
    const void *data;
    bool wide;
};

FN i64 int_at(struct int_array array, i64 index) {
    return array.wide ? ((const i64 *)array.data)[index] : (i64)((const i32 *)array.data)[index];
}

/* How items compare. Where it is a compile-time constant, the functions of key.h fold to a few instructions. */
struct order {
    u64 infinity; /* the bits of +inf; 0 for integers */
    bool is_signed, smallest, magnitude;
};

#endif
