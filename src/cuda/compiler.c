#include "cuda/compiler.h"

#include "cuda/disk_cache.h"
#include "cuda/loader.h"
#include "cuda/machine_code.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_OPTIONS = 9, FIRST_CACHING_NVRTC = 12090 };

/* The code for a major version's first GPU runs on its later ones. That for one in between, such as sm_101, may be for
 * a Tegra alone. */
int cprim_compiler_target(int architecture) {
    int count = 0, target = 0;
    if (cprim_nvrtc.nvrtcGetNumSupportedArchs(&count) != NV_SUCCESS || count < 1) return 0;
    int known[count];
    if (cprim_nvrtc.nvrtcGetSupportedArchs(known) != NV_SUCCESS) return 0;
    for (int at = 0; at < count; at++)
        if (known[at] == architecture / 10 * 10 || known[at] == architecture) target = known[at];
    return target;
}

struct options {
    int count;
    char architecture[32];
    const char *list[MAX_OPTIONS];
};

static void add_option(struct options *options, const char *option) { options->list[options->count++] = option; }

static void list_options(const struct kernel_spec *spec, int architecture, int compiler_version,
                         struct options *options) {
    snprintf(options->architecture, sizeof options->architecture, "--gpu-architecture=sm_%d", architecture);
    add_option(options, options->architecture);
    add_option(options, "--device-int128");
    add_option(options, "--std=c++17");
    add_option(options, "--modify-stack-limit=false"); /* it would change that of the whole process meanwhile */
    add_option(options, "--minimal");                  /* fewer built-in headers to parse */
    if (compiler_version >= FIRST_CACHING_NVRTC) add_option(options, "--no-cache"); /* we have our own */
    if (!spec->user) return;
    add_option(options, "--device-as-default-execution-space"); /* the user writes plain C */
    add_option(options, "--disable-warnings");                  /* they would crowd errors out of the message */
}

/* The user's code comes first, so that the kernel's macros leave it alone. Null if memory ran out. */
static char *program_text(const struct kernel_spec *spec) {
    char *text = nullptr;
    size_t size = 0;
    FILE *const file = open_memstream(&text, &size);
    if (!file) return nullptr;
    if (spec->user) cprim_user_code_write(spec->user, file);
    fprintf(file, "#define THREADS %u\n#define MIN_BLOCKS %llu\n#define SHARED_BYTES %u\n", spec->threads,
            spec->min_blocks, spec->shared_bytes);
    for (int at = 0; at < MAX_MACROS && spec->source->macros[at]; at++)
        fprintf(file, "#define %s %llu\n", spec->source->macros[at], spec->values[at]);
    fprintf(file, "#include \"%s\"\n", spec->source->file);
    const bool failed = ferror(file);
    if (fclose(file) == 0 && !failed) return text;
    free(text);
    return nullptr;
}

static cprim_status report_log(nv_program program, const char *file, nv_result result) {
    size_t size = 0;
    cprim_nvrtc.nvrtcGetProgramLogSize(program, &size);
    char *const log = calloc(size + 1, 1);
    if (log) cprim_nvrtc.nvrtcGetProgramLog(program, log);
    cprim_set_error("NVRTC could not compile %s (error %u): %s", file, result, log ? log : "");
    free(log);
    return result == NV_COMPILER_OUT_OF_MEMORY ? CPRIM_OUT_OF_MEMORY : CPRIM_COMPILE_ERROR;
}

static cprim_status build(nv_program program, const char *file, const struct options *options, struct image *image) {
    nv_result result = cprim_nvrtc.nvrtcCompileProgram(program, options->count, options->list);
    if (result == NV_SUCCESS) result = cprim_nvrtc.nvrtcGetCUBINSize(program, &image->size);
    if (result != NV_SUCCESS) return report_log(program, file, result);
    image->bytes = malloc(image->size);
    if (!image->bytes) return FAIL(CPRIM_OUT_OF_MEMORY, "no host memory for the code of %s", file);
    result = cprim_nvrtc.nvrtcGetCUBIN(program, image->bytes);
    if (result == NV_SUCCESS) return CPRIM_OK;
    free(image->bytes);
    return report_log(program, file, result);
}

static cprim_status compile(const char *text, const char *file, const struct options *options, struct image *image) {
    nv_program program = nullptr;
    if (cprim_nvrtc.nvrtcCreateProgram(&program, text, "cprim.cu", cprim_embedded_count, cprim_embedded_texts,
                                       cprim_embedded_names) != NV_SUCCESS)
        return FAIL(CPRIM_COMPILE_ERROR, "NVRTC could not create a program for %s", file);
    const cprim_status status = build(program, file, options, image);
    cprim_nvrtc.nvrtcDestroyProgram(&program);
    return status;
}

/* A kernel that meets the fault in warp reductions is compiled again, with shuffles in their place. */
static cprim_status compile_soundly(const char *text, const struct kernel_source *source, struct options options,
                                    struct image *image) {
    for (bool shuffles = false;; shuffles = true) {
        TRY(compile(text, source->file, &options, image));
        const struct code code = cprim_code_in(image, source->entry);
        cprim_await_zeroing(code);
        if (!cprim_has_predicated_reduction(code)) return CPRIM_OK;
        free(image->bytes);
        if (shuffles)
            return FAIL(CPRIM_COMPILE_ERROR, "NVRTC makes faulty code of %s: a warp reduction under a condition",
                        source->file);
        add_option(&options, "-DREDUCE_BY_SHUFFLES");
    }
}

static digest_t digest_text(digest_t digest, const char *text) { return cprim_digest(digest, text, strlen(text) + 1); }

cprim_status cprim_compile(const struct kernel_spec *spec, int architecture, int compiler_version, struct image *image,
                           bool *from_disk) {
    if (spec->user) TRY(cprim_user_code_check(spec->user));
    struct options options = {};
    list_options(spec, architecture, compiler_version, &options);
    char *const text = program_text(spec);
    if (!text) return FAIL(CPRIM_OUT_OF_MEMORY, "no host memory for the text of %s", spec->source->file);

    digest_t key = cprim_digest(EMPTY_DIGEST, &compiler_version, sizeof compiler_version);
    key = digest_text(digest_text(key, cprim_embedded_digest), text);
    for (int at = 0; at < options.count; at++) key = digest_text(key, options.list[at]);
    *from_disk = cprim_cache_read(key, image);
    const cprim_status status = *from_disk ? CPRIM_OK : compile_soundly(text, spec->source, options, image);
    if (status == CPRIM_OK && !*from_disk) cprim_cache_write(key, image);
    free(text);
    return status;
}
