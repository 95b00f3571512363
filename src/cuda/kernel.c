#include "cuda/kernel.h"

#include "cuda/loader.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum { BUCKET_BITS = 8, BUCKETS = 1 << BUCKET_BITS, MAX_ATTRIBUTES = 2 };

/* Lists only grow, at the head. A bucket's lock makes threads that want the same kernel compile it once. */
struct kernel_table {
    struct bucket {
        _Atomic(struct kernel *) first;
        pthread_mutex_t loading;
    } buckets[BUCKETS];
    atomic_ullong compiled, from_disk;
};

static void free_kernel(struct kernel *kernel) {
    free((void *)kernel->spec.user);
    free(kernel);
}

cprim_status cprim_kernel_table_create(struct kernel_table **table) {
    *table = calloc(1, sizeof **table);
    if (!*table) return FAIL(CPRIM_OUT_OF_MEMORY, "no host memory for a context");
    for (int at = 0; at < BUCKETS; at++) pthread_mutex_init(&(*table)->buckets[at].loading, nullptr);
    return CPRIM_OK;
}

void cprim_kernel_table_destroy(struct kernel_table *table, bool unload) {
    for (int at = 0; table && at < BUCKETS; at++) {
        for (struct kernel *kernel = table->buckets[at].first, *next = nullptr; kernel; kernel = next) {
            next = kernel->next;
            if (unload) cprim_driver.cuModuleUnload(kernel->module);
            free_kernel(kernel);
        }
        pthread_mutex_destroy(&table->buckets[at].loading);
    }
    free(table);
}

void cprim_kernel_table_describe(const struct kernel_table *table, cprim_info *info) {
    info->kernels_compiled = table->compiled;
    info->kernels_from_disk = table->from_disk;
}

static struct nv_launch launch_of(const struct kernel *kernel, struct grid grid,
                                  struct nv_launch_attribute attributes[MAX_ATTRIBUTES], void *stream) {
    unsigned count = 0;
    if (grid.cluster > 1)
        attributes[count++] = (struct nv_launch_attribute){NV_LAUNCH_CLUSTER_SIZE, {grid.cluster, 1, 1}};
    if (grid.overlaps) attributes[count++] = (struct nv_launch_attribute){NV_LAUNCH_OVERLAP, {1}};
    return (struct nv_launch){.grid = {grid.blocks, 1, 1},
                              .block = {kernel->spec.threads, 1, 1},
                              .shared_bytes = kernel->spec.shared_bytes,
                              .stream = stream,
                              .attributes = attributes,
                              .attribute_count = count};
}

/* Clusters above 8 blocks need an opt-in, and any size may not fit a partitioned GPU or a smaller model. */
static void find_largest_cluster(struct kernel *kernel) {
    cprim_driver.cuFuncSetAttribute(kernel->function, NV_FUNCTION_LARGE_CLUSTERS, 1);
    for (u32 size = MAX_CLUSTER; size > kernel->max_cluster; size /= 2) {
        struct nv_launch_attribute attributes[MAX_ATTRIBUTES];
        const struct nv_launch launch = launch_of(kernel, (struct grid){size, size, false}, attributes, nullptr);
        int *const resident = &kernel->resident_clusters;
        if (cprim_driver.cuOccupancyMaxActiveClusters(resident, kernel->function, &launch) == NV_SUCCESS && *resident)
            kernel->max_cluster = size;
    }
}

/* Shared memory comes out of the L1 cache. Left alone, the driver takes enough for all the blocks that would fit. */
static int shared_percent(const struct gpu *gpu, const struct kernel_spec *spec) {
    const i64 needed = (i64)spec->min_blocks * (spec->shared_bytes + RESERVED_SHARED_BYTES);
    return (int)min_i64(100, divide_up(100 * needed, gpu->max_shared_bytes + RESERVED_SHARED_BYTES));
}

