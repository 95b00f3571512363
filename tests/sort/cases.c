#include "cases.h"

#include "items.h"
#include <cprim/sort.h>

#include <math.h>
#include <string.h>

cprim_context *open_device(const char *name) {
    if (strcmp(name, "gpu") == 0) return open_gpu();
    cprim_context *context = nullptr;
    EXPECT_OK(cprim_context_create(CPRIM_CPU, &context));
    return context;
}

enum way draw_way(cprim_context *context, bool in_place, struct random *random) {
    return is_gpu(context) ? random_below(random, in_place ? IN_GRAPH_TWICE : WAYS) : PLAINLY;
}

static double uniform(struct random *random) { return (double)(random_bits(random) >> 11) * 0x1p-53; }

static double normal(struct random *random) { return sqrt(-2 * log1p(-uniform(random))) * cos(M_PI * uniform(random)); }

static uint64_t nth_value(uint64_t seed, uint64_t n) { return random_bits(&(struct random){seed + n}); }

static uint64_t special_item(const struct item_type *type, struct random *random) {
    const uint64_t infinity = top_bit(type) - ((uint64_t)1 << type->fraction_bits);
    const uint64_t sizes[] = {0, 0, 1, infinity, infinity - 1, infinity + 1, top_bit(type) - 1, random_bits(random)};
    return sizes[random_below(random, COUNT_OF(sizes))] ^ (one_in(random, 2) ? top_bit(type) : 0);
}

static double nearly_sorted(double along, int64_t count, uint64_t seed, struct random *random) {
    const int64_t strays = 4 << (seed >> 8 & 7), tie = 1 + (int64_t)(seed >> 12 & 3) * 15;
    if (seed & 2 && (one_in(random, strays) || (seed & 4 && along > 0.5))) along = 2 * uniform(random) - 1;
    const double places = seed & 8 ? uniform(random) * (along > 0.6 && seed & 16 ? 200 : 8) : 0;
    return (seed & 1 ? 1.8 : -1.8) * floor((along * (double)count / 2 + places) / (double)tie) * (double)tie /
           (double)(count + 200);
}

void fill_keys(void *keys, cprim_type key_type, int64_t count, enum key_pattern pattern, struct random *random) {
    const struct item_type *const type = item_type(key_type);
    const uint64_t seed = random_bits(random), few = (uint64_t)random_between(random, 2, 20);
    const uint64_t repeated = (uint64_t)(count / random_between(random, 4, 200)) + 1;
    const uint64_t width = random_bits(random) >> random_between(random, 46, 58);
    const int64_t run = 1 + count / (1 + (int64_t)(seed / 2 % 9)) * (100 - (int64_t)(seed >> 8 & 1)) / 100;
    for (int64_t at = 0; at < count; at++) {
        uint64_t bits = random_bits(random);
        const double along = 2.0 * (double)at / (double)count - 1;
        switch (pattern) {
        case NORMAL: bits = encode_item(type, normal(random)); break;
        case SPECIALS: bits = special_item(type, random); break;
        case ASCENDING: bits = encode_item(type, along); break;
        case DESCENDING: bits = encode_item(type, -along); break;
        case RUNS: bits = encode_item(type, (seed & 1 ? 1 : -1) * (2.0 * (double)(at % run) / (double)run - 1)); break;
        case NEARLY_SORTED: bits = encode_item(type, nearly_sorted(along, count, seed, random)); break;
        case EVEN: bits = (seed + (uint64_t)at) * 0x9e3779b97f4a7c15 >> (66 - type->bits); break;
        case ALL_EQUAL: bits = seed; break;
        case FEW_DISTINCT: bits = nth_value(seed, bits % few); break;
        case MANY_REPEATS: bits = nth_value(seed, bits % repeated); break;
        case NARROW: bits = seed + bits % (width + 1); break;
        case POWERS: bits >>= 64 - 1 - random_below(random, type->bits); break;
        case HEAVY_HITTER: bits = one_in(random, 5) ? bits : seed; break;
        case ZIPF: bits = nth_value(seed, (uint64_t)pow((double)count, uniform(random))); break;
        case OUTLIERS: bits = one_in(random, count / 3 + 1) ? bits : seed + bits % 100; break;
        case NESTED: bits = seed ^ bits >> (64 - 1 - random_below(random, type->bits)); break;
        case STAIRS: bits = seed ^ (one_in(random, count / 200 + 1) ? 1ull << bits % type->bits : bits % 2); break;
        case HEAVY_TAILS: bits = encode_item(type, tan(uniform(random) * (seed & 1 ? M_PI : M_PI_2))); break;
        case MASKED:
            bits = encode_item(type, one_in(random, (int64_t)few) == (seed & 1)
                                         ? ldexp(normal(random), -(int)(seed >> 8 & 15))
                                     : seed & 2 ? INFINITY
                                                : -INFINITY);
            break;
        default: break;
        }
        memcpy((char *)keys + at * type->bits / 8, &bits, type->bits / 8);
    }
}

