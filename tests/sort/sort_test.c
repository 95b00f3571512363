/* The sort against a plain stable one.
 * Usage: sort_test cpu|gpu POLICIES FIRST END ROUNDS, which takes the variants from FIRST to END - 1. POLICIES are
 *   small     tiny tiles, so that a few thousand items need every level
 *   own       the device's own, at sizes around each tile and crossover
 *   portable  the same for those of other GPUs
 *   prepare   only compiles the device's own */
#include "cases.h"
#include "items.h"

#include "core/context.h"
#include "cuda/gpu.h"
#include "simt/search_shape.h"
#include "tuning/sort.h"
#include <cprim/sort.h>

#include <string.h>

/* clang-format off */
static const struct sort_variant variants[] = {
    /* type      payload         bytes alignment  descending bit range */
    {CPRIM_F32,  KEYS_ALONE,       0,  0,   false, false},
    {CPRIM_I64,  VALUES,           6,  2,   true,  false},
    {CPRIM_F16,  WIDE_INDICES,     0,  0,   false, true},
    {CPRIM_U32,  KEYS_ALONE,       0,  0,   false, false},
    {CPRIM_F64,  KEYS_ALONE,       0,  0,   true,  false},
    {CPRIM_I8,   NARROW_INDICES,   0,  0,   true,  false},
    {CPRIM_U32,  VALUES,           4,  4,   false, false},
    {CPRIM_U64,  KEYS_ALONE,       0,  0,   false, false},
    {CPRIM_F32,  WIDE_INDICES,     0,  0,   true,  false},
    {CPRIM_BF16, KEYS_ALONE,       0,  0,   true,  false},
    {CPRIM_I32,  KEYS_ALONE,       0,  0,   true,  true},
    {CPRIM_U8,   KEYS_ALONE,       0,  0,   false, false},
    {CPRIM_I16,  VALUES,           1,  1,   false, false},
    {CPRIM_F64,  VALUES,          48, 16,   false, true},
    {CPRIM_U16,  VALUES,           8,  8,   true,  false},
    {CPRIM_F32,  NARROW_INDICES,   0,  0,   false, false, true},
    {CPRIM_I64,  NARROW_INDICES,   0,  0,   true,  false, true},
    {CPRIM_BF16, NARROW_INDICES,   0,  0,   false, false, true},
    {CPRIM_U64,  VALUES,           8,  8,   false, true,  true},
};

static const struct sort_policy small_policy = {ALL_COUNTS, {64, 2, 5}, {256, 1, 2}, {64, 2, 3}, 80, 64, 0, true};
/* clang-format on */

enum { SMALL_TILE = 64 * 5, WILD_TINY = 100, LARGEST_CHECKED = 1 << 22 };

static void check_drawn(cprim_context *context, struct sort_variant variant, int64_t count, enum lengths lengths,
                        int64_t longest, struct random *random) {
    static int patterns;
    check_sort(context, (struct sort_case){variant, count, patterns++ % KEY_PATTERNS, lengths, longest}, random);
}

/* One case of each kind. Their number shares no factor with that of the patterns. */
static void check_round(cprim_context *context, struct sort_variant variant, int64_t tile, int64_t many,
                        struct random *random) {
    const int64_t edge = tile + random_between(random, -1, 1), some = random_between(random, 2 * tile, 5 * tile);
    check_drawn(context, variant, random_between(random, 0, tile), WHOLE, 0, random);
    check_drawn(context, variant, edge, WHOLE, 0, random);
    check_drawn(context, variant, random_between(random, many / 2, many), WHOLE, 0, random);
    check_drawn(context, variant, some, ROWS, random_between(random, 1, 18), random);
    check_drawn(context, variant, some, ROWS, random_between(random, 17, tile), random);
    check_drawn(context, variant, many / 2, ROWS, one_in(random, 2) ? edge : some, random);
    check_drawn(context, variant, some, UP_TO_LONGEST, (4 << random_below(random, 3)) + one_in(random, 3), random);
    check_drawn(context, variant, many / 2, UP_TO_LONGEST, 2 * tile, random);
    check_drawn(context, variant, many, ANY_MIX, many, random);
    check_drawn(context, variant, some, WITH_LOOSE_ENDS, some, random);
    check_drawn(context, variant, random_between(random, 1, tile), WITH_LOOSE_ENDS, 20, random);
}

