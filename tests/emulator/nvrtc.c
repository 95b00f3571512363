/* A stand-in for NVRTC: compile.sh builds the kernel's own files into a shared object for the stand-in driver. */
#include "driver.h"

#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { COMPILATION_FAILED = 6, FIXED_ARGUMENTS = 7, MAX_OPTIONS = 64 };

struct _nvrtcProgram { /* NOLINT(bugprone-reserved-identifier): NVIDIA's name */
    char *source;
    int image, log;
};

static size_t file_size(int file) { return (size_t)lseek(file, 0, SEEK_END); }

static nv_result read_whole(int file, char *bytes) {
    return pread(file, bytes, file_size(file), 0) < 0 ? COMPILATION_FAILED : NV_SUCCESS;
}

/* No real NVRTC has this version, so no real GPU is ever handed an emulator's kernel from the cache. */
nv_result nvrtcVersion(int *major, int *minor) {
    const char *const chosen = getenv("CPRIM_EMULATOR_NVRTC_MAJOR");
    *major = chosen ? (int)strtol(chosen, nullptr, 10) : 13;
    *minor = 99;
    return NV_SUCCESS;
}

static const int known_architectures[] = {75, 80, 86, 89, 90, 100, 120};

nv_result nvrtcGetNumSupportedArchs(int *count) {
    *count = sizeof known_architectures / sizeof *known_architectures;
    return NV_SUCCESS;
}

nv_result nvrtcGetSupportedArchs(int *architectures) {
    memcpy(architectures, known_architectures, sizeof known_architectures);
    return NV_SUCCESS;
}

/* NOLINTBEGIN(misc-unused-parameters): headers come from the source tree, so that faults name real lines */
nv_result nvrtcCreateProgram(nv_program *program, const char *source, const char *name, int header_count,
                             const char *const *headers, const char *const *header_names) {
    *program = malloc(sizeof **program);
    **program =
        (struct _nvrtcProgram){strdup(source), memfd_create("image", MFD_CLOEXEC), memfd_create("log", MFD_CLOEXEC)};
    return NV_SUCCESS;
}
/* NOLINTEND(misc-unused-parameters) */

nv_result nvrtcDestroyProgram(nv_program *program) {
    close((*program)->image);
    close((*program)->log);
    free((*program)->source);
    free(*program);
    return NV_SUCCESS;
}

nv_result nvrtcCompileProgram(nv_program program, int option_count, const char *const *options) {
    const char *const script = SOURCE_ROOT "/tests/emulator/compile.sh";
    const char *arguments[FIXED_ARGUMENTS + MAX_OPTIONS + 1] = {"sh",        "--",        script,         C_COMPILER,
                                                                SOURCE_ROOT, DRIVER_FILE, program->source};
    if (option_count > MAX_OPTIONS) return COMPILATION_FAILED;
    memcpy(arguments + FIXED_ARGUMENTS, options, (size_t)option_count * sizeof *options);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, program->image, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, program->log, STDERR_FILENO);
    pid_t child = 0;
    int status = 1;
    if (posix_spawnp(&child, "sh", &actions, nullptr, (char *const *)arguments, environ) == 0)
        waitpid(child, &status, 0);
    posix_spawn_file_actions_destroy(&actions);
    return status == 0 ? NV_SUCCESS : COMPILATION_FAILED;
}

nv_result nvrtcGetProgramLogSize(nv_program program, size_t *size) {
    *size = file_size(program->log) + 1;
    return NV_SUCCESS;
}

nv_result nvrtcGetProgramLog(nv_program program, char *log) {
    log[file_size(program->log)] = '\0';
    return read_whole(program->log, log);
}

nv_result nvrtcGetCUBINSize(nv_program program, size_t *size) {
    *size = sizeof *size + file_size(program->image);
    return NV_SUCCESS;
}

nv_result nvrtcGetCUBIN(nv_program program, char *cubin) {
    const size_t size = file_size(program->image);
    memcpy(cubin, &size, sizeof size);
    return read_whole(program->image, cubin + sizeof size);
}
