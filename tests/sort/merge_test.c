/* The merge and the merge sort against a plain stable sort.
 * Usage: merge_test cpu|gpu small|own|prepare FIRST END ROUNDS, as for sort_test. */
#include "cases.h"

#include "core/context.h"
#include "cuda/gpu.h"
#include "items.h"
#include "tuning/merge.h"
#include <cprim/merge.h>

#include <string.h>

struct point {
    int16_t x, y, label;
};

struct record {
    uint64_t words[CPRIM_MAX_STRUCT_BYTES / 8];
};

static bool nearer(const void *one, const void *other, void *data) {
    const struct point *const a = one, *const b = other;
    return data && abs(a->x / 64) + abs(a->y / 64) < abs(b->x / 64) + abs(b->y / 64);
}

static bool lower_half_less(const void *a, const void *b, void *data) {
    return data && *(const uint32_t *)a % 65536 < *(const uint32_t *)b % 65536;
}

static bool last_word_less(const void *a, const void *b, void *data) {
    return data && ((const struct record *)a)->words[31] % 500 < ((const struct record *)b)->words[31] % 500;
}

static bool no_order(const void *one, const void *other, void *data) {
    const uint32_t a = *(const uint32_t *)one, b = *(const uint32_t *)other;
    return data && (a % 97 == 0 ? (a ^ b) % 3 == 0 : a < b);
}

static int is_passed; /* the comparisons above fail without their data */

struct variant {
    cprim_type type;
    cprim_struct described;
    size_t value_bytes, value_alignment;
    bool descending;
    cprim_function less;
};

static const struct variant variants[] = {
    {CPRIM_U32, {0}, 4, 4, false, {"a % 65536 < b % 65536", .less = lower_half_less, .data = &is_passed}},
    {CPRIM_U32, {0}, 0, 0, false, {"a % 97 == 0 ? (a ^ b) % 3 == 0 : a < b", .less = no_order, .data = &is_passed}},
    {CPRIM_STRUCT,
     CPRIM_STRUCT_OF(struct point),
     3,
     1,
     true,
     {"size(a.x) + size(a.y) < size(b.x) + size(b.y)",
      "struct point { short x, y, label; }; static int size(int n) { return (n < 0 ? -n : n) / 64; }", .less = nearer,
      .data = &is_passed}},
    {CPRIM_F32, {0}, 8, 8, true, {0}},
    {CPRIM_I128, {0}, 0, 0, false, {0}},
    {CPRIM_STRUCT,
     CPRIM_STRUCT_OF(struct record),
     256,
     16,
     false,
     {"a.words[31] % 500 < b.words[31] % 500", "struct record { unsigned long long words[32]; };",
      .less = last_word_less, .data = &is_passed}},
    {CPRIM_U32, {0}, 0, 0, true, {"a % 65536 < b % 65536", .less = lower_half_less, .data = &is_passed}},
    {CPRIM_I8, {0}, 2, 2, false, {0}},
    {CPRIM_BF16, {0}, 0, 0, false, {0}},
    {CPRIM_F64, {0}, 16, 16, false, {0}},
    {CPRIM_U128, {0}, 4, 4, true, {0}},
};

/* clang-format off */
static const struct merge_policy small_policies[] = {
    {ALL_BYTES, {64, 1, 20}, {64, 1, 30}, 2, 0, 1},
    {ALL_BYTES, {64, 1, 20}, {64, 1, 30}, 16, 1, 4, 20},
    {ALL_BYTES, {64, 1, 20}, {64, 1, 30}, 2, 1, 4},
    {ALL_BYTES, {64, 1, 20}, {64, 1, 30}, 4, 0, 2, 30},
};
/* clang-format on */

enum { SMALL_THREADS = 64 };

struct items {
    const struct variant *variant;
    int64_t count;
    struct column keys, values;
    int64_t *positions;
};

static bool is_less(const struct items *items, int64_t a, int64_t b) {
    const struct variant *const variant = items->variant;
    const size_t bytes = items->keys.item_bytes;
    const char *const keys = items->keys.input.host;
    if (variant->less.less) return variant->less.less(keys + a * bytes, keys + b * bytes, variant->less.data);
    unsigned __int128 first = 0, second = 0;
    memcpy(&first, keys + a * bytes, bytes);
    memcpy(&second, keys + b * bytes, bytes);
    if (bytes == sizeof first) return variant->type == CPRIM_I128 ? (__int128)first < (__int128)second : first < second;
    return decode_item(item_type(variant->type), (uint64_t)first) <
           decode_item(item_type(variant->type), (uint64_t)second);
}

static int compare_items(int64_t a, int64_t b, const void *data) {
    const struct items *const items = data;
    return (is_less(items, b, a) - is_less(items, a, b)) * (items->variant->descending ? -1 : 1);
}

