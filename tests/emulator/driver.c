/* A stand-in for libcuda: one device, its modules and launches. Settings are listed in docs/architecture.md. */
#include "driver.h"

#include "state.h"

#include <dlfcn.h>
#include <elf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { DEFAULT_SHARED_BYTES = 48 << 10, PORTABLE_CLUSTER = 8 };

pthread_mutex_t device_lock = PTHREAD_MUTEX_INITIALIZER;
thread_local nv_context current_context;

struct CUfunc_st {
    void (*kernel)(const void *params);
    size_t params_bytes;
    u32 shared_bytes;
    bool large_clusters;
};

struct CUmod_st {
    int file;
    void *library;
    struct CUfunc_st function;
};

static int architecture() { return (int)setting("ARCHITECTURE", 90); }

static bool is_large_model() { return architecture() == 80 || (architecture() >= 90 && architecture() < 120); }

static int max_shared_bytes() {
    return (architecture() < 80 ? 64 : architecture() == 80 ? 163 : is_large_model() ? 227 : 99) << 10;
}

static int resident_threads() { return architecture() < 80 ? 1024 : is_large_model() ? 2048 : 1536; }
static bool is_captured(nv_stream stream) { return (long long)(size_t)stream == setting("CAPTURED_STREAM", -1); }

static nv_result give(int *result, long long value) {
    *result = (int)value;
    return NV_SUCCESS;
}

/* NOLINTBEGIN(misc-unused-parameters, readability-non-const-parameter): the signatures are NVIDIA's */
nv_result cuInit(unsigned flags) { return (nv_result)setting("INIT_ERROR", NV_SUCCESS); }
nv_result cuDriverGetVersion(int *version) { return give(version, setting("DRIVER_VERSION", 13000)); }
nv_result cuDeviceGetCount(int *count) { return give(count, 1); }
nv_result cuDeviceGet(int *device, int ordinal) { return give(device, ordinal); }

nv_result cuGetErrorString(nv_result result, const char **text) {
    *text = result == NV_OUT_OF_MEMORY ? "out of memory" : "refused by the emulator";
    return NV_SUCCESS;
}

nv_result cuDeviceGetName(char *name, int size, int device) {
    snprintf(name, (size_t)size, "cprim emulator");
    return NV_SUCCESS;
}

nv_result cuDeviceGetAttribute(int *value, unsigned attribute, int device) {
    switch (attribute) {
    case NV_MAJOR: return give(value, architecture() / 10);
    case NV_MINOR: return give(value, architecture() % 10);
    case NV_MULTIPROCESSORS: return give(value, 4);
    case NV_RESIDENT_THREADS: return give(value, resident_threads());
    case NV_HAS_POOLS: return give(value, setting("POOLS", 1));
    case NV_L2_BYTES: return give(value, 1024);
    case NV_MAX_SHARED_BYTES: return give(value, max_shared_bytes());
    default: return NV_INVALID_VALUE;
    }
}

nv_result cuDevicePrimaryCtxRetain(nv_context *context, int device) {
    *context = (nv_context)&device_lock;
    return NV_SUCCESS;
}

nv_result cuDevicePrimaryCtxRelease_v2(int device) { return NV_SUCCESS; }

nv_result cuCtxGetCurrent(nv_context *context) {
    *context = current_context;
    return NV_SUCCESS;
}

nv_result cuCtxSetCurrent(nv_context context) {
    current_context = context;
    return NV_SUCCESS;
}

nv_result cuCtxSynchronize() { return NV_SUCCESS; }

nv_result cuStreamCreate(nv_stream *stream, unsigned flags) {
    *stream = malloc(1);
    return current_context ? NV_SUCCESS : NV_INVALID_CONTEXT;
}

nv_result cuStreamDestroy_v2(nv_stream stream) {
    free(stream);
    return NV_SUCCESS;
}

nv_result cuStreamSynchronize(nv_stream stream) { return is_captured(stream) ? NV_CAPTURE_UNSUPPORTED : NV_SUCCESS; }
nv_result cuStreamIsCapturing(nv_stream stream, unsigned *status) { return give((int *)status, is_captured(stream)); }
nv_result cuThreadExchangeStreamCaptureMode(unsigned *mode) { return NV_SUCCESS; }
/* NOLINTEND(misc-unused-parameters, readability-non-const-parameter) */