/* The result means nothing, but guards must hold, and the call must end. */
static void check_wild_offsets(cprim_context *context, struct sort_variant variant, int64_t count,
                               struct random *random) {
    const int64_t segments = 300;
    const size_t bytes = cprim_type_size(variant.type);
    const struct column keys = make_column(context, count, bytes, bytes, false, random);
    const struct guarded offsets = make_guarded(context, (segments + 1) * sizeof(int64_t), 0, random);
    for (int64_t at = 0; at <= segments; at++)
        if (!one_in(random, 20))
            ((int64_t *)offsets.host)[at] = at * count / segments + random_between(random, -count / 8, count / 8);
    upload(&offsets);
    const cprim_status status = cprim_sort(context, &(cprim_sort_args){.key_type = variant.type,
                                                                       .keys = keys.input.data,
                                                                       .sorted_keys = keys.output.data,
                                                                       .count = count,
                                                                       .descending = variant.descending,
                                                                       .segments = segments,
                                                                       .offsets.i64 = offsets.data});
    EXPECT(status == (is_gpu(context) ? CPRIM_OK : CPRIM_INVALID_ARGUMENT));
    download(&keys.output);
    EXPECT(matches_host(&keys.input, "the input"));
    free_guarded(&keys.input);
    free_guarded(&keys.output);
    free_guarded(&offsets);
}

static void check_small(cprim_context *context, struct sort_variant variant, long rounds, struct random *random) {
    struct sort_tuning tuning = sort_portable;
    struct sort_policy policies[2] = {small_policy};
    policies->ahead_buckets = variant.descending || variant.bit_range ? 0 : 20;
    tuning.narrow = tuning.wide = policies;
    tuning.networks = (struct sort_shape){32, 1, 1};
    tuning.network_waves = 1;
    tuning.search_threads = 64;
    tuning.max_narrow_offset = variant.descending ? 0 : tuning.max_narrow_offset;
    context->sort_tuning = &tuning;
    for (long round = 0; round < rounds; round++) {
        tuning.lone_phases = 1 + round % 2;
        tuning.max_own_keys = round % 4 ? 0 : tuning.search_threads;
        tuning.max_tiny = round % 4 == 1 ? SMALL_TILE : 0;
        tuning.least_widened = round % 2 ? 0 : UINT32_MAX;
        check_round(context, variant, SMALL_TILE, 20 * SMALL_TILE, random);
        for (enum lengths lengths = UP_TO_LONGEST; lengths <= WITH_LOOSE_ENDS && round % 4 < 2; lengths++)
            check_drawn(context, variant, random_between(random, 1, 4 * tuning.search_threads), lengths, 150, random);
    }
    if (policies->ahead_buckets && rounds > 3) /* for which every bucket must be too long for a tile */
        check_sort(context, (struct sort_case){variant, 270 * SMALL_TILE, EVEN, WHOLE, 0}, random);
    tuning.max_own_keys = tuning.search_threads;
    tuning.max_tiny = WILD_TINY;
    const int64_t wild_counts[] = {WILD_TINY, WILD_TINY + 1, 30 * SMALL_TILE};
    for (size_t at = 0; at < COUNT_OF(wild_counts) && variant.payload == KEYS_ALONE && !variant.bit_range; at++)
        check_wild_offsets(context, variant, wild_counts[at], random);
    context->sort_tuning = nullptr;
}

static const struct sort_policy *policies_for(const struct sort_tuning *tuning, struct sort_variant variant) {
    return cprim_type_size(variant.type) == sizeof(int64_t) ? tuning->wide : tuning->narrow;
}

/* How a call of the test divides its items. Each takes other kernels. */
enum division { UNDIVIDED, INTO_ROWS, BY_NARROW_OFFSETS, BY_WIDE_OFFSETS, DIVISIONS };