struct comparison {
    int (*compare)(int64_t a, int64_t b, const void *data);
    const void *data;
};

static int compare_positions(const void *one, const void *other, void *data) {
    const struct comparison *const comparison = data;
    const int64_t a = *(const int64_t *)one, b = *(const int64_t *)other;
    const int order = comparison->compare(a, b, comparison->data);
    return order ? order : (a > b) - (a < b);
}

void sort_positions(int64_t *positions, int64_t count, int (*compare)(int64_t a, int64_t b, const void *data),
                    const void *data) {
    qsort_r(positions, (size_t)count, sizeof *positions, compare_positions, &(struct comparison){compare, data});
}

struct column make_column(cprim_context *context, int64_t count, size_t item_bytes, size_t alignment, bool in_place,
                          struct random *random) {
    struct column column = {.item_bytes = item_bytes};
    if (!item_bytes) return column;
    column.input = make_guarded(context, count * item_bytes, alignment * random_below(random, 4) % 16, random);
    column.output = in_place
                        ? column.input
                        : make_guarded(context, count * item_bytes, alignment * random_below(random, 4) % 16, random);
    return column;
}

bool check_column(const struct column *column, const int64_t *positions, const char *name) {
    const size_t bytes = column->item_bytes;
    if (!bytes) return true;
    bool right = true;
    char *const expected = zeroed((int64_t)column->input.bytes, 1);
    for (size_t at = 0; at * bytes < column->input.bytes; at++)
        memcpy(expected + at * bytes, (char *)column->input.host + positions[at] * bytes, bytes);
    if (column->input.data != column->output.data) {
        right = matches_host(&column->input, "an input");
        free_guarded(&column->input);
    }
    memcpy(column->output.host, expected, column->input.bytes);
    right &= matches_host(&column->output, name);
    free_guarded(&column->output);
    free(expected);
    return right;
}

/* What a key is sorted by: its value, or for a bit range that part of the integer which the manual describes. */
static long double measure_of(const cprim_sort_args *args, const void *keys, int64_t at) {
    const struct item_type *const type = item_type(args->key_type);
    const uint64_t top = top_bit(type), all = top | (top - 1);
    uint64_t bits = 0;
    memcpy(&bits, (const char *)keys + at * type->bits / 8, type->bits / 8);
    const long double value = decode_item(type, bits);
    if (!args->has_end_bit) return value;
    if (type->fraction_bits)
        bits = value == decode_item(type, all) ? all : value == 0 ? top : bits ^ (value < 0 ? all : top);
    else if (type->is_signed)
        bits ^= top;
    const int width = args->end_bit - args->begin_bit;
    return width ? (long double)(bits << (64 - args->end_bit) >> (64 - width)) : 0;
}

static int compare_measures(int64_t a, int64_t b, const void *data) {
    const long double *const measures = data;
    return (measures[a] > measures[b]) - (measures[a] < measures[b]);
}

/* Returns the number of segments. `offsets` has room for 2 x count + 2. */
static int64_t draw_offsets(int64_t *offsets, const struct sort_case *test, struct random *random) {
    const bool loose = test->lengths == WITH_LOOSE_ENDS;
    const int64_t end = loose ? random_between(random, test->count / 2, test->count) : test->count;
    int64_t segments = 0, longest = test->longest;
    offsets[0] = loose ? random_between(random, 0, end / 2) : 0;
    while (offsets[segments] < end) {
        if (test->lengths >= ANY_MIX && one_in(random, longest ? 4 : 1000))
            longest = test->longest >> random_between(random, 0, (int64_t)log2((double)test->longest) + 1);
        const int64_t length = test->lengths == WHOLE  ? end
                               : test->lengths == ROWS ? longest
                                                       : random_between(random, 0, longest);
        offsets[segments + 1] =
            segments == 2 * test->count || offsets[segments] + length > end ? end : offsets[segments] + length;
        segments++;
    }
    return segments;
}

static struct guarded pass_offsets(cprim_context *context, cprim_sort_args *args, const int64_t *offsets,
                                   struct random *random) {
    const size_t bytes = one_in(random, 2) ? sizeof(int32_t) : sizeof(int64_t);
    const struct guarded array = make_guarded(context, (args->segments + 1) * bytes, bytes, random);
    for (int64_t at = 0; at <= args->segments; at++) {
        const int64_t past = offsets[at] == args->count ? at % 3 : offsets[at] == 0 ? -(at % 3) : 0; /* is clamped */
        memcpy((char *)array.host + at * bytes, &(int64_t){offsets[at] + past}, bytes);
    }
    upload(&array);
    args->offsets = bytes == sizeof(int32_t) ? (cprim_ints){.i32 = array.data} : (cprim_ints){.i64 = array.data};
    return array;
}

