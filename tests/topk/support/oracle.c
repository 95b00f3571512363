/* Top-k as the manual words it: a stable sort of the row's numbers. */
#include "expect.h"
#include "instance.h"
#include "items.h"

#include <math.h>

enum { SPARE_ENTRIES = 256 };

struct entry {
    long double merit; /* the greater the better */
    int64_t position;
};

struct window {
    int64_t start, length;
};

static int by_position(const void *left, const void *right) {
    const struct entry *const a = left, *const b = right;
    return (a->position > b->position) - (a->position < b->position);
}

static int best_first(const void *left, const void *right) {
    const struct entry *const a = left, *const b = right;
    return a->merit > b->merit ? -1 : a->merit < b->merit ? 1 : by_position(a, b);
}

static int64_t clamp(int64_t value, int64_t low, int64_t high) {
    return value < low ? low : value > high ? high : value;
}

static int64_t given_or(const struct instance *instance, enum argument list, int64_t at, int64_t otherwise) {
    return instance->arrays[list].memory ? integer_at(line_of(&instance->arrays[list], 0), at) : otherwise;
}

static struct window window_of(const struct instance *instance, int64_t row) {
    const int64_t cols = instance->test.cols;
    const int64_t start = given_or(instance, ARG_OFFSETS, row, given_or(instance, ARG_STARTS, row, 0));
    const int64_t end = given_or(instance, ARG_OFFSETS, row + 1, given_or(instance, ARG_ENDS, row, cols));
    struct window window = {clamp(start, 0, cols), 0};
    window.length = clamp(given_or(instance, ARG_LENGTHS, row, cols), 0, clamp(end, window.start, cols) - window.start);
    if (instance->page_size)
        window.length = clamp(window.length, 0, instance->arrays[ARG_TABLE].sizes[1] * instance->page_size);
    return window;
}

static int64_t index_for(const struct instance *instance, int64_t row, struct window window, int64_t position) {
    const struct array *const ids = &instance->arrays[ARG_IDS], *const table = &instance->arrays[ARG_TABLE];
    if (ids->memory) return integer_at(line_of(ids, row), window.start + position);
    if (!table->memory) return given_or(instance, ARG_BASES, row, instance->base) + position;
    const int64_t table_row = clamp(given_or(instance, ARG_ROW_MAP, row, row), 0, table->sizes[0] - 1);
    const int64_t size = instance->page_size;
    return integer_at(line_of(table, table_row), position / size) * size + position % size;
}

static uint64_t unused_value(const struct topk_case *test) {
    const struct item_type *const type = item_type(test->type);
    if (test->magnitude && !test->smallest) return 0;
    const bool least_integer_is_largest = test->magnitude && type->is_signed && !type->fraction_bits;
    return encode_item(type, test->smallest && !least_integer_is_largest ? INFINITY : -INFINITY);
}

static int64_t keep_best(struct entry *entries, int64_t count, int64_t k) {
    qsort(entries, (size_t)count, sizeof *entries, best_first);
    return count < k ? count : k;
}

/* Sorts a batch at a time and keeps the best k, so that a long row takes little time and memory. */
static int64_t find_best(const struct instance *instance, int64_t row, struct window window, int64_t k,
                         struct entry *entries, int64_t capacity) {
    const struct item_type *const type = item_type(instance->test.type);
    const struct line items = line_of(&instance->arrays[ARG_IN], row), ids = line_of(&instance->arrays[ARG_IDS], row);
    long double to_beat = -INFINITY;
    int64_t count = 0;
    for (int64_t position = 0; position < window.length && k > 0; position++) {
        if (integer_at(ids, window.start + position) == -1) continue;
        long double merit = decode_item(type, bits_at(items, window.start + position));
        if (instance->test.magnitude) merit = fabsl(merit);
        if (instance->test.smallest) merit = -merit;
        if (merit > to_beat) entries[count++] = (struct entry){merit, position};
        if (count < capacity) continue;
        count = keep_best(entries, count, k);
        to_beat = entries[count - 1].merit;
    }
    return keep_best(entries, count, k);
}

int64_t solve_row(const struct instance *instance, int64_t row) {
    const struct topk_case *const test = &instance->test;
    const struct window window = window_of(instance, row);
    const int64_t k = clamp(given_or(instance, ARG_ROW_K, row, test->k), 0, test->k);
    const int64_t capacity = clamp(2 * k + SPARE_ENTRIES, 0, window.length + 1);
    struct entry *const entries = zeroed(capacity, sizeof *entries);
    int64_t used = find_best(instance, row, window, k, entries, capacity);
    if (test->kth_only) {
        used = k > 0 && used == k;
        if (used) entries[0] = entries[k - 1];
    }
    if (test->order == CPRIM_BY_INDEX) qsort(entries, (size_t)used, sizeof *entries, by_position);

    const struct line items = line_of(&instance->arrays[ARG_IN], row);
    const struct line values = line_of(&instance->arrays[ARG_VALUES], row);
    const struct line indices = line_of(&instance->arrays[ARG_INDICES], row);
    for (int64_t slot = 0; slot < slots_of(test); slot++) {
        const bool is_used = slot < used;
        set_bits(values, slot, is_used ? bits_at(items, window.start + entries[slot].position) : unused_value(test));
        set_bits(indices, slot, (uint64_t)(is_used ? index_for(instance, row, window, entries[slot].position) : -1));
    }
    free(entries);
    return used;
}
