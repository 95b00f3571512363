/* A strided array in host memory. */
#ifndef CPRIM_TESTS_ARRAY_H
#define CPRIM_TESTS_ARRAY_H

#include "random.h"

#include <cprim/topk.h>

struct array {
    unsigned char *memory; /* null if the array is not given */
    int64_t element_bytes;
    int64_t count, origin; /* elements in `memory`, and which of them has all coordinates 0 */
    int rank;
    int64_t sizes[CPRIM_TOPK_MAX_AXES], strides[CPRIM_TOPK_MAX_AXES];
};

/* Given everything but memory, count and origin, allocates random bytes for exactly the elements and the margins. */
void allocate_array(struct array *array, struct random *random, int64_t margin_before, int64_t margin_after);

struct array clone_array(const struct array *array);

static inline size_t array_bytes(const struct array *array) { return (size_t)(array->count * array->element_bytes); }

/* The elements along the last axis. */
struct line {
    unsigned char *first;
    int64_t element_bytes, stride;
};

/* Lines are numbered in C order. */
struct line line_of(const struct array *array, int64_t number);

uint64_t bits_at(struct line line, int64_t at);
int64_t integer_at(struct line line, int64_t at);
void set_bits(struct line line, int64_t at, uint64_t bits);

#endif
