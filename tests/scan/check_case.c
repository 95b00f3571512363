/* Makes one call on guarded arrays, whose twins on the host the oracle fills. */
#include "cases.h"

#include "guarded.h"

#include <string.h>

enum { MAX_ARRAYS = 6, DIFFERENT_KEYS = 7 };

struct trial {
    cprim_context *context;
    struct variant variant;
    struct random *random;
    int64_t count, stride, longest, rarity;
    bool aligned, in_place;
    char declarations[512];
    int array_count;
    struct guarded arrays[MAX_ARRAYS];
};

static struct guarded *new_array(struct trial *trial, int64_t count, size_t bytes, size_t alignment) {
    const size_t offset = trial->aligned ? 0 : (size_t)random_below(trial->random, 16) * alignment;
    struct guarded *const array = &trial->arrays[trial->array_count++];
    *array = make_guarded(trial->context, (size_t)count * bytes + alignment, offset, trial->random);
    const size_t skipped = -(size_t)array->data % alignment; /* malloc promises only 16 */
    array->data = (char *)array->data + skipped;
    array->host = (char *)array->host + skipped;
    return array;
}

static struct guarded *new_numbers(struct trial *trial, int64_t count, size_t bytes) {
    return new_array(trial, count, bytes, bytes);
}

static struct guarded *new_values(struct trial *trial, int64_t count, size_t bytes) {
    return new_array(trial, count, bytes, trial->variant.span_bytes ? trial->variant.span_alignment : bytes);
}

static void *at(const struct guarded *array, int64_t index, size_t bytes) {
    return (char *)array->host + (size_t)index * bytes;
}
static size_t index_bytes(const struct trial *trial) { return trial->variant.wide_indices ? 8 : 4; }
static cprim_type index_type(const struct trial *trial) { return trial->variant.wide_indices ? CPRIM_I64 : CPRIM_I32; }

static void set_index(const struct guarded *array, size_t bytes, int64_t index, int64_t value) {
    memcpy(at(array, index, bytes), &value, bytes);
}

static struct guarded *new_input(struct trial *trial) {
    const size_t bytes = in_bytes(&trial->variant);
    struct guarded *const in = new_values(trial, trial->count, bytes);
    for (int64_t item = 0; item < trial->count; item++)
        make_item(&trial->variant, item, trial->rarity, trial->random, at(in, item, bytes));
    upload(in);
    return in;
}

static struct total total_of(const struct trial *trial, const struct guarded *in, int64_t first, int64_t end) {
    struct total total = {};
    for (; first < end; first++) add_item(&trial->variant, &total, at(in, first, in_bytes(&trial->variant)));
    return total;
}

static void call(const struct trial *trial, struct call call) {
    const enum way way = (enum way)random_below(trial->random, trial->in_place ? IN_GRAPH_TWICE : WAYS);
    EXPECT_OK(make_call(trial->context, call, way));
}

/* Of a run or a segment. */
static int64_t next_end(const struct trial *trial, int64_t start, int64_t shortest) {
    const int64_t longest = one_in(trial->random, trial->rarity) ? trial->count + 1 : trial->longest;
    const int64_t end = start + random_between(trial->random, shortest, longest);
    return end / trial->stride > start / trial->stride && one_in(trial->random, 2) ? end - end % trial->stride : end;
}

/* They start and end inside the input or outside it, and at times many in a row are equal. */
static int64_t draw_offsets(const struct trial *trial, int64_t *offsets, int64_t room) {
    struct random *const random = trial->random;
    const int64_t stop = trial->count - (one_in(random, 3) ? random_between(random, -3, trial->count / 4) : 0);
    int64_t segments = 0, empty = 0;
    offsets[0] = one_in(random, 3) ? random_between(random, -3, trial->count / 4) : 0;
    for (; segments < room && (offsets[segments] < stop || empty); segments++) {
        const int64_t end =
            empty || offsets[segments] < 0 ? offsets[segments] + !empty : next_end(trial, offsets[segments], 0);
        offsets[segments + 1] = end < stop ? end : stop;
        empty = empty ? empty - 1 : one_in(random, trial->rarity) * random_between(random, 0, room / 8);
    }
    return segments;
}

static int64_t clamped(const struct trial *trial, int64_t offset) {
    return offset < 0 ? 0 : offset > trial->count ? trial->count : offset;
}

/* Makes the operator on spans stop at an item that lies in no segment, or at two of different segments. */
static void separate_spans(const struct trial *trial, const struct guarded *in, const int64_t *offsets,
                           int64_t segments) {
    for (int64_t item = 0, next = 0; item < trial->count; item++) {
        u8 *const start = at(in, item, in_bytes(&trial->variant));
        const int64_t before = next;
        while (next <= segments && offsets[next] <= item) next++;
        if (next == 0 || next > segments)
            *start = UINT8_MAX;
        else if (next > before)
            *start = !*start;
    }
    upload(in);
}

