#include "commands.h"
#include "fail.h"

static cprim_status describe(int device, cprim_info *info) {
    cprim_context *context = nullptr;
    cprim_status status = cprim_context_create(device, &context);
    if (status == CPRIM_OK) status = cprim_context_info(context, info);
    cprim_context_destroy(context);
    return status;
}

static void print_line(const char *label, const char *text) {
    fputs(label, stdout);
    put_text(text, stdout);
    putchar('\n');
}

static void print_version(const char *label, int version) {
    printf("%s %d.%d\n", label, version / 1000, version % 1000 / 10);
}

static void print_gpu(int device) {
    cprim_info info;
    printf("GPU %d: ", device);
    if (describe(device, &info) != CPRIM_OK) {
        print_line("unusable: ", cprim_last_error());
        return;
    }
    printf("%s, sm_%d, %d multiprocessors, %.1f GiB\n", info.name, info.architecture, info.processors,
           (double)info.memory_bytes / (1 << 30));
    print_version("  driver: CUDA", info.driver_version);
    print_version("  compiler: NVRTC", info.compiler_version);
}

void run_info() {
    cprim_info cpu = {};
    require(describe(CPRIM_CPU, &cpu));
    printf("cprim %s\nCPU: %d thread%s\n", cprim_version(), cpu.processors, cpu.processors == 1 ? "" : "s");

    int gpus = 0;
    if (cprim_gpu_count(&gpus) != CPRIM_OK)
        print_line("GPU: unusable: ", cprim_last_error());
    else if (gpus == 0)
        puts("GPU: none; the NVIDIA driver sees no device");
    for (int device = 0; device < gpus; device++) print_gpu(device);

    const char *const cache = cprim_cache_directory();
    print_line("kernel cache: ", cache ? cache : "none; set CPRIM_CACHE_DIR, XDG_CACHE_HOME or HOME");
}
