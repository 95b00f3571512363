#include "cuda/compiler.h"

#include "cuda/disk_cache.h"
#include "cuda/loader.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum { MAX_OPTIONS = MAX_MACROS + 8, FIRST_MINIMAL_NVRTC = 12040, FIRST_CACHING_NVRTC = 12090 };

struct options {
    int count;
    char text[MAX_OPTIONS][MACRO_TEXT_BYTES];
    const char *list[MAX_OPTIONS];
};

__attribute__((format(printf, 2, 3))) static void add_option(struct options *options, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(options->text[options->count], MACRO_TEXT_BYTES, format, arguments);
    va_end(arguments);
    options->list[options->count] = options->text[options->count];
    options->count++;
}

static void list_options(const struct kernel_spec *spec, int architecture, int compiler_version,
                         struct options *options) {
    add_option(options, "--gpu-architecture=sm_%d", architecture);
    add_option(options, "--device-int128");
    add_option(options, "--std=c++17");
    if (compiler_version >= FIRST_MINIMAL_NVRTC) add_option(options, "--minimal"); /* fewer built-in headers to parse */
    if (compiler_version >= FIRST_CACHING_NVRTC) add_option(options, "--no-cache"); /* we have our own */
    add_option(options, "-DTHREADS=%u", spec->threads);
    add_option(options, "-DMIN_BLOCKS=%llu", spec->min_blocks);
    add_option(options, "-DSHARED_BYTES=%u", spec->shared_bytes);
    for (int at = 0; at < MAX_MACROS && spec->source->macros[at]; at++)
        add_option(options, "-D%s=%llu", spec->source->macros[at], spec->values[at]);
}

static cprim_status report_log(nv_program program, const char *file, nv_result result) {
    size_t size = 0;
    cprim_nvrtc.nvrtcGetProgramLogSize(program, &size);
    char *const log = calloc(size + 1, 1);
    if (log) cprim_nvrtc.nvrtcGetProgramLog(program, log);
    cprim_set_error("NVRTC could not compile %s (error %u): %s", file, result, log ? log : "");
    free(log);
    return CPRIM_COMPILE_ERROR;
}

static cprim_status build(nv_program program, const char *file, const struct options *options, struct image *image) {
    nv_result result = cprim_nvrtc.nvrtcCompileProgram(program, options->count, options->list);
    if (result == NV_SUCCESS) result = cprim_nvrtc.nvrtcGetCUBINSize(program, &image->size);
    if (result != NV_SUCCESS) return report_log(program, file, result);
    image->bytes = malloc(image->size);
    if (!image->bytes) return FAIL(CPRIM_OUT_OF_MEMORY, "no host memory for the code of %s", file);
    cprim_nvrtc.nvrtcGetCUBIN(program, image->bytes);
    return CPRIM_OK;
}

cprim_status cprim_compile(const struct kernel_spec *spec, int architecture, int compiler_version, struct image *image,
                           bool *from_disk) {
    const char *const file = spec->source->file;
    struct options options = {0};
    list_options(spec, architecture, compiler_version, &options);

    char origin[256];
    const int origin_size = snprintf(origin, sizeof origin, "%s %s %d", cprim_embedded_digest, file, compiler_version);
    const digest_t key =
        cprim_digest(cprim_digest(EMPTY_DIGEST, origin, (size_t)origin_size), options.text, sizeof options.text);
    *from_disk = cprim_cache_read(key, image);
    if (*from_disk) return CPRIM_OK;

    char source[256];
    snprintf(source, sizeof source, "#include \"%s\"\n", file);
    nv_program program = NULL;
    if (cprim_nvrtc.nvrtcCreateProgram(&program, source, "cprim.cu", cprim_embedded_count, cprim_embedded_texts,
                                       cprim_embedded_names) != NV_SUCCESS)
        return FAIL(CPRIM_COMPILE_ERROR, "NVRTC could not create a program for %s", file);
    const cprim_status status = build(program, file, &options, image);
    cprim_nvrtc.nvrtcDestroyProgram(&program);
    if (status == CPRIM_OK) cprim_cache_write(key, image);
    return status;
}
