#include "random.h"
#include "topk_cases.h"

#include <math.h>

static int64_t at_most(int64_t value, int64_t limit) { return value < limit ? value : limit; }
static int64_t at_least(int64_t value, int64_t limit) { return value > limit ? value : limit; }

/* Never less than 1: empty calls have tests of their own. */
static int64_t random_size(struct random *random, int64_t low, int64_t high) {
    high = at_least(high, 1);
    low = at_most(at_least(low, 1), high);
    if (one_in(random, 8)) return one_in(random, 2) ? low : high;
    const double share = (double)random_below(random, 1 << 30) / (1 << 30);
    double size = (double)low * pow(((double)high + 1) / (double)low, share);
    if (one_in(random, 4)) size = exp2(round(log2(size))) + (double)random_between(random, -1, 1);
    return at_most(at_least((int64_t)size, low), high);
}

struct variant random_variant(uint64_t seed) {
    struct random random = {~seed};
    struct variant variant = {.type = (cprim_type)random_between(&random, CPRIM_F16, CPRIM_U64)};
    variant.smallest = one_in(&random, 2);
    variant.magnitude = one_in(&random, 4);
    variant.kth_only = one_in(&random, 5);
    variant.order = (cprim_order)random_between(&random, CPRIM_BY_VALUE, CPRIM_ANY_ORDER);
    variant.plain = one_in(&random, 3);
    variant.strided = !variant.plain && one_in(&random, 3);
    variant.ids = !variant.plain && one_in(&random, 3);
    variant.wide_ids = one_in(&random, 2);
    variant.paged = one_in(&random, 3);
    return variant;
}

static void choose_features(struct random *random, const struct variant *variant, struct topk_case *test) {
    test->layout = variant->strided ? STRIDED_ITEMS : (enum layout)random_below(random, STRIDED_ITEMS);
    test->bounds = one_in(random, 3) ? NO_BOUNDS : (enum bounds)random_below(random, BOUNDS);
    test->mapping = (enum mapping)(variant->ids     ? random_between(random, IDS, SHARED_IDS)
                                   : variant->paged ? random_between(random, PAGES, MAPPED_PAGES)
                                                    : random_below(random, PAGES));
    test->wide_ids = variant->wide_ids;
    test->row_k = one_in(random, 3);
    /* Batch axes alone may join into one, which would be plain. */
    if (!variant->strided && test->bounds == NO_BOUNDS && test->mapping == POSITIONS) test->row_k = true;
}

struct topk_case random_case(uint64_t seed, const struct variant *variant, const struct limits *limits) {
    struct random random = {seed};
    struct topk_case test = {.seed = random_bits(&random),
                             .type = variant->type,
                             .smallest = variant->smallest,
                             .magnitude = variant->magnitude,
                             .kth_only = variant->kth_only,
                             .order = variant->order};
    test.pattern = one_in(&random, 4) ? MIXED_PATTERNS : (enum pattern)random_below(&random, PATTERNS);
    test.outputs = one_in(&random, 2) ? BOTH_OUTPUTS : (enum outputs)random_below(&random, OUTPUTS);
    test.wide_indices = one_in(&random, 2);
    test.misaligned = one_in(&random, 2);
    test.layout = one_in(&random, 2) ? DENSE : ROW_STRIDES;
    if (!variant->plain) choose_features(&random, variant, &test);

    test.cols = random_size(&random, limits->min_cols, limits->max_cols);
    const int64_t most_k = test.bounds != NO_BOUNDS && one_in(&random, 4) ? 2 * test.cols + 8 : test.cols;
    test.k = random_size(&random, limits->min_k, at_most(limits->max_k, most_k));
    const int64_t most_rows = limits->max_items ? limits->max_items / at_least(test.cols, test.k) : INT64_MAX;
    test.rows = random_size(&random, limits->min_rows, at_most(limits->max_rows, most_rows));
    return test;
}
