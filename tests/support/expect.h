/* Assertions for C tests. */
#ifndef CPRIM_TESTS_EXPECT_H
#define CPRIM_TESTS_EXPECT_H

#include <cprim/core.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static inline void expect(bool holds, const char *text, const char *file, int line) {
    if (holds) return;
    fprintf(stderr, "%s:%d: expected %s (last error: %s)\n", file, line, text, cprim_last_error());
    abort();
}

#define EXPECT(condition) expect(condition, #condition, __FILE__, __LINE__)
#define EXPECT_OK(call) EXPECT((call) == CPRIM_OK)
#define EXPECT_FAILURE(call, status, words) EXPECT((call) == (status) && strstr(cprim_last_error(), words))
#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

static inline void *zeroed(int64_t count, size_t bytes_each) {
    void *const memory = calloc(count > 0 ? (size_t)count : 1, bytes_each);
    if (!memory) abort();
    return memory;
}

#endif
