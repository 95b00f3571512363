/* From a kernel's specification to machine code. */
#ifndef CPRIM_CUDA_COMPILER_H
#define CPRIM_CUDA_COMPILER_H

#include "cuda/user_code.h"

enum { MAX_MACROS = 27 };

/* A kernel file under src/, its entry point, and the macros that specialise it. */
struct kernel_source {
    const char *file, *entry;
    const char *macros[MAX_MACROS];
};

/* One specialisation. The kernel also sees THREADS, SHARED_BYTES and MIN_BLOCKS as macros. */
struct kernel_spec {
    const struct kernel_source *source;
    u32 threads, shared_bytes;
    u64 min_blocks; /* resident on a multiprocessor; as wide as its neighbours, since specs are compared as bytes */
    u64 values[MAX_MACROS];
    const struct user_code *user; /* optional; last, since it is compared by what it points to */
};

struct image {
    char *bytes; /* from malloc */
    size_t size;
};

/* These need NVRTC loaded. */

/* The newest architecture that it has and whose code runs on this one, or 0. */
int cprim_compiler_target(int architecture);

/* `from_disk` says whether the disk cache spared the compilation. */
cprim_status cprim_compile(const struct kernel_spec *spec, int architecture, int compiler_version, struct image *image,
                           bool *from_disk);

/* The kernel files and their headers as text, written by cmake/embed.cmake. */
extern const int cprim_embedded_count;
extern const char *const cprim_embedded_names[], *const cprim_embedded_texts[];
extern const char cprim_embedded_digest[];

#endif
