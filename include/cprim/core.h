/* What every family shares: status and error text, element types, contexts and memory. */
#ifndef CPRIM_CORE_H
#define CPRIM_CORE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define CPRIM_VERSION "0.1.0"
#define CPRIM_API __attribute__((visibility("default")))

#ifdef __cplusplus
extern "C" {
#endif

typedef enum cprim_status {
    CPRIM_OK = 0,
    CPRIM_INVALID_ARGUMENT,
    CPRIM_UNSUPPORTED, /* a valid request past a documented limit */
    CPRIM_OUT_OF_MEMORY,
    CPRIM_NO_GPU, /* no such GPU, or its driver or NVRTC is missing or too old */
    CPRIM_COMPILE_ERROR,
    CPRIM_GPU_ERROR
} cprim_status;

/* Why this thread's last failed call failed. Valid until its next failure. */
CPRIM_API const char *cprim_last_error(void);

/* The version of the library that is loaded, in the form of CPRIM_VERSION. */
CPRIM_API const char *cprim_version(void);

typedef enum cprim_type {
    CPRIM_DEFAULT_TYPE = 0, /* CPRIM_F32 for items, CPRIM_I32 for indices */
    CPRIM_F16,
    CPRIM_BF16,
    CPRIM_F32,
    CPRIM_F64,
    CPRIM_I8,
    CPRIM_I16,
    CPRIM_I32,
    CPRIM_I64,
    CPRIM_U8,
    CPRIM_U16,
    CPRIM_U32,
    CPRIM_U64,
    CPRIM_I128,
    CPRIM_U128,
    CPRIM_STRUCT /* the user's own, described by a cprim_struct */
} cprim_type;

/* Bytes in one element, or 0 if `type` names no built-in type. */
CPRIM_API size_t cprim_type_size(cprim_type type);

/* A plain struct, or any other type of the user's that may be copied as bytes. */
typedef struct cprim_struct {
    const char *name; /* as a function's source spells it, such as "struct point"; the CPU needs none */
    size_t bytes;
    size_t alignment; /* default: the largest power of two, up to 16, that divides `bytes` */
} cprim_struct;

/* clang-format off */
#define CPRIM_STRUCT_OF(type) {#type, sizeof(type), __alignof__(type)}
/* clang-format on */
#define CPRIM_MAX_STRUCT_BYTES 256

/* The user's own operator, comparison or element-wise function. docs/functions.md is the manual. */
typedef struct cprim_function {
    /* For the GPU: C in the operands a, b, c and so on. It is an expression, or a body that has a `return`. */
    const char *source;
    const char *declarations; /* optional: the types, constants and functions that `source` uses */

    /* For the CPU: the one that fits the call. It may run on many threads at once. */
    void (*combine)(void *result, const void *a, const void *b, void *data);
    bool (*less)(const void *a, const void *b, void *data);
    void (*map)(void *result, const void *const *operands, void *data);
    void *data;
} cprim_function;

/* An optional array of lengths, offsets or ids in the context's memory. Set one pointer, or neither. */
typedef struct cprim_ints {
    const int32_t *i32;
    const int64_t *i64;
} cprim_ints;

/* One device and the kernels loaded on it. Any number of threads and streams may use a context at once. */
typedef struct cprim_context cprim_context;

#define CPRIM_CPU (-1)

/* `device` is CPRIM_CPU or a CUDA device ordinal. A GPU context uses that device's primary CUDA context. */
CPRIM_API cprim_status cprim_context_create(int device, cprim_context **context);

/* Waits for the device. Graphs that hold this context's calls must not be launched afterwards. Null is fine. */
CPRIM_API void cprim_context_destroy(cprim_context *context);

/* A stream-ordered source of GPU memory. What is released may still be in use by work that is queued on `stream`. */
typedef struct cprim_allocator {
    void *(*allocate)(void *data, size_t bytes, void *stream); /* null if there is no room */
    void (*release)(void *data, void *memory, void *stream);
    void *data;
} cprim_allocator;

/* Has a GPU context take scratch memory from `allocator` in place of its own pool. No call may be running. */
CPRIM_API cprim_status cprim_context_set_allocator(cprim_context *context, cprim_allocator allocator);

/* Without a working driver, sets `count` to 0 and returns CPRIM_NO_GPU with the reason. */
CPRIM_API cprim_status cprim_gpu_count(int *count);

typedef struct cprim_info {
    char name[256];
    int processors;       /* multiprocessors, or CPU threads */
    int architecture;     /* 90 for sm_90. This and all below are 0 for the CPU. */
    int driver_version;   /* 13000 for CUDA 13.0 */
    int compiler_version; /* NVRTC's, in the same form */
    uint64_t memory_bytes;
    uint64_t kernels_compiled;  /* by this context so far */
    uint64_t kernels_from_disk; /* loaded from the disk cache instead */
} cprim_info;

CPRIM_API cprim_status cprim_context_info_sized(cprim_context *context, cprim_info *info, size_t info_size);
static inline cprim_status cprim_context_info(cprim_context *context, cprim_info *info) {
    return cprim_context_info_sized(context, info, sizeof *info);
}

/* The directory of the kernel cache, or null if the environment names none. Valid until this thread's next call. */
CPRIM_API const char *cprim_cache_directory(void);

/* Memory for programs that have no CUDA runtime: device memory on a GPU context, host memory on the CPU's. */
CPRIM_API cprim_status cprim_allocate(cprim_context *context, size_t bytes, void **memory);
CPRIM_API cprim_status cprim_free(cprim_context *context, void *memory);

/* Copies between any two of host and device memory after the work already on `stream`, and waits for the copy. */
CPRIM_API cprim_status cprim_copy(cprim_context *context, void *destination, const void *source, size_t bytes,
                                  void *stream);

#ifdef __cplusplus
}
#endif
#endif