static struct items make_items(cprim_context *context, const struct variant *variant, int64_t count, bool in_place,
                               struct random *random) {
    static int patterns;
    const bool is_struct = variant->type == CPRIM_STRUCT;
    const size_t bytes = is_struct ? variant->described.bytes : cprim_type_size(variant->type);
    const struct items items = {
        variant, count,
        make_column(context, count, bytes, is_struct ? variant->described.alignment : bytes, in_place, random),
        make_column(context, count, variant->value_bytes, variant->value_alignment, in_place && one_in(random, 2),
                    random),
        zeroed(count, sizeof(int64_t))};
    const cprim_type part = is_struct ? CPRIM_I16 : bytes > sizeof(int64_t) ? CPRIM_I64 : variant->type;
    fill_keys(items.keys.input.host, part, count * (int64_t)(bytes / cprim_type_size(part)), patterns++ % KEY_PATTERNS,
              random);
    upload(&items.keys.input);
    for (int64_t at = 0; at < count; at++) items.positions[at] = at;
    return items;
}

static int compare_words(const void *a, const void *b) { return memcmp(a, b, sizeof(uint32_t)); }

/* Where the order is open, the output must still hold every key, unless `may_lose`. */
static void check_any_order(const struct items *items, bool may_lose) {
    const struct column *const keys = &items->keys;
    void *const given = memcpy(zeroed(items->count, sizeof(uint32_t)), keys->input.host, keys->input.bytes);
    download(&keys->output);
    qsort(given, (size_t)items->count, sizeof(uint32_t), compare_words);
    qsort(keys->output.host, (size_t)items->count, sizeof(uint32_t), compare_words);
    EXPECT(may_lose || memcmp(given, keys->output.host, keys->input.bytes) == 0);
    if (keys->input.data != keys->output.data) free_guarded(&keys->input);
    free_guarded(&keys->output);
    free(given);
}

static void check_items(const struct items *items, const char *call) {
    if (items->variant->less.less == no_order) {
        check_any_order(items, strcmp(call, "merge") == 0);
    } else {
        sort_positions(items->positions, items->count, compare_items, items);
        const bool right = check_column(&items->keys, items->positions, "the keys") &&
                           check_column(&items->values, items->positions, "the values");
        if (!right) fprintf(stderr, "%s of %ld items of variant %td\n", call, items->count, items->variant - variants);
        EXPECT(right);
    }
    free(items->positions);
}

static cprim_merge_sort_args sort_args(const struct variant *variant, int64_t count) {
    return (cprim_merge_sort_args){.key_type = variant->type,
                                   .key_struct = variant->described,
                                   .count = count,
                                   .value_type = variant->value_bytes ? CPRIM_STRUCT : CPRIM_DEFAULT_TYPE,
                                   .value_struct = {nullptr, variant->value_bytes, variant->value_alignment},
                                   .less = variant->less,
                                   .descending = variant->descending};
}

static cprim_merge_args merge_args(const struct variant *variant, int64_t a_count, int64_t b_count) {
    const cprim_merge_sort_args like = sort_args(variant, 0);
    return (cprim_merge_args){
        like.key_type,     like.key_struct,   .a_count = a_count, .b_count = b_count, .value_type = like.value_type,
        like.value_struct, .less = like.less, like.descending};
}

static void check_merge_sort(cprim_context *context, const struct variant *variant, int64_t count,
                             struct random *random) {
    const bool in_place = one_in(random, 3);
    const struct items items = make_items(context, variant, count, in_place, random);
    cprim_merge_sort_args args = sort_args(variant, count);
    args.keys = items.keys.input.data;
    args.sorted_keys = items.keys.output.data;
    args.values = items.values.input.data;
    args.sorted_values = items.values.output.data;
    EXPECT_OK(make_call(context, CALL(cprim_merge_sort, &args), draw_way(context, in_place, random)));
    check_items(&items, "merge sort");
}

/* The two inputs are the parts of one array, so the merge must equal its stable sort. */
static void check_merge(cprim_context *context, const struct variant *variant, int64_t count, int64_t a_count,
                        struct random *random) {
    const struct items items = make_items(context, variant, count, false, random);
    const size_t bytes = items.keys.item_bytes;
    if (variant->less.less != no_order) {
        sort_positions(items.positions, a_count, compare_items, &items);
        sort_positions(items.positions + a_count, count - a_count, compare_items, &items);
    }
    char *const keys = items.keys.input.host, *const given = memcpy(zeroed(count, bytes), keys, count * bytes);
    for (int64_t at = 0; at < count; at++) memcpy(keys + at * bytes, given + items.positions[at] * bytes, bytes);
    free(given);
    upload(&items.keys.input);

    cprim_merge_args args = merge_args(variant, a_count, count - a_count);
    args.a = a_count ? items.keys.input.data : nullptr;
    args.b = a_count < count ? (char *)items.keys.input.data + a_count * bytes : nullptr;
    args.merged_keys = items.keys.output.data;
    args.a_values = items.values.input.data;
    args.b_values = args.a_values ? (const char *)args.a_values + a_count * variant->value_bytes : nullptr;
    args.merged_values = items.values.output.data;
    EXPECT_OK(make_call(context, CALL(cprim_merge, &args), draw_way(context, false, random)));
    check_items(&items, "merge");
}