static cprim_status load_image(const struct gpu *gpu, const struct image *image, struct kernel *kernel) {
    TRY(DRIVER(cuModuleLoadData, &kernel->module, image->bytes));
    TRY(DRIVER(cuModuleGetFunction, &kernel->function, kernel->module, kernel->spec.source->entry));
    TRY(DRIVER(cuFuncSetAttribute, kernel->function, NV_FUNCTION_SHARED_BYTES, (int)kernel->spec.shared_bytes));
    TRY(DRIVER(cuFuncSetAttribute, kernel->function, NV_FUNCTION_SHARED_PERCENT, shared_percent(gpu, &kernel->spec)));
    kernel->max_cluster = 1;
    if (gpu->architecture >= FIRST_CLUSTER_ARCHITECTURE) find_largest_cluster(kernel);
    return CPRIM_OK;
}

static cprim_status load(const struct gpu *gpu, struct kernel *kernel) {
    struct image image;
    bool from_disk = false;
    /* The compiler ignores a bound that the GPU cannot hold, and then does not limit the registers at all. */
    struct kernel_spec spec = kernel->spec;
    spec.min_blocks = min_u64(spec.min_blocks, (u32)gpu->resident_threads / spec.threads);
    TRY(cprim_compile(&spec, gpu->target, gpu->compiler_version, &image, &from_disk));
    atomic_fetch_add(from_disk ? &gpu->kernels->from_disk : &gpu->kernels->compiled, 1);
    const cprim_status status = load_image(gpu, &image, kernel);
    if (status != CPRIM_OK && kernel->module) cprim_driver.cuModuleUnload(kernel->module);
    free(image.bytes);
    return status;
}

static struct bucket *bucket_of(struct kernel_table *table, const struct kernel_spec *spec) {
    const u64 golden_ratio = 0x9e3779b97f4a7c15;
    u64 hash = (uintptr_t)spec->source + spec->threads + (spec->user ? cprim_user_code_hash(spec->user) : 0);
    for (int at = 0; at < MAX_MACROS; at++) hash = (hash + spec->values[at]) * golden_ratio;
    return &table->buckets[hash >> (64 - BUCKET_BITS)];
}

static bool same_spec(const struct kernel_spec *one, const struct kernel_spec *other) {
    if (memcmp(one, other, offsetof(struct kernel_spec, user)) != 0) return false;
    return one->user && other->user ? cprim_user_code_equal(one->user, other->user) : one->user == other->user;
}

static const struct kernel *find(struct bucket *bucket, const struct kernel_spec *spec) {
    const struct kernel *kernel = bucket->first;
    while (kernel && !same_spec(&kernel->spec, spec)) kernel = kernel->next;
    return kernel;
}

static cprim_status add(const struct gpu *gpu, struct bucket *bucket, const struct kernel_spec *spec) {
    struct kernel *const kernel = malloc(sizeof *kernel);
    if (kernel) *kernel = (struct kernel){.spec = *spec, .next = bucket->first};
    if (kernel && spec->user) kernel->spec.user = cprim_user_code_copy(spec->user);
    if (!kernel || (spec->user && !kernel->spec.user)) {
        free(kernel);
        return FAIL(CPRIM_OUT_OF_MEMORY, "no host memory for a kernel");
    }

    /* A kernel's first use may come while a graph is being captured, and NVRTC calls the driver too. */
    const unsigned mode = swap_capture_mode(NV_CAPTURE_RELAXED);
    const cprim_status status = load(gpu, kernel);
    swap_capture_mode(mode);
    if (status == CPRIM_OK)
        bucket->first = kernel;
    else
        free_kernel(kernel);
    return status;
}

cprim_status cprim_kernel_get(const struct gpu *gpu, const struct kernel_spec *spec, const struct kernel **kernel) {
    struct bucket *const bucket = bucket_of(gpu->kernels, spec);
    *kernel = find(bucket, spec);
    if (*kernel) return CPRIM_OK;
    if (gpu->stand_in) return gpu->stand_in(gpu, spec, kernel);
    pthread_mutex_lock(&bucket->loading);
    const cprim_status status = find(bucket, spec) ? CPRIM_OK : add(gpu, bucket, spec);
    pthread_mutex_unlock(&bucket->loading);
    *kernel = find(bucket, spec);
    return status;
}

cprim_status cprim_kernel_launch(const struct kernel *kernel, struct grid grid, void *params, void *stream) {
    struct nv_launch_attribute attributes[MAX_ATTRIBUTES];
    const struct nv_launch launch = launch_of(kernel, grid, attributes, stream);
    return DRIVER(cuLaunchKernelEx, &launch, kernel->function, &params, nullptr);
}