static void check_reduce(struct trial *trial) {
    const struct variant *const variant = &trial->variant;
    const int64_t room = 3 * trial->count + 100;
    int64_t *const offsets = zeroed(room + 1, sizeof *offsets);
    offsets[1] = trial->count;
    const int64_t segments = variant->family == WHOLE ? 1 : draw_offsets(trial, offsets, room);
    const size_t offset_bytes = one_in(trial->random, 2) ? 4 : 8, bytes = out_bytes(variant);
    const struct guarded *const in = new_input(trial), *const bounds = new_numbers(trial, segments + 1, offset_bytes);
    const struct guarded *const out = new_values(trial, segments, bytes), *const indices = new_numbers(
                                                                              trial, segments, index_bytes(trial));
    for (int64_t index = 0; index <= segments; index++) set_index(bounds, offset_bytes, index, offsets[index]);
    upload(bounds);
    if (variant->span_bytes) separate_spans(trial, in, offsets, segments);

    unsigned char *const identity =
        variant->span_bytes || one_in(trial->random, 4) ? noise(bytes, trial->random) : nullptr;
    const bool has_indices = variant->op >= CPRIM_ARGMIN;
    cprim_reduce_args args = {variant->type,
                              struct_of(variant),
                              in->data,
                              trial->count,
                              .op = variant->op,
                              .function = span_function(variant, trial->declarations),
                              .identity = identity,
                              .out = has_indices && one_in(trial->random, 3) ? nullptr : out->data,
                              .out_type = variant->out_type,
                              .indices = has_indices ? indices->data : nullptr,
                              .index_type = index_type(trial)};
    if (variant->family == SEGMENTS) {
        args.offsets = offset_bytes == 4 ? (cprim_ints){.i32 = bounds->data} : (cprim_ints){.i64 = bounds->data};
        args.segments = segments;
    }
    call(trial, CALL(cprim_reduce, &args));

    for (int64_t segment = 0; segment < segments; segment++) {
        const struct total total =
            total_of(trial, in, clamped(trial, offsets[segment]), clamped(trial, offsets[segment + 1]));
        if (args.out && (total.items || !identity)) write_total(variant, &total, at(out, segment, bytes));
        if (args.out && !total.items && identity) memcpy(at(out, segment, bytes), identity, bytes);
        if (has_indices) set_index(indices, index_bytes(trial), segment, total.items ? total.best : -1);
    }
    free(identity);
    free(offsets);
}

static void check_scan(struct trial *trial) {
    const struct variant *const variant = &trial->variant;
    const size_t bytes = out_bytes(variant);
    trial->in_place = !variant->out_type && one_in(trial->random, 3);
    const struct guarded *const in = new_input(trial), *const out = trial->in_place
                                                                        ? in
                                                                        : new_values(trial, trial->count, bytes);
    struct total total = {}, item, initial;
    if ((variant->span_bytes && variant->exclusive) || one_in(trial->random, 3)) {
        make_item(variant, -1, INT32_MAX, trial->random, item.bytes);
        add_item(variant, &total, item.bytes);
        write_total(variant, &total, initial.bytes);
    }
    cprim_scan_args args = {variant->type,      struct_of(variant),
                            in->data,           trial->count,
                            variant->op,        span_function(variant, trial->declarations),
                            variant->exclusive, .initial = total.items ? initial.bytes : nullptr,
                            .out = out->data,   .out_type = variant->out_type};
    call(trial, CALL(cprim_scan, &args));

    for (int64_t index = 0; index < trial->count; index++) {
        memcpy(item.bytes, at(in, index, in_bytes(variant)), in_bytes(variant));
        if (variant->exclusive) write_total(variant, &total, at(out, index, bytes));
        add_item(variant, &total, item.bytes);
        if (!variant->exclusive) write_total(variant, &total, at(out, index, bytes));
    }
}

static struct guarded *new_keys(struct trial *trial) {
    const size_t bytes = cprim_type_size(trial->variant.key_type);
    struct guarded *const keys = new_numbers(trial, trial->count, bytes);
    int number = random_below(trial->random, DIFFERENT_KEYS);
    for (int64_t index = 0, end = 0; index < trial->count; index++) {
        if (index == end) {
            end = next_end(trial, index, 1);
            number = (number + 1 + random_below(trial->random, DIFFERENT_KEYS - 1)) % DIFFERENT_KEYS;
        }
        make_key(trial->variant.key_type, number, trial->random, at(keys, index, bytes));
    }
    upload(keys);
    return keys;
}

