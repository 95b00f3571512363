#include "array.h"

#include "expect.h"

#include <string.h>

void allocate_array(struct array *array, struct random *random, int64_t margin_before, int64_t margin_after) {
    array->origin = margin_before;
    array->count = margin_before + 1 + margin_after;
    for (int axis = 0; axis < array->rank; axis++) {
        const int64_t reach = array->sizes[axis] ? (array->sizes[axis] - 1) * array->strides[axis] : 0;
        array->count += llabs(reach);
        if (reach < 0) array->origin -= reach;
    }
    array->memory = noise(array_bytes(array), random);
}

struct array clone_array(const struct array *array) {
    struct array clone = *array;
    if (!array->memory) return clone;
    clone.memory = zeroed(array->count, (size_t)array->element_bytes);
    memcpy(clone.memory, array->memory, array_bytes(array));
    return clone;
}

struct line line_of(const struct array *array, int64_t number) {
    if (!array->memory) return (struct line){};
    int64_t first = array->origin;
    for (int axis = array->rank - 2; axis >= 0; axis--) {
        first += number % array->sizes[axis] * array->strides[axis];
        number /= array->sizes[axis];
    }
    return (struct line){array->memory + first * array->element_bytes, array->element_bytes,
                         array->strides[array->rank - 1]};
}

/* The line of an array that is not given reads as zeros and ignores writes. */
uint64_t bits_at(struct line line, int64_t at) {
    uint64_t bits = 0;
    if (line.first) memcpy(&bits, line.first + at * line.stride * line.element_bytes, (size_t)line.element_bytes);
    return bits;
}

int64_t integer_at(struct line line, int64_t at) {
    return line.element_bytes == sizeof(int32_t) ? (int32_t)bits_at(line, at) : (int64_t)bits_at(line, at);
}

void set_bits(struct line line, int64_t at, uint64_t bits) {
    if (line.first) memcpy(line.first + at * line.stride * line.element_bytes, &bits, (size_t)line.element_bytes);
}
