/* The kernels loaded on one GPU, and launching them. */
#ifndef CPRIM_CUDA_KERNEL_H
#define CPRIM_CUDA_KERNEL_H

#include "cuda/compiler.h"
#include "cuda/gpu.h"

enum { FIRST_CLUSTER_ARCHITECTURE = 90, MAX_GRID = 0x7fffffff, RESERVED_SHARED_BYTES = 1024 /* per block */ };

struct kernel {
    struct kernel_spec spec;
    nv_module module;
    nv_function function;
    u32 max_cluster;       /* the largest power of two of its blocks that this GPU runs as one cluster */
    int resident_clusters; /* of that size, at once */
    struct kernel *next;
};

cprim_status cprim_kernel_table_create(struct kernel_table **table);
void cprim_kernel_table_destroy(struct kernel_table *table, bool unload);
void cprim_kernel_table_describe(const struct kernel_table *table, cprim_info *info);

/* Finds the kernel, or compiles and loads it. Finding takes no lock. */
cprim_status cprim_kernel_get(const struct gpu *gpu, const struct kernel_spec *spec, const struct kernel **kernel);

struct grid {
    u32 blocks;
    u32 cluster;   /* at least 2 for a kernel that uses the instructions of clusters */
    bool overlaps; /* the launch before it, where that one allows it; see can_overlap */
};

/* Older drivers cannot capture an overlap in a graph. */
static inline bool can_overlap(const struct gpu *gpu) {
    return gpu->architecture >= FIRST_CLUSTER_ARCHITECTURE && gpu->driver_version >= 12030;
}

cprim_status cprim_kernel_launch(const struct kernel *kernel, struct grid grid, void *params, void *stream);

#endif
