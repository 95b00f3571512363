/* What the examples share. */
#ifndef CPRIM_EXAMPLE_H
#define CPRIM_EXAMPLE_H

#include <cprim/cprim.h>

#include <stdio.h>
#include <stdlib.h>

static inline void check(cprim_status status) {
    if (status == CPRIM_OK) return;
    fprintf(stderr, "%s\n", cprim_last_error());
    exit(1);
}

static inline cprim_context *open_any_device() {
    cprim_context *context = nullptr;
    if (cprim_context_create(0, &context) != CPRIM_OK) check(cprim_context_create(CPRIM_CPU, &context));
    return context;
}

#endif
