/* Makes a library call for a loan: on its device and stream, without the GIL, with scratch from its framework. */
#ifndef CPRIM_PYTHON_RUN_H
#define CPRIM_PYTHON_RUN_H

#include "arrays.h"

struct work {
    /* Makes the call, or only prepares it. It must not use Python. */
    cprim_status (*call)(cprim_context *context, void *args);
    void *args;
    void **stream; /* the field of `args` */

    int64_t items;              /* about how many the call goes through */
    const struct array *output; /* any that the call writes, or null: a framework without streams waits for it */
};

bool run(struct loan *loan, struct work work);

/* Serves the thread's current `run`. */
extern const cprim_allocator framework_allocator;

#endif
