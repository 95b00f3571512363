#include "core/fold.h"

#include "core/f16.h"
#include "core/loops.h"
#include "core/types.h"
#include "simt/halves.h"
#include "tuning/fold_cpu.h"

#include <stdlib.h>
#include <string.h>

static void scan_by_user(const struct operation *operation, const void *values, void *results, i64 count,
                         bool exclusive, void *carry) {
    const size_t bytes = operation->value.bytes;
    struct partial spare;
    char *before = carry, *through = spare.value;
    for (i64 at = 0; at < count; at++) {
        operation->function->combine(through, before, (const char *)values + at * bytes, operation->function->data);
        if (results) memcpy((char *)results + at * bytes, exclusive ? before : through, bytes);
        char *const free_one = before;
        before = through;
        through = free_one;
    }
    memmove(carry, before, bytes);
}

static void fold_by_user(const struct operation *operation, const void *values, const i64 *bounds, i64 count,
                         void *results) {
    const size_t bytes = operation->value.bytes;
    for (i64 at = 0; at < count; at++) {
        const char *const first = (const char *)values + bounds[at] * bytes;
        void *const result = memcpy((char *)results + at * bytes, first, bytes);
        scan_by_user(operation, first + bytes, nullptr, bounds[at + 1] - bounds[at] - 1, false, result);
    }
}

static const struct loops *loops_of(const struct operation *operation) {
    static const struct loops users = {.fold = fold_by_user, .scan = scan_by_user};
    if (operation->op == OP_USER) return &users;
    return (compares(operation) ? cprim_ordered_loops : cprim_arithmetic_loops)[operation->value.type];
}

static bool widens(const struct operation *operation) { return operation->in.type != operation->value.type; }
static bool narrows(const struct operation *operation) { return operation->out.type != operation->value.type; }

/* The items from `first` on as values: where they are, or in `buffer`. */
static const void *values_at(const struct operation *operation, const void *items, i64 first, i64 count, void *buffer) {
    const void *const start = (const char *)items + first * operation->in.bytes;
    if (!widens(operation)) return start;
    cprim_arithmetic_loops[operation->value.type]->widen(operation->in.type, start, count, buffer);
    return buffer;
}

static void write_results(const struct operation *operation, const void *values, i64 count, void *results) {
    if (!narrows(operation))
        memmove(results, values, (size_t)count * operation->out.bytes);
    else if (operation->out.type == CPRIM_F16)
        cprim_narrow_to_f16(values, count, results);
    else /* NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): it cannot see that the loops wrote them */
        for (i64 at = 0; at < count; at++) ((u16 *)results)[at] = (u16)float_to_bf16(((const float *)values)[at]);
}

bool cprim_is_exact(const struct operation *operation) {
    return operation->op != OP_USER &&
           (operation->op > OP_PRODUCT || !cprim_element_type(operation->in.type)->infinity);
}

bool cprim_is_plain_arithmetic(const struct operation *operation) {
    return operation->op <= OP_PRODUCT && !widens(operation);
}

bool cprim_has_twins(const struct operation *operation, const struct partial *partial) {
    const u64 infinity =
        cprim_element_type(operation->in.type)->infinity ? cprim_element_type(operation->value.type)->infinity : 0;
    if (!infinity) return false;
    u64 bits = 0;
    memcpy(&bits, partial->value, operation->value.bytes);
    const u64 size = bits & (infinity | (infinity - 1));
    return (size == 0 && compares(operation)) || size > infinity;
}

static i64 sized_leaf_items(const struct operation *operation) {
    return divide_up(widens(operation) ? WIDEN_BYTES : FOLD_LEAF_BYTES, operation->value.bytes);
}

static i64 leaf_items(const struct operation *operation) {
    const bool has_any_size = !widens(operation) && cprim_is_exact(operation) && !has_position(operation);
    return has_any_size ? INT64_MAX : sized_leaf_items(operation);
}