struct run_arrays {
    const struct guarded *keys, *values, *starts, *results, *run_count;
    int64_t max_runs;
};

static void call_for_runs(struct trial *trial, struct run_arrays arrays) {
    const struct variant *const variant = &trial->variant;
    void *const starts = arrays.starts->data, *const results = arrays.results->data;
    if (variant->family == BY_KEY) {
        EXPECT(arrays.values);
        cprim_reduce_by_key_args args = {variant->key_type,
                                         variant->type,
                                         struct_of(variant),
                                         arrays.keys->data,
                                         arrays.values->data,
                                         trial->count,
                                         variant->op,
                                         span_function(variant, trial->declarations),
                                         starts,
                                         results,
                                         variant->out_type,
                                         arrays.max_runs,
                                         .run_count = arrays.run_count->data};
        call(trial, CALL(cprim_reduce_by_key, &args));
    } else if (variant->family == ENCODE) {
        cprim_run_length_encode_args args = {
            variant->key_type, arrays.keys->data, trial->count,    starts,
            results,           index_type(trial), arrays.max_runs, .run_count = arrays.run_count->data};
        call(trial, CALL(cprim_run_length_encode, &args));
    } else {
        cprim_non_trivial_runs_args args = {
            variant->key_type, arrays.keys->data, trial->count,    starts,
            results,           index_type(trial), arrays.max_runs, .run_count = arrays.run_count->data};
        call(trial, CALL(cprim_non_trivial_runs, &args));
    }
}

static void check_runs(struct trial *trial) {
    const struct variant *const variant = &trial->variant;
    const size_t key_bytes = cprim_type_size(variant->key_type);
    const bool non_trivial = variant->family == NON_TRIVIAL, by_key = variant->family == BY_KEY;
    struct run_arrays arrays = {new_keys(trial), .values = by_key ? new_input(trial) : nullptr};
    arrays.max_runs =
        one_in(trial->random, 4) ? random_between(trial->random, 1, trial->count / trial->longest + 1) : 0;
    const int64_t room = arrays.max_runs ? arrays.max_runs : trial->count >> non_trivial;
    arrays.starts = new_numbers(trial, room, non_trivial ? index_bytes(trial) : key_bytes);
    arrays.results =
        by_key ? new_values(trial, room, out_bytes(variant)) : new_numbers(trial, room, index_bytes(trial));
    arrays.run_count = new_numbers(trial, 1, sizeof(int64_t));
    call_for_runs(trial, arrays);

    int64_t runs = 0;
    for (int64_t first = 0, end = 0; first < trial->count; first = end) {
        const void *const key = at(arrays.keys, first, key_bytes);
        while (end < trial->count && keys_equal(variant->key_type, key, at(arrays.keys, end, key_bytes))) end++;
        if ((non_trivial && end - first < 2) || runs++ >= room) continue;
        if (non_trivial)
            set_index(arrays.starts, index_bytes(trial), runs - 1, first);
        else
            memcpy(at(arrays.starts, runs - 1, key_bytes), key, key_bytes);
        if (by_key) {
            const struct total total = total_of(trial, arrays.values, first, end);
            write_total(variant, &total, at(arrays.results, runs - 1, out_bytes(variant)));
        } else {
            set_index(arrays.results, index_bytes(trial), runs - 1, end - first);
        }
    }
    set_index(arrays.run_count, sizeof runs, 0, runs);
}

bool check_case(cprim_context *context, struct variant variant, int64_t count, int64_t stride, struct random *random) {
    const int64_t longest[] = {1, 2, 3, 16, 256, 3 * stride, count + 1, 1000 * count + 1};
    struct trial trial = {context, variant, random,
                          count,   stride,  .longest = longest[random_below(random, COUNT_OF(longest))]};
    trial.rarity = one_in(random, 4) ? 50 : one_in(random, 2) ? count / 2 + 2 : INT32_MAX;
    trial.aligned = one_in(random, 2);
    (variant.family <= SEGMENTS ? check_reduce : variant.family == SCAN ? check_scan : check_runs)(&trial);

    bool passed = true;
    for (int index = 0; index < trial.array_count; index++) {
        char name[32];
        snprintf(name, sizeof name, "array %d", index);
        passed &= matches_host(&trial.arrays[index], name);
        free_guarded(&trial.arrays[index]);
    }
    if (!passed)
        fprintf(stderr, "in family %d, op %d, types %d to %d, keys %d, spans of %zu, %lld items, runs up to %lld\n",
                variant.family, variant.op, variant.type, variant.out_type, variant.key_type, variant.span_bytes,
                (long long)count, (long long)trial.longest);
    return passed;
}
