/* Ending the command with a message. */
#ifndef CPRIM_CLI_FAIL_H
#define CPRIM_CLI_FAIL_H

#include <cprim/core.h>
#include <stdio.h>

enum { EXIT_USAGE = 2 };

/* Prints one line with put_text, and exits. */
[[noreturn]] void fail(int exit_status, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Fails with cprim's own message unless `status` is CPRIM_OK. */
void require(cprim_status status);

/* Writes what a terminal could take for a command as \xNN. */
void put_text(const char *text, FILE *stream);

/* malloc that never returns null. */
void *allocate(size_t bytes);

#endif