static void fold_leaf(const struct operation *operation, const void *items, i64 first, i64 end, void *value) {
    alignas(FOLD_LINE_BYTES) char buffer[WIDEN_BYTES];
    loops_of(operation)->fold(operation, values_at(operation, items, first, end - first, buffer),
                              (i64[]){0, end - first}, 1, value);
}

i64 cprim_fold_middle(const struct operation *operation, i64 first, i64 end) {
    const i64 leaf = sized_leaf_items(operation);
    return first + divide_up(end - first, 2 * leaf) * leaf;
}

void cprim_fold(const struct operation *operation, const void *items, i64 first, i64 end, struct partial *partial) {
    if (end - first > leaf_items(operation)) {
        const i64 middle = cprim_fold_middle(operation, first, end);
        struct partial later;
        cprim_fold(operation, items, first, middle, partial);
        cprim_fold(operation, items, middle, end, &later);
        cprim_append(operation, partial, &later);
        return;
    }
    partial->filled = end > first;
    partial->leaf = first;
    if (partial->filled) fold_leaf(operation, items, first, end, partial->value);
}

/* Sums a leaf of items that no vector can load as they come, and says whether it did. The sums of its lanes then stand
 * for those items. A NaN is left to the usual way, which alone gives it the usual bits. */
static bool fold_spaced(const struct operation *operation, const struct strided *items, i64 first, i64 end,
                        char *buffer, struct partial *partial) {
    const i64 stride = items->axes[0].stride, bytes = items->bytes;
    if (items->rank > 1 || llabs(stride) <= 2 || (end - first) * bytes < FOLD_LANE_BYTES ||
        !cprim_is_plain_arithmetic(operation) || !loops_of(operation)->fill_lanes)
        return false;
    const i64 lanes = FOLD_LANE_BYTES / bytes, rest = (end - first) % lanes;
    loops_of(operation)->fill_lanes(operation, items->data + first * stride * bytes, stride, (end - first) / lanes,
                                    buffer);
    if (rest) cprim_gather(items, end - rest, rest, buffer + FOLD_LANE_BYTES);
    cprim_fold(operation, buffer, 0, lanes + rest, partial);
    return !cprim_has_twins(operation, partial);
}

/* Halves the items as cprim_fold does, until they fit a buffer with `room` for at least a leaf. */
static void fold_gathered(const struct operation *operation, const struct strided *items, i64 first, i64 end,
                          void *buffer, i64 room, struct partial *partial) {
    if (end - first > room) {
        const i64 middle = cprim_fold_middle(operation, first, end);
        struct partial later;
        fold_gathered(operation, items, first, middle, buffer, room, partial);
        fold_gathered(operation, items, middle, end, buffer, room, &later);
        cprim_append(operation, partial, &later);
        return;
    }
    if (fold_spaced(operation, items, first, end, buffer, partial)) return;
    cprim_gather(items, first, end - first, buffer);
    cprim_fold(operation, buffer, 0, end - first, partial);
    partial->leaf += first;
}

void cprim_fold_strided(const struct operation *operation, const struct strided *items, i64 first, i64 end,
                        struct partial *partial) {
    if (items->rank == 1 && items->axes[0].stride == 1) {
        cprim_fold(operation, items->data, first, end, partial);
        return;
    }
    alignas(FOLD_LINE_BYTES) char leaf[FOLD_LEAF_BYTES];
    const i64 lines = divide_up(min_i64((end - first) * items->bytes, cprim_gather_bytes(items)), FOLD_LINE_BYTES);
    const i64 bytes = lines * FOLD_LINE_BYTES;
    char *const rows = bytes > FOLD_LEAF_BYTES ? aligned_alloc(FOLD_LINE_BYTES, bytes) : nullptr;
    fold_gathered(operation, items, first, end, rows ? rows : leaf, (rows ? bytes : FOLD_LEAF_BYTES) / items->bytes,
                  partial);
    free(rows);
}