/* The same arithmetic as the planner's. A mistake here would only move the sizes off the edges. */
static int64_t tile_of(const struct variant *variant, struct merge_shape shape) {
    const size_t key = variant->described.bytes + cprim_type_size(variant->type);
    return shape.threads *
           (shape.bytes / (max_u32(key, 4) + variant->value_bytes + (variant->value_bytes ? 2 : 0)) | 1);
}

static void check_round(cprim_context *context, const struct variant *variant, int64_t tile, bool sorts,
                        struct random *random) {
    const int64_t counts[] = {random_between(random, 0, 40), tile + random_between(random, -1, 1),
                              (tile << random_between(random, 1, 3)) + random_between(random, -1, 1),
                              random_between(random, tile, 6 * tile), random_between(random, 9 * tile, 20 * tile)};
    for (const int64_t *count = counts; count < counts + COUNT_OF(counts); count++) {
        const int64_t a_counts[] = {0, *count, *count / 2, *count / 50, random_between(random, 0, *count)};
        if (sorts)
            check_merge_sort(context, variant, *count, random);
        else
            check_merge(context, variant, *count, a_counts[random_below(random, COUNT_OF(a_counts))], random);
    }
}

static const struct merge_tuning *own_tuning(const cprim_context *context) {
    return tuning_for(merge_tunings, context->gpu->architecture);
}

static void check_policy(cprim_context *context, const struct variant *variant, struct merge_policy policy, bool sorts,
                         long rounds, struct random *random) {
    policy.max_bytes = ALL_BYTES;
    struct merge_tuning tuning = *own_tuning(context);
    tuning.merges = tuning.sorts = &policy;
    if (policy.first.threads == SMALL_THREADS) {
        tuning.least_searched = policy.ways == 2 ? 0 : UINT32_MAX;
        tuning.max_own_keys = tuning.search_threads = SMALL_THREADS;
        tuning.max_narrow_offset = variant->descending ? 0 : tuning.max_narrow_offset;
        policy.slack_percent = variant->descending ? 0 : policy.slack_percent;
    }
    context->merge_tuning = &tuning;
    const int64_t tile = tile_of(variant, sorts ? policy.first : policy.merge);
    for (long round = 0; round < rounds; round++) check_round(context, variant, tile, sorts, random);
    if (rounds == 0) {
        const cprim_merge_sort_args sort = sort_args(variant, 1LL << 33);
        const cprim_merge_args merge = merge_args(variant, 1LL << 32, 1LL << 32);
        EXPECT_OK(sorts ? cprim_merge_sort_prepare(context, &sort) : cprim_merge_prepare(context, &merge));
        tuning.least_searched = 0;
        const cprim_merge_sort_args few = sort_args(variant, SMALL_THREADS);
        if (sorts) EXPECT_OK(cprim_merge_sort_prepare(context, &few));
    }
    context->merge_tuning = nullptr;
}

static void check_variant(cprim_context *context, const struct variant *variant, const char *policies, long rounds) {
    struct random random = {(uint64_t)(variant - variants + 100 * rounds)};
    const bool is_radix_sort = !variant->less.less && cprim_type_size(variant->type) <= sizeof(int64_t);
    for (int sorts = 0; sorts < (is_gpu(context) && is_radix_sort ? 1 : 2); sorts++) {
        if (!is_gpu(context)) {
            for (long round = 0; round < rounds; round++) check_round(context, variant, 50, sorts, &random);
            check_round(context, variant, MERGE_CPU_PART / 4, sorts, &random);
        } else if (strcmp(policies, "small") == 0) {
            check_policy(context, variant, small_policies[0], sorts, rounds, &random);
            check_policy(context, variant, small_policies[sorts ? 1 : 2], sorts, rounds, &random);
            if (sorts) check_policy(context, variant, small_policies[3], sorts, (rounds + 1) / 2, &random);
        } else {
            const struct merge_policy *policy = sorts ? own_tuning(context)->sorts : own_tuning(context)->merges;
            do check_policy(context, variant, *policy, sorts, strcmp(policies, "prepare") ? rounds : 0, &random);
            while (policy++->max_bytes != ALL_BYTES);
        }
    }
}

int main(int argc, char **argv) {
    EXPECT(argc == 6);
    cprim_context *const context = open_device(argv[1]);
    const long end = min_i64(strtol(argv[4], nullptr, 10), COUNT_OF(variants));
    for (long number = strtol(argv[3], nullptr, 10); number < end; number++)
        check_variant(context, &variants[number], argv[2], strtol(argv[5], nullptr, 10));
    cprim_context_destroy(context);
    return 0;
}
