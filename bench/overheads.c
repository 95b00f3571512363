/* What a GPU call from C costs the host: a kernel's first compilation, its load from the disk cache, and a warm call
 * beside its bare launches. Usage: cprim_overheads [ALGORITHM...], as for `cprim tune`, whose cases it samples. */
#include "cuda/loader.h"
#include "fail.h"
#include "guard.h"
#include "kernels.h"
#include "stage.h"
#include "stopwatch.h"
#include "survey.h"

#include <ftw.h>
#include <stdlib.h>

enum { CALLS = 20, ROUNDS = 51 }; /* the launch queue never fills, so the GPU's pace does not count */
enum { SAMPLES = 8, MOST_BYTES = 1 << 26 };

static cprim_context with_own_tuning(const cprim_context *context, const struct algorithm *algorithm) {
    return forcing(context, algorithm, tuning_for(algorithm->list, context->gpu->architecture));
}

static double warm_call_us(cprim_context *context) {
    const double start = seconds_now();
    for (int call = 0; call < CALLS; call++) require(make_call(context));
    return (seconds_now() - start) * 1e6 / CALLS;
}

/* The bare cost is the time that the same calls spend inside the driver's launches and fills. */
static struct driver real_driver;
static double in_driver_seconds;
static int launches;

static nv_result count_launch(double start, nv_result result) {
    in_driver_seconds += seconds_now() - start;
    launches++;
    return result;
}

static nv_result timed_launch(const struct nv_launch *launch, nv_function function, void **parameters, void **extra) {
    const double start = seconds_now();
    return count_launch(start, real_driver.cuLaunchKernelEx(launch, function, parameters, extra));
}

static nv_result timed_fill(nv_address destination, unsigned char value, size_t bytes, nv_stream stream) {
    const double start = seconds_now();
    return count_launch(start, real_driver.cuMemsetD8Async(destination, value, bytes, stream));
}

static double bare_launches_us(cprim_context *context) {
    real_driver = cprim_driver;
    cprim_driver.cuLaunchKernelEx = timed_launch;
    cprim_driver.cuMemsetD8Async = timed_fill;
    in_driver_seconds = launches = 0;
    warm_call_us(context);
    cprim_driver = real_driver;
    return in_driver_seconds * 1e6 / CALLS;
}

/* The two take turns, so that a change of the clock rate meets both. */
static void time_warm_calls(cprim_context *context, double *call_us, double *bare_us) {
    double calls[ROUNDS], bare[ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
        calls[round] = warm_call_us(context);
        require(DRIVER(cuCtxSynchronize, ));
        bare[round] = bare_launches_us(context);
        require(DRIVER(cuCtxSynchronize, ));
    }
    *call_us = median(calls, ROUNDS);
    *bare_us = median(bare, ROUNDS);
}

/* Milliseconds per kernel in a context that has loaded none. */
static double first_use_ms(const struct algorithm *algorithm, const struct workload *workload, cprim_info *info) {
    cprim_context *context = nullptr;
    size_t scratch_bytes = 0;
    require(cprim_context_create(0, &context));
    cprim_context own = with_own_tuning(context, algorithm);
    const double start = seconds_now();
    require(prepare(&own, algorithm, workload, &scratch_bytes));
    const double elapsed = seconds_now() - start;
    require(cprim_context_info(context, info));
    cprim_context_destroy(context);
    return elapsed * 1e3 / (double)(info->kernels_compiled + info->kernels_from_disk);
}

static int remove_file(const char *path, const struct stat *, [[maybe_unused]] int kind, struct FTW *) {
    return remove(path);
}

static char cache[] = "/tmp/cprim-overheads-XXXXXX";
static void remove_cache() { nftw(cache, remove_file, 1, FTW_DEPTH | FTW_PHYS); }

static void measure(cprim_context *context, const struct algorithm *algorithm, const struct workload *workload) {
    char own_cache[sizeof cache + 16];
    static int done;
    snprintf(own_cache, sizeof own_cache, "%s/%d", cache, done++);
    setenv("CPRIM_CACHE_DIR", own_cache, 1);
    const struct needs needs = needs_of(context, algorithm, workload); /* LU's analysis, so that it is not timed */
    cprim_info first, second;
    const double compile_ms = first_use_ms(algorithm, workload, &first);
    const double load_ms = first_use_ms(algorithm, workload, &second);
    if (second.kernels_compiled) fail(EXIT_FAILURE, "the kernel cache in %s did not work", own_cache);

    double call_us = 0, bare_us = 0;
    set_stage(algorithm, workload, needs.scratch_bytes, context);
    time_warm_calls(context, &call_us, &bare_us);
    printf("%7d %11.0f %8.2f %9d %8.2f %8.2f %8.2f  %s, %s, %s\n", (int)first.kernels_compiled, compile_ms, load_ms,
           launches / CALLS, call_us, bare_us, call_us - bare_us, algorithm->name, workload->type, workload->name);
    fflush(stdout);
}

static void measure_samples(const cprim_context *context, const struct algorithm *algorithm) {
    static struct workloads workloads;
    workloads.count = 0;
    algorithm->list_workloads(&workloads);
    cprim_context own = with_own_tuning(context, algorithm);
    for (int sample = 0, at = 0; sample < SAMPLES; sample++, at++) {
        at = (int)max_i64(at, sample * workloads.count / SAMPLES);
        while (at < workloads.count && bytes_read(&workloads.list[at]) > MOST_BYTES) at++;
        if (at < workloads.count) measure(&own, algorithm, &workloads.list[at]);
    }
}

int main(int argc, char **argv) {
    setenv("CUDA_CACHE_DISABLE", "1", 1); /* NVRTC has a cache of its own */
    cprim_context *context = nullptr;
    require(cprim_context_create(0, &context));
    open_stage(context); /* which makes the context current, as in any program that uses CUDA itself */
    if (!mkdtemp(cache)) fail(EXIT_FAILURE, "cannot create %s", cache);
    atexit(remove_cache);

    printf("%s. Targets: compile under 1000 ms and load under 20 ms a kernel, extra under 2 us.\n", context->gpu->name);
    puts("kernels  compile ms  load ms  launches  call us  bare us extra us  case");
    for (int at = 1; at < argc; at++) measure_samples(context, algorithm_named(argv[at]));
    for (const struct algorithm *const *at = all_algorithms; argc == 1 && *at; at++) measure_samples(context, *at);
    return EXIT_SUCCESS;
}
