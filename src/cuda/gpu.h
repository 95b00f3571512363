/* One GPU: its facts, its CUDA context and its memory. */
#ifndef CPRIM_CUDA_GPU_H
#define CPRIM_CUDA_GPU_H

#include "core/arguments.h"
#include "cuda/nvidia.h"

struct kernel;
struct kernel_spec;

struct gpu {
    int device;
    int architecture, multiprocessors, max_shared_bytes, resident_threads;
    int target; /* the architecture to compile for, which is older if NVRTC is */
    int driver_version, compiler_version;
    size_t memory_bytes;
    char name[256];
    nv_context context;
    nv_pool pool;              /* null where the GPU has none, as some virtual ones */
    cprim_allocator allocator; /* in place of the pool, if it is set */
    struct kernel_table *kernels;

    /* If set, answers for a kernel that is not loaded. The tuner learns so what a call needs, without compiling it. */
    cprim_status (*stand_in)(const struct gpu *gpu, const struct kernel_spec *spec, const struct kernel **kernel);
};

cprim_status cprim_gpu_open(int ordinal, struct gpu **opened);
void cprim_gpu_close(struct gpu *gpu);
void cprim_gpu_describe(const struct gpu *gpu, cprim_info *info);

cprim_status cprim_gpu_allocate(const struct gpu *gpu, size_t bytes, void **memory);
cprim_status cprim_gpu_free(const struct gpu *gpu, void *memory);
cprim_status cprim_gpu_copy(const struct gpu *gpu, void *destination, const void *source, size_t bytes, void *stream);

/* A copy of host memory for kernels to read, usable on any stream at once. Dropping it waits for the device. Neither
 * upsets a graph that is being captured. */
cprim_status cprim_gpu_keep_constants(const struct gpu *gpu, const void *source, size_t bytes, void **memory);
void cprim_gpu_drop_constants(const struct gpu *gpu, void *memory);

/* Makes the GPU's context current until cprim_gpu_leave, which passes `status` through. */
cprim_status cprim_gpu_enter(const struct gpu *gpu, nv_context *previous);
cprim_status cprim_gpu_leave(const struct gpu *gpu, nv_context previous, cprim_status status);

/* Everything below, and in kernel.h, needs the context current. */

cprim_status cprim_gpu_check_reach(const struct gpu *gpu, const struct buffers *buffers, void *stream);

enum { SCRATCH_ALIGNMENT = 16 };

/* The three fields that every call's arguments have. */
struct queue {
    void *stream, *scratch;
    size_t scratch_bytes;
};

struct scratch {
    char *memory; /* aligned; null if none is needed */
    void *taken;  /* from the allocator or the pool */
};

/* What a caller must supply, at any alignment, for a call that needs `bytes`. */
static inline size_t scratch_to_supply(size_t bytes) { return bytes ? bytes + SCRATCH_ALIGNMENT - 1 : 0; }

/* Takes `bytes` from the caller's memory if there is any, else from the allocator or the pool. */
cprim_status cprim_scratch_take(const struct gpu *gpu, size_t bytes, const struct queue *queue,
                                struct scratch *scratch);
cprim_status cprim_scratch_return(const struct gpu *gpu, const struct scratch *scratch, void *stream,
                                  cprim_status status);

#endif