/* An image is a size and then a shared object. The file stays open, so that no other module gets its name. */
nv_result cuModuleLoadData(nv_module *module, const void *image) {
    if (!current_context) return NV_INVALID_CONTEXT;
    size_t size = 0;
    memcpy(&size, image, sizeof size);
    if (size == 0 || memcmp(image, ELFMAG, SELFMAG) == 0) { /* no code, or the real NVRTC's: it loads but cannot run */
        *module = calloc(1, sizeof **module);
        return NV_SUCCESS;
    }
    const int file = memfd_create("kernel", MFD_CLOEXEC);
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/fd/%d", getpid(), file);
    void *const library =
        write(file, (const char *)image + sizeof size, size) == (ssize_t)size ? dlopen(path, RTLD_NOW) : nullptr;
    if (!library) {
        fprintf(stderr, "emulator: %s\n", dlerror());
        close(file);
        return NV_INVALID_IMAGE;
    }
    *module = calloc(1, sizeof **module);
    **module = (struct CUmod_st){.file = file, .library = library};
    return NV_SUCCESS;
}

nv_result cuModuleUnload(nv_module module) {
    if (module->library) {
        dlclose(module->library);
        close(module->file);
    }
    free(module);
    return NV_SUCCESS;
}

nv_result cuModuleGetFunction(nv_function *function, nv_module module, const char *name) {
    *function = &module->function;
    if (!module->library) return NV_SUCCESS;
    **function = (struct CUfunc_st){(void (*)(const void *))dlsym(module->library, name),
                                    *(const size_t *)dlsym(module->library, "emulator_params_bytes"),
                                    DEFAULT_SHARED_BYTES, false};
    return module->function.kernel ? NV_SUCCESS : NV_INVALID_VALUE;
}

nv_result cuFuncSetAttribute(nv_function function, unsigned attribute, int value) {
    if (attribute == NV_FUNCTION_LARGE_CLUSTERS)
        function->large_clusters = value;
    else if (attribute == NV_FUNCTION_SHARED_BYTES && value <= max_shared_bytes())
        function->shared_bytes = (u32)value;
    else if (attribute != NV_FUNCTION_SHARED_PERCENT || value < 0 || value > 100)
        return NV_INVALID_VALUE;
    return NV_SUCCESS;
}

static u32 cluster_of(const struct nv_launch *given) {
    return given->attribute_count && given->attributes->id == NV_LAUNCH_CLUSTER_SIZE ? given->attributes->value[0] : 1;
}

static bool fits(nv_function function, const struct nv_launch *given) {
    const long long largest = function->large_clusters ? setting("MAX_CLUSTER", MAX_CLUSTER) : PORTABLE_CLUSTER;
    return given->grid[0] > 0 && given->grid[0] % cluster_of(given) == 0 && given->block[0] <= MAX_THREADS &&
           given->shared_bytes <= function->shared_bytes && cluster_of(given) <= (architecture() < 90 ? 1 : largest);
}

nv_result cuOccupancyMaxActiveClusters(int *clusters, nv_function function, const struct nv_launch *given) {
    return give(clusters, fits(function, given));
}

static bool overlaps(const struct nv_launch *given) {
    bool found = false;
    for (unsigned at = 0; at < given->attribute_count; at++) found |= given->attributes[at].id == NV_LAUNCH_OVERLAP;
    return found;
}

nv_result cuLaunchKernelEx(const struct nv_launch *given, nv_function function, void **parameters, void **extra) {
    if (!current_context) return NV_INVALID_CONTEXT;
    if (extra || !function->kernel || !fits(function, given)) return NV_INVALID_VALUE;
    pthread_mutex_lock(&device_lock);
    launch = (struct launch){function->kernel, parameters[0],     function->params_bytes, given->grid[0],
                             given->block[0],  cluster_of(given), given->shared_bytes,    overlaps(given)};
    run_launch();
    ticks += (u64)given->grid[0] * given->block[0];
    if (launch.must_await) {
        fputs("emulator: no thread of an overlapping launch waited for the one before\n", stderr);
        abort();
    }
    pthread_mutex_unlock(&device_lock);
    return NV_SUCCESS;
}
