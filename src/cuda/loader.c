#include "cuda/loader.h"

#include <dlfcn.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { OLDEST_CUDA = 12, NEWEST_CUDA = 13 };
enum { OLDEST_NVRTC_MINOR = 4 }; /* 12.1 and 12.2 never finish compiling some kernels */

struct driver cprim_driver;
struct nvrtc cprim_nvrtc;

static pthread_mutex_t loading = PTHREAD_MUTEX_INITIALIZER;
static int driver_version, nvrtc_version; /* 0 until loaded */
static bool forked;

struct symbol {
    const char *name;
    void *pointer;
};

#define DRIVER_SYMBOL(name, parameters) {#name, &cprim_driver.name},
#define NVRTC_SYMBOL(name, parameters) {#name, &cprim_nvrtc.name},
static const struct symbol driver_symbols[] = {DRIVER_CALLS(DRIVER_SYMBOL){nullptr, nullptr}};
static const struct symbol nvrtc_symbols[] = {NVRTC_CALLS(NVRTC_SYMBOL){nullptr, nullptr}};

static cprim_status find_symbols(void *library, const char *what, const struct symbol *symbol) {
    for (; symbol->name; symbol++) {
        void *const address = dlsym(library, symbol->name);
        if (!address)
            return FAIL(CPRIM_NO_GPU, "%s is too old: it lacks %s, and cprim needs CUDA %d or newer", what,
                        symbol->name, OLDEST_CUDA);
        memcpy(symbol->pointer, &address, sizeof address);
    }
    return CPRIM_OK;
}

static const char *driver_text(nv_result result) {
    const char *text = nullptr;
    return cprim_driver.cuGetErrorString(result, &text) == NV_SUCCESS ? text : "unknown error";
}

cprim_status cprim_driver_failure(nv_result result, const char *call) {
    return FAIL(result == NV_OUT_OF_MEMORY ? CPRIM_OUT_OF_MEMORY : CPRIM_GPU_ERROR, "%s failed: %s (CUDA error %u)",
                call, driver_text(result), result);
}

static void note_fork() { forked = true; }

cprim_status cprim_check_not_forked() {
    if (!forked) return CPRIM_OK;
    return FAIL(CPRIM_NO_GPU, "this process was forked after CUDA had started, so it cannot use a GPU; "
                              "fork first, or spawn the process");
}

static cprim_status open_driver() {
    void *const library = dlopen("libcuda.so.1", RTLD_NOW);
    if (!library) return FAIL(CPRIM_NO_GPU, "no NVIDIA driver was found: %s", dlerror());
    TRY(find_symbols(library, "the NVIDIA driver", driver_symbols));
    const nv_result started = cprim_driver.cuInit(0);
    if (started != NV_SUCCESS)
        return FAIL(CPRIM_NO_GPU, "the NVIDIA driver did not start: %s (CUDA error %u)%s", driver_text(started),
                    started, started == NV_NOT_INITIALIZED ? "; was this process forked after CUDA had started?" : "");
    int version = 0;
    TRY(DRIVER(cuDriverGetVersion, &version));
    if (version < 1000 * OLDEST_CUDA)
        return FAIL(CPRIM_NO_GPU, "the NVIDIA driver is too old: it supports CUDA %d.%d, and cprim needs %d or newer",
                    version / 1000, version % 1000 / 10, OLDEST_CUDA);
    pthread_atfork(nullptr, nullptr, note_fork);
    driver_version = version;
    return CPRIM_OK;
}

cprim_status cprim_load_driver(int *version) {
    TRY(cprim_check_not_forked());
    pthread_mutex_lock(&loading);
    const cprim_status status = driver_version ? CPRIM_OK : open_driver();
    *version = driver_version;
    pthread_mutex_unlock(&loading);
    return status;
}

/* By name, which also finds a copy that the process has loaded already; then in the toolkit. */
static void *find_nvrtc(int newest_major) {
    const char *const toolkit = secure_getenv("CUDA_HOME");
    for (int major = newest_major < NEWEST_CUDA ? newest_major : NEWEST_CUDA; major >= OLDEST_CUDA; major--) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s/lib64/libnvrtc.so.%d", toolkit && *toolkit ? toolkit : "/usr/local/cuda",
                 major);
        void *library = dlopen(strrchr(path, '/') + 1, RTLD_NOW);
        if (!library) library = dlopen(path, RTLD_NOW);
        if (library) return library;
    }
    return nullptr;
}

/* NVRTC opens these by name, and a toolkit's does not look in its own folder. */
static void load_built_ins(int major, int minor) {
    Dl_info own;
    const char *const slash = dladdr((void *)cprim_nvrtc.nvrtcVersion, &own) ? strrchr(own.dli_fname, '/') : nullptr;
    if (!slash) return;
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%.*s/libnvrtc-builtins.so.%d.%d", (int)(slash - own.dli_fname), own.dli_fname, major,
             minor);
    dlopen(path, RTLD_NOW);
}

static cprim_status open_nvrtc(int newest_major) {
    const char *const named = secure_getenv("CPRIM_NVRTC");
    void *const library = named && *named ? dlopen(named, RTLD_NOW) : find_nvrtc(newest_major);
    if (!library)
        return FAIL(CPRIM_NO_GPU,
                    "NVRTC was not found (%s): install it for CUDA %d, or set CPRIM_NVRTC to the path of libnvrtc.so",
                    dlerror(), newest_major < NEWEST_CUDA ? newest_major : NEWEST_CUDA);
    TRY(find_symbols(library, "NVRTC", nvrtc_symbols));
    int major = 0, minor = 0;
    cprim_nvrtc.nvrtcVersion(&major, &minor);
    if (major < OLDEST_CUDA || (major == OLDEST_CUDA && minor < OLDEST_NVRTC_MINOR))
        return FAIL(CPRIM_NO_GPU, "NVRTC is too old: it is %d.%d, and cprim needs %d.%d or newer", major, minor,
                    OLDEST_CUDA, OLDEST_NVRTC_MINOR);
    if (major > newest_major)
        return FAIL(CPRIM_NO_GPU, "NVRTC is %d.%d, but the NVIDIA driver runs only code from CUDA %d and older", major,
                    minor, newest_major);
    load_built_ins(major, minor);
    nvrtc_version = 1000 * major + 10 * minor;
    return CPRIM_OK;
}

cprim_status cprim_load_nvrtc(int newest_major, int *version) {
    pthread_mutex_lock(&loading);
    const cprim_status status = nvrtc_version ? CPRIM_OK : open_nvrtc(newest_major);
    *version = nvrtc_version;
    pthread_mutex_unlock(&loading);
    return status;
}