/* Of stretches that together fit the buffer. */
static void fold_widened(const struct operation *operation, const void *items, const i64 *bounds, i64 count,
                         void *results) {
    alignas(FOLD_LINE_BYTES) char buffer[WIDEN_BYTES];
    u128 folded[FOLD_BATCH];
    i64 own_bounds[FOLD_BATCH + 1];
    for (i64 at = 0; at <= count; at++) own_bounds[at] = bounds[at] - bounds[0];
    const void *const values = values_at(operation, items, bounds[0], bounds[count] - bounds[0], buffer);
    loops_of(operation)->fold(operation, values, own_bounds, count, folded);
    write_results(operation, folded, count, results);
}

void cprim_fold_stretches(const struct operation *operation, const void *items, const i64 *bounds, i64 count,
                          void *results) {
    const i64 leaf = leaf_items(operation);
    for (i64 at = 0, end = 0; at < count; at = end) {
        void *const result = (char *)results + at * operation->out.bytes;
        if (bounds[at + 1] - bounds[at] > leaf) {
            struct partial partial;
            end = at + 1;
            cprim_fold(operation, items, bounds[at], bounds[end], &partial);
            cprim_write_result(operation, &partial, result);
        } else if (widens(operation)) {
            while (end < min_i64(count, at + FOLD_BATCH) && bounds[end + 1] - bounds[at] <= leaf) end++;
            fold_widened(operation, items, bounds + at, end - at, result);
        } else {
            while (end < count && bounds[end + 1] - bounds[end] <= leaf) end++;
            loops_of(operation)->fold(operation, items, bounds + at, end - at, result);
        }
    }
}

void cprim_append(const struct operation *operation, struct partial *partial, const struct partial *later) {
    if (!later->filled) return;
    if (!partial->filled) {
        *partial = *later;
        return;
    }
    struct partial earlier;
    loops_of(operation)->scan(operation, later->value, earlier.value, 1, true, partial->value);
    if (has_position(operation) && memcmp(earlier.value, partial->value, operation->value.bytes) != 0)
        partial->leaf = later->leaf;
}

void cprim_write_result(const struct operation *operation, const struct partial *partial, void *result) {
    write_results(operation, partial->value, 1, result);
}

i64 cprim_position_of(const struct operation *operation, const void *items, i64 end, const struct partial *partial) {
    alignas(FOLD_LINE_BYTES) char buffer[WIDEN_BYTES];
    const i64 count = min_i64(end - partial->leaf, leaf_items(operation));
    const void *const values = values_at(operation, items, partial->leaf, count, buffer);
    return partial->leaf + cprim_ordered_loops[operation->value.type]->find(values, count, partial->value);
}

i64 cprim_strided_position_of(const struct operation *operation, const struct strided *items, i64 end,
                              const struct partial *partial) {
    alignas(FOLD_LINE_BYTES) char leaf[FOLD_LEAF_BYTES];
    const i64 count = min_i64(end - partial->leaf, leaf_items(operation));
    struct partial moved = *partial;
    moved.leaf = 0;
    cprim_gather(items, partial->leaf, count, leaf);
    return partial->leaf + cprim_position_of(operation, leaf, count, &moved);
}

void cprim_scan_items(const struct operation *operation, const void *items, void *results, i64 count, bool exclusive,
                      struct partial *carry) {
    i64 first = 0;
    if (!carry->filled) {
        const struct partial given = *carry;
        cprim_fold(operation, items, 0, ++first, carry);
        cprim_write_result(operation, exclusive ? &given : carry, results);
    }
    for (i64 step = 0; first < count; first += step) {
        alignas(FOLD_LINE_BYTES) char buffer[WIDEN_BYTES];
        step = min_i64(count - first, leaf_items(operation));
        void *const out = (char *)results + first * operation->out.bytes;
        loops_of(operation)->scan(operation, values_at(operation, items, first, step, buffer),
                                  narrows(operation) ? buffer : out, step, exclusive, carry->value);
        if (narrows(operation)) write_results(operation, buffer, step, out);
    }
}
