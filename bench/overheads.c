/* What a GPU call costs the host: a kernel's first compilation, its load from the disk cache, and a warm call beside
 * a bare launch of the same kernel. */
#include "core/context.h"
#include "cuda/gpu.h"
#include "cuda/loader.h"
#include <cprim/topk.h>

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { CALLS = 100, ROUNDS = 21 }; /* the launch queue never fills, so the GPU's pace does not count */

static const cprim_topk_args shapes[] = {
    {.rows = 1, .cols = 256, .k = 8},
    {.rows = 256, .cols = 8192, .k = 64},
    {.rows = 1, .cols = 131072, .k = 50, .order = CPRIM_ANY_ORDER},
    {.rows = 8, .cols = 131072, .k = 2048, .type = CPRIM_BF16},
    {.rows = 1, .cols = 1 << 24, .k = 1000, .order = CPRIM_ANY_ORDER},
};

static void check(cprim_status status) {
    if (status == CPRIM_OK) return;
    fprintf(stderr, "cprim: %s\n", cprim_last_error());
    exit(EXIT_FAILURE);
}

static double now_us() {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

static double warm_call_us(cprim_context *context, const cprim_topk_args *args) {
    const double start = now_us();
    for (int call = 0; call < CALLS; call++) check(cprim_topk(context, args));
    return (now_us() - start) / CALLS;
}

/* The bare cost is the time that the same calls spend inside the driver's launches and fills. */
static struct driver real_driver;
static double in_driver_us;
static int launches;

static nv_result count_launch(double start, nv_result result) {
    in_driver_us += now_us() - start;
    launches++;
    return result;
}

static nv_result timed_launch(const struct nv_launch *launch, nv_function function, void **parameters, void **extra) {
    const double start = now_us();
    return count_launch(start, real_driver.cuLaunchKernelEx(launch, function, parameters, extra));
}

static nv_result timed_fill(nv_address destination, unsigned char value, size_t bytes, nv_stream stream) {
    const double start = now_us();
    return count_launch(start, real_driver.cuMemsetD8Async(destination, value, bytes, stream));
}

static double bare_launches_us(cprim_context *context, const cprim_topk_args *args) {
    real_driver = cprim_driver;
    cprim_driver.cuLaunchKernelEx = timed_launch;
    cprim_driver.cuMemsetD8Async = timed_fill;
    in_driver_us = launches = 0;
    warm_call_us(context, args);
    cprim_driver = real_driver;
    return in_driver_us / CALLS;
}

static int rising(const void *left, const void *right) {
    const double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static double median_us(double (*measure)(cprim_context *, const cprim_topk_args *), cprim_context *context,
                        const cprim_topk_args *args) {
    double times[ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
        times[round] = measure(context, args);
        check(DRIVER(cuCtxSynchronize, ));
    }
    qsort(times, ROUNDS, sizeof *times, rising);
    return times[ROUNDS / 2];
}

/* Milliseconds per kernel in a context that has loaded none. */
static double first_use_ms(const cprim_topk_args *args, uint64_t *compiled) {
    cprim_context *context = nullptr;
    cprim_info info;
    check(cprim_context_create(0, &context));
    const double start = now_us();
    check(cprim_topk_prepare(context, args));
    const double elapsed = now_us() - start;
    check(cprim_context_info(context, &info));
    cprim_context_destroy(context);
    *compiled = info.kernels_compiled;
    return elapsed / 1e3 / (double)(info.kernels_compiled + info.kernels_from_disk);
}

static int remove_file(const char *path, const struct stat *, [[maybe_unused]] int kind, struct FTW *) {
    return remove(path);
}

static char cache[] = "/tmp/cprim-overheads-XXXXXX";
static void remove_cache() { nftw(cache, remove_file, 1, FTW_DEPTH | FTW_PHYS); }

static void *random_rows(cprim_context *context, size_t bytes) {
    void *host = malloc(bytes), *device = nullptr;
    if (!host) abort();
    for (size_t at = 0; at < bytes / sizeof(float); at++) ((float *)host)[at] = (float)drand48();
    check(cprim_allocate(context, bytes, &device));
    check(cprim_copy(context, device, host, bytes, nullptr));
    free(host);
    return device;
}

static void measure_shape(cprim_context *context, cprim_topk_args args) {
    char own_cache[sizeof cache + 16];
    static int shapes_done;
    snprintf(own_cache, sizeof own_cache, "%s/%d", cache, shapes_done++);
    setenv("CPRIM_CACHE_DIR", own_cache, 1);
    uint64_t kernels = 0, compiled_again = 0;
    const double compile_ms = first_use_ms(&args, &kernels), load_ms = first_use_ms(&args, &compiled_again);
    if (compiled_again) check(FAIL(CPRIM_COMPILE_ERROR, "the kernel cache in %s did not work", own_cache));

    const size_t item_bytes = cprim_type_size(args.type);
    void *const in = random_rows(context, args.rows * args.cols * item_bytes);
    args.in = in;
    check(cprim_allocate(context, args.rows * args.k * item_bytes, &args.values));
    check(cprim_allocate(context, args.rows * args.k * sizeof(int32_t), &args.indices));
    check(cprim_topk_scratch_size(context, &args, &args.scratch_bytes));
    check(cprim_allocate(context, args.scratch_bytes, &args.scratch));

    const double call_us = median_us(warm_call_us, context, &args),
                 bare_us = median_us(bare_launches_us, context, &args);
    printf("%4lld %9lld %5lld %8d %11.0f %8.2f %9d %8.2f %8.2f %8.2f\n", (long long)args.rows, (long long)args.cols,
           (long long)args.k, (int)kernels, compile_ms, load_ms, launches / CALLS, call_us, bare_us, call_us - bare_us);
    fflush(stdout);
    void *const buffers[] = {in, args.values, args.indices, args.scratch};
    for (size_t at = 0; at < sizeof buffers / sizeof *buffers; at++) check(cprim_free(context, buffers[at]));
}

int main() {
    setenv("CUDA_CACHE_DISABLE", "1", 1); /* NVRTC has a cache of its own */
    cprim_context *context = nullptr;
    cprim_info info;
    check(cprim_context_create(0, &context));
    check(cprim_context_info(context, &info));
    check(DRIVER(cuCtxSetCurrent, context->gpu->context)); /* as in any program that uses CUDA itself */
    if (!mkdtemp(cache)) check(FAIL(CPRIM_UNSUPPORTED, "cannot create %s", cache));
    atexit(remove_cache);

    printf("%s. Targets: compile under 1000 ms and load under 20 ms a kernel, extra under 2 us.\n", info.name);
    puts("rows      cols     k  kernels  compile ms  load ms  launches  call us  bare us extra us");
    for (size_t at = 0; at < sizeof shapes / sizeof *shapes; at++) measure_shape(context, shapes[at]);
    cprim_context_destroy(context);
    return EXIT_SUCCESS;
}
