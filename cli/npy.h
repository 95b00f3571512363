/* NumPy's .npy files. */
#ifndef CPRIM_CLI_NPY_H
#define CPRIM_CLI_NPY_H

#include <cprim/core.h>
#include <stdio.h>

enum { MAX_RANK = 64 }; /* NumPy's own limit */

struct array {
    cprim_type type;
    int rank;
    int64_t shape[MAX_RANK];
    bool fortran_order;
    void *data; /* from malloc, in this machine's byte order */
};

/* The product of the sizes of the first `axes` axes. It cannot overflow for an array that was read. */
int64_t count_items(const struct array *array, int axes);
size_t array_bytes(const struct array *array);

/* Fails with the cause, and the file's `name`, unless the stream is exactly one supported array. */
struct array npy_read(FILE *stream, const char *name, bool bfloat16);

/* Errors stay in the stream. */
void npy_write(FILE *stream, const struct array *array);

/* The header's dictionary. Parsing fills all but `data`, and returns whether the bytes of items must be reversed. */
bool npy_parse_header(const char *text, const char *name, struct array *array);
enum { NPY_HEADER_ROOM = 2048 }; /* for MAX_RANK sizes */
size_t npy_format_header(const struct array *array, char text[NPY_HEADER_ROOM]);

#endif
