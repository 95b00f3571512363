/* Usage: scan_cases_test cpu|gpu|large|deep|users VARIANTS MAX_COUNT [SEED]
 * Checks so many random variants, each at the sizes where something changes and at random ones. On a GPU, `large`
 * forces the kernels that large inputs get, and `deep` makes tiles so small that the prefix has all its levels. Every
 * other variant of a family then has the kernel for small inputs, which is launched as a cluster where that has room.
 * `users` is `deep` with only the user's operator, which stops at operands that are not neighbours. */
#include "cases.h"

#include "tuning/fold_cpu.h"

#include <omp.h>
#include <string.h>

static const struct tile_policy tiny_tiles = {UINT32_MAX, .threads = 64, .items = 1, .rounds = 1, .blocks = 20};
static const struct tile_tuning tiny_and_small = {&tiny_tiles, &tiny_tiles, .small_bytes = INT64_MAX};

static int check_variant(cprim_context *context, const char *mode, long number, int64_t max_count) {
    struct random random = {(uint64_t)number};
    const bool is_large = strcmp(mode, "large") == 0, is_users = strcmp(mode, "users") == 0;
    const bool is_deep = is_users || strcmp(mode, "deep") == 0;
    struct variant variant;
    do variant = random_variant((enum family)(number % FAMILIES), &random);
    while (is_users && !variant.span_bytes);
    const struct tile_policy *const policy =
        is_deep ? &tiny_tiles : policy_of(&variant, context->gpu ? context->gpu->architecture : 0, is_large);
    context->tile_tuning = is_deep && number / FAMILIES % 2 ? &tiny_and_small : nullptr;
    context->tile_policy = (is_large || is_deep) && !context->tile_tuning ? policy : nullptr;

    const int64_t stride = context->gpu ? tile_items(*policy) : FOLD_CHUNK_ITEMS;
    const int64_t most = max_count / (int64_t)(out_bytes(&variant) / 32 + 1);
    const int64_t counts[] = {0,
                              1,
                              2,
                              random_between(&random, 3, 100),
                              random_between(&random, 1, stride),
                              stride - 1,
                              stride,
                              stride + 1,
                              (is_deep ? random_between(&random, 2, MAX_CLUSTER) : 2) * stride,
                              random_between(&random, 1, most / 4),
                              random_between(&random, most * 3 / 4, most)};
    int failures = 0;
    for (size_t at = 0; at < COUNT_OF(counts); at++)
        failures += !check_case(context, variant, counts[at], stride, &random);
    return failures;
}

int main(int argc, char **argv) {
    EXPECT(argc == 4 || argc == 5);
    const long variants = strtol(argv[2], nullptr, 10), max_count = strtol(argv[3], nullptr, 10);
    const long seed = argc == 5 ? strtol(argv[4], nullptr, 10) : 0;
    cprim_context *const first = open_named(argv[1]); /* or exits as skipped */
    int failures = 0;

    /* Threads compile side by side. On the CPU they are left to the calls. */
#pragma omp parallel reduction(+ : failures) if (first->gpu)
    {
        cprim_context *const context = open_named(argv[1]);
#pragma omp barrier
#pragma omp for schedule(dynamic)
        for (long number = seed; number < seed + variants; number++)
            failures += check_variant(context, argv[1], number, max_count);
        cprim_context_destroy(context);
    }
    printf("%d cases of %ld variants failed\n", failures, variants);
    cprim_context_destroy(first);
    return failures > 0;
}