static void prepare_call(cprim_context *context, struct sort_variant variant, int64_t count, enum division division) {
    static const int32_t narrow[1];
    static const int64_t wide[1];
    const size_t payload = variant.payload < NARROW_INDICES  ? (size_t)variant.value_bytes
                           : variant.payload == WIDE_INDICES ? 8
                                                             : 4;
    cprim_sort_args args = {.key_type = variant.type,
                            .sorted_keys = variant.drops_keys ? nullptr : &args,
                            .count = count,
                            .segments = division == INTO_ROWS ? 4 : 1,
                            .offsets = {.i32 = division == BY_NARROW_OFFSETS ? narrow : nullptr,
                                        .i64 = division == BY_WIDE_OFFSETS ? wide : nullptr},
                            .descending = variant.descending,
                            .begin_bit = variant.bit_range};
    if (variant.payload == VALUES) {
        args.value_type = CPRIM_STRUCT;
        args.value_struct = (cprim_struct){nullptr, payload, (size_t)variant.value_alignment};
    } else if (variant.payload != KEYS_ALONE) {
        args.index_type = variant.payload == WIDE_INDICES ? CPRIM_I64 : CPRIM_I32;
    }
    EXPECT_OK(cprim_sort_prepare(context, &args));
}

static struct sort_tuning from_row(const struct sort_tuning *own, const struct sort_policy *policy) {
    struct sort_tuning tuning = *own;
    tuning.narrow = tuning.wide = policy;
    tuning.max_own_keys = tuning.max_tiny = 0;
    return tuning;
}

static int64_t tile_of(const struct sort_policy *policy) { return policy->tile.threads * policy->tile.items; }

static int64_t many_for(const struct sort_policy *policy) {
    return tile_of(policy) * (policy->partition.threads ? 12 : 2);
}

/* A variant needs some sixty kernels, which take minutes to compile one after another. */
static void compile_rows(const cprim_context *context, const struct sort_tuning *own, struct sort_variant variant) {
    const struct sort_policy *const policies = policies_for(own, variant);
    int rows = 0;
    while (policies[rows].max_count) rows++;
#pragma omp parallel for collapse(2) schedule(dynamic)
    for (int division = 0; division < DIVISIONS; division++)
        for (int row = 0; row < rows; row++) {
            const struct sort_tuning tuning = from_row(own, &policies[row]);
            cprim_context forced = *context;
            forced.sort_tuning = &tuning;
            prepare_call(&forced, variant, tile_of(&policies[row]), division);
            prepare_call(&forced, variant, many_for(&policies[row]), division);
        }
}

/* Each row of the table by itself, and then the counts at which rows take over from each other. */
static void check_policies(cprim_context *context, const struct sort_tuning *own, struct sort_variant variant,
                           long rounds, struct random *random) {
    compile_rows(context, own, variant);
    for (const struct sort_policy *policy = policies_for(own, variant); policy->max_count; policy++) {
        const struct sort_tuning tuning = from_row(own, policy);
        context->sort_tuning = &tuning;
        for (long round = 0; round < rounds; round++)
            check_round(context, variant, tile_of(policy), many_for(policy), random);
        context->sort_tuning = own;
        if (policy->partition.threads && policy->max_count <= LARGEST_CHECKED)
            check_drawn(context, variant, policy->max_count + random_below(random, 2), WHOLE, 0, random);
    }
    for (int64_t each = LEAST_OWN; each <= own->max_own_keys; each *= 2) {
        const int64_t most = each * context->gpu->multiprocessors;
        check_drawn(context, variant, most + random_between(random, -1, 1), WHOLE, 0, random);
        check_drawn(context, variant, most * 3 / 4, ROWS, random_between(random, 2 * each, most / 4), random);
        check_drawn(context, variant, most, ANY_MIX, most, random);
        check_drawn(context, variant, most - 1, WITH_LOOSE_ENDS, 8 * each, random);
    }
    check_drawn(context, variant, own->max_tiny + random_below(random, 2), ANY_MIX, own->max_tiny, random);
    context->sort_tuning = nullptr;
}

