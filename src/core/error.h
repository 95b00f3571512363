/* Failing with a message. */
#ifndef CPRIM_CORE_ERROR_H
#define CPRIM_CORE_ERROR_H

#include <cprim/core.h>

/* Sets this thread's error text. */
void cprim_set_error(const char *format, ...) __attribute__((format(printf, 1, 2), cold));

/* Sets the error text and has the value `status`. */
#define FAIL(status, ...) (cprim_set_error(__VA_ARGS__), (status))
#define INVALID(...) FAIL(CPRIM_INVALID_ARGUMENT, __VA_ARGS__)

/* Passes a failure on to the caller. */
#define TRY(call)                                                                                                      \
    do {                                                                                                               \
        const cprim_status tried = (call);                                                                             \
        if (tried != CPRIM_OK) return tried;                                                                           \
    } while (0)

#endif
