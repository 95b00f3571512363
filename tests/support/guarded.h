/* An array in a context's memory between two guards of noise, with a twin on the host. */
#ifndef CPRIM_TESTS_GUARDED_H
#define CPRIM_TESTS_GUARDED_H

#include "random.h"

#include <cprim/core.h>

struct guarded {
    void *data; /* for the call */
    void *host; /* for the test: noise at first */
    size_t bytes;

    cprim_context *context;
    size_t lead;
    unsigned char *memory, *twin;
};

/* `data` and `host` lie `offset` bytes past a multiple of 16. */
struct guarded make_guarded(cprim_context *context, size_t bytes, size_t offset, struct random *random);
void free_guarded(const struct guarded *array);

/* Copies `host` to `data`. */
void upload(const struct guarded *array);

/* Whether `data` equals `host` and the guards are untouched. Prints the first difference. */
bool matches_host(const struct guarded *array, const char *name);

/* Copies `data` to `host`, and expects untouched guards. */
void download(const struct guarded *array);

#endif