static void check_cpu(cprim_context *context, struct sort_variant variant, long rounds, struct random *random) {
    for (long round = 0; round < rounds; round++) {
        check_round(context, variant, round % 2 ? SORT_CPU_INSERTION : SORT_CPU_PLACED << round / 2 % 2,
                    16 * SORT_CPU_TWO_PASSES, random);
        check_drawn(context, variant, 2 * SORT_CPU_TASK + round % 3 - 1, round % 2 ? WHOLE : ANY_MIX, 4 * SORT_CPU_TASK,
                    random);
    }
    for (long round = 0; round < 4 * rounds; round++) {
        const int64_t count = random_between(random, SORT_CPU_INSERTION, 128 << round % 6);
        check_sort(context, (struct sort_case){variant, count, round % 3 ? NEARLY_SORTED : RUNS, round % 2, count / 2},
                   random);
    }
    for (long round = 0; round < 8 * rounds; round++) {
        const int64_t length = random_between(random, 2, 8 << round % 7), count = 3 * SORT_CPU_ROW_BLOCK;
        const enum key_pattern pattern = round % 4 == 0 ? ASCENDING : round % 4 == 1 ? NEARLY_SORTED : HEAVY_HITTER;
        check_sort(context, (struct sort_case){variant, count, pattern, ROWS, length}, random);
        check_sort(context, (struct sort_case){variant, length * 8, HEAVY_HITTER, round % 2 ? WHOLE : ANY_MIX, count},
                   random);
    }
    for (long round = 0; round < rounds; round++) /* long enough for the merge to see that they take turns */
        check_sort(context, (struct sort_case){variant, random_between(random, 5000, 9000), RUNS, WHOLE, 0}, random);
    check_drawn(context, variant, 6 * SORT_CPU_TASK, WHOLE, 0, random);
    check_wild_offsets(context, variant, 1000, random);
}

/* Each row of the table by itself. Of those for tiles alone, which take lone and packed rows in turn, only the ones
 * that are short of registers. */
static void prepare(cprim_context *context, const struct sort_tuning *own, struct sort_variant variant) {
    int turn = (int)variant.type;
    for (const struct sort_policy *policy = policies_for(own, variant); policy->max_count; policy++, turn++) {
        const struct sort_tuning tuning = from_row(own, policy);
        context->sort_tuning = &tuning;
        const int64_t count = min_i64(policy->max_count, INT32_MAX);
        const enum division division = policy[1].max_count ? UNDIVIDED : BY_NARROW_OFFSETS;
        if (policy->partition.threads)
            prepare_call(context, variant, count, division);
        else if (policy->tile.threads >= 512 && policy->max_count == ALL_COUNTS)
            prepare_call(context, variant, tile_of(policy), turn % 2 ? UNDIVIDED : INTO_ROWS);
    }
    context->sort_tuning = nullptr;
    prepare_call(context, variant, 2 * LEAST_OWN, UNDIVIDED);
    prepare_call(context, variant, 2 * LEAST_OWN, BY_WIDE_OFFSETS);
}

int main(int argc, char **argv) {
    EXPECT(argc == 6);
    cprim_context *const context = open_device(argv[1]);
    cprim_info info;
    EXPECT_OK(cprim_context_info(context, &info));
    const struct sort_tuning *const own =
        strcmp(argv[2], "portable") == 0 ? &sort_portable : tuning_for(sort_tunings, info.architecture);
    const long end = min_i64(strtol(argv[4], nullptr, 10), COUNT_OF(variants)), rounds = strtol(argv[5], nullptr, 10);
    for (long number = strtol(argv[3], nullptr, 10); number < end; number++) {
        struct random random = {(uint64_t)(number + 100 * rounds)};
        if (!is_gpu(context))
            check_cpu(context, variants[number], rounds, &random);
        else if (strcmp(argv[2], "small") == 0)
            check_small(context, variants[number], rounds, &random);
        else if (strcmp(argv[2], "prepare") == 0)
            prepare(context, own, variants[number]);
        else
            check_policies(context, own, variants[number], rounds, &random);
    }
    cprim_context_destroy(context);
    return 0;
}