static int64_t *expected_positions(const cprim_sort_args *args, const void *keys, const int64_t *offsets,
                                   int64_t segments) {
    int64_t *const positions = zeroed(args->count, sizeof *positions);
    long double *const measures = zeroed(args->count, sizeof *measures);
    for (int64_t at = 0; at < args->count; at++) {
        positions[at] = at;
        measures[at] = measure_of(args, keys, at) * (args->descending ? -1 : 1);
    }
    for (int64_t at = 0; at < segments; at++)
        sort_positions(positions + offsets[at], offsets[at + 1] - offsets[at], compare_measures, measures);
    free(measures);
    return positions;
}

static void pass_payload(cprim_sort_args *args, const struct sort_case *test, const struct column *column) {
    if (test->variant.payload == VALUES) {
        args->value_type = CPRIM_STRUCT;
        args->value_struct = (cprim_struct){nullptr, column->item_bytes, (size_t)test->variant.value_alignment};
        args->values = column->input.data;
        args->sorted_values = column->output.data;
    } else if (test->variant.payload != KEYS_ALONE) {
        args->index_type = test->variant.payload == WIDE_INDICES ? CPRIM_I64 : CPRIM_DEFAULT_TYPE;
        args->indices = column->output.data;
        for (int64_t at = 0; at < args->count; at++)
            memcpy((char *)column->input.host + at * column->item_bytes,
                   &(int64_t){test->lengths == ROWS ? at % test->longest : at}, column->item_bytes);
    }
    if (column->item_bytes) upload(&column->input);
}

void check_sort(cprim_context *context, struct sort_case test, struct random *random) {
    const uint64_t seed = random->state;
    const struct sort_variant variant = test.variant;
    if (test.lengths == ROWS)
        test.count = test.count < test.longest ? test.longest : test.count - test.count % test.longest;
    const size_t key_bytes = cprim_type_size(variant.type), index_bytes = variant.payload == WIDE_INDICES ? 8 : 4;
    const bool has_indices = variant.payload >= NARROW_INDICES;
    const bool keys_in_place = variant.drops_keys || one_in(random, 4),
               values_in_place = variant.payload == VALUES && one_in(random, 4);
    const struct column keys = make_column(context, test.count, key_bytes, key_bytes, keys_in_place, random);
    const struct column values =
        make_column(context, test.count, has_indices ? index_bytes : (size_t)variant.value_bytes,
                    has_indices ? index_bytes : (size_t)variant.value_alignment, values_in_place, random);
    EXPECT(key_bytes > 0);
    fill_keys(keys.input.host, variant.type, test.count, test.pattern, random);
    upload(&keys.input);

    const bool wants_keys =
        !variant.drops_keys && (variant.payload == KEYS_ALONE || !keys_in_place || one_in(random, has_indices ? 8 : 2));
    cprim_sort_args args = {.key_type = variant.type,
                            .keys = keys.input.data,
                            .sorted_keys = wants_keys ? keys.output.data : nullptr,
                            .count = test.count,
                            .descending = variant.descending,
                            .has_end_bit = variant.bit_range};
    if (variant.bit_range) { /* never the whole key, which would need other kernels */
        const int all = 8 * (int)key_bytes, width = random_below(random, all);
        args.begin_bit = random_below(random, all - width + 1);
        args.end_bit = args.begin_bit + width;
    }
    pass_payload(&args, &test, &values);
    int64_t *const offsets = zeroed(2 * test.count + 2, sizeof *offsets);
    const int64_t segments = draw_offsets(offsets, &test, random);
    args.segments = test.lengths == WHOLE ? 0 : segments;
    const struct guarded passed =
        test.lengths > ROWS ? pass_offsets(context, &args, offsets, random) : (struct guarded){};

    const enum way way = draw_way(context, keys_in_place || values_in_place, random);
    EXPECT_OK(make_call(context, CALL(cprim_sort, &args), way));
    int64_t *const positions = expected_positions(&args, keys.input.host, offsets, segments);
    bool right = check_column(&values, positions, "the values");
    for (int64_t at = 0; !wants_keys && at < test.count; at++) positions[at] = at;
    right &= check_column(&keys, positions, "the keys");
    if (!right)
        fprintf(stderr, "%s, payload %d, %ld items of pattern %d, lengths %d up to %ld, bits %d to %d, seed %#lx\n",
                item_type(variant.type)->name, variant.payload, test.count, test.pattern, test.lengths, test.longest,
                args.begin_bit, args.end_bit, seed);
    EXPECT(right);
    if (passed.data) free_guarded(&passed);
    free(positions);
    free(offsets);
}
