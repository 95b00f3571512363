/* What the analysis finds, and what every call refuses. */
#include "patterns.h"

#include <math.h>

static cprim_context *context;

static void expect_bad_pattern(cprim_lu_pattern pattern, cprim_status expected, const char *text) {
    cprim_lu *lu = (cprim_lu *)&pattern;
    EXPECT_FAILURE(cprim_lu_analyse(context, &pattern, &lu), expected, text);
    EXPECT(!lu);
}

static void test_bad_patterns() {
    static const struct {
        int64_t rows, base;
        int32_t indptr[3], indices[3];
        const char *text;
    } examples[] = {
        {-1, 0, {0}, {0}, "rows is -1"},
        {2, 2, {2, 3, 4}, {2, 3}, "base is 2"},
        {2, 0, {1, 2, 3}, {0, 1}, "indptr starts with 1"},
        {2, 0, {0, 2, 1}, {0, 1}, "indptr falls from 2 to 1 in row 1"},
        {2, 0, {0, 1, 2}, {0, 2}, "column 2 in row 1"},
        {2, 0, {0, 1, 2}, {-1, 1}, "column -1 in row 0"},
        {2, 1, {1, 2, 3}, {1, 0}, "column 0 in row 2"},
        {2, 0, {0, 1, 3}, {1, 1, 1}, "duplicate of column 1 in row 1 (entries 1 and 2)"},
    };
    for (size_t at = 0; at < COUNT_OF(examples); at++)
        expect_bad_pattern(
            (cprim_lu_pattern){
                examples[at].rows, {examples[at].indptr, nullptr}, {examples[at].indices, nullptr}, examples[at].base},
            CPRIM_INVALID_ARGUMENT, examples[at].text);

    const int64_t indptr[] = {0, 1}, too_many[] = {0, 1LL << 40}, beyond[] = {1LL << 32};
    expect_bad_pattern((cprim_lu_pattern){.rows = 1}, CPRIM_INVALID_ARGUMENT, "indptr is null");
    expect_bad_pattern((cprim_lu_pattern){.rows = 1, .indptr.i64 = indptr}, CPRIM_INVALID_ARGUMENT, "indices is null");
    expect_bad_pattern((cprim_lu_pattern){.rows = 1, .indptr.i64 = indptr, .indices.i64 = beyond},
                       CPRIM_INVALID_ARGUMENT, "column 4294967296");
    expect_bad_pattern((cprim_lu_pattern){.rows = 1, .indptr.i64 = too_many}, CPRIM_UNSUPPORTED, "limit is 4194304");
    expect_bad_pattern((cprim_lu_pattern){.rows = 1LL << 40}, CPRIM_UNSUPPORTED, "limit is 4194304");

    const struct pattern filling = make_pattern(SCATTERED, 20000, false, &(struct random){1});
    expect_bad_pattern(described(&filling), CPRIM_UNSUPPORTED, "fill-in");
    free_pattern(&filling);
}

enum { SPARE_SLOTS = 4 }; /* the mark and the padding, which count as fill here */

static int64_t fill_of(enum family family, int rows) {
    const struct pattern pattern = make_pattern(family, rows, false, &(struct random){1});
    const cprim_lu_pattern csr = described(&pattern);
    cprim_lu *lu = nullptr;
    EXPECT_OK(cprim_lu_analyse(context, &csr, &lu));
    const int64_t fill = cprim_lu_factor_size(lu) - pattern.entries;
    cprim_lu_destroy(lu);
    free_pattern(&pattern);
    return fill;
}

/* [[missing, 1], [1, 1]] works only if its second row is eliminated first. */
static cprim_lu *analyse_from_one() {
    const int64_t indptr[] = {1, 2, 4}, indices[] = {2, 2, 1};
    cprim_lu *lu = nullptr;
    EXPECT_OK(cprim_lu_analyse(
        context, &(cprim_lu_pattern){.rows = 2, .indptr.i64 = indptr, .indices.i64 = indices, .base = 1}, &lu));
    int64_t slots[3];
    EXPECT_OK(cprim_lu_slots(lu, slots));
    EXPECT(cprim_lu_factor_size(lu) == 5);

    double factors[] = {NAN, NAN, NAN, NAN, NAN}, x[] = {3, 5};
    for (int entry = 0; entry < 3; entry++) factors[slots[entry] - 1] = 1;
    EXPECT_OK(cprim_lu_factor_solve(context, &(cprim_lu_args){.lu = lu,
                                                              .type = CPRIM_F64,
                                                              .systems = 1,
                                                              .values = factors,
                                                              .assembled = true,
                                                              .factors = factors,
                                                              .b = x,
                                                              .x = x}));
    EXPECT(x[0] == 2 && x[1] == 3);
    return lu;
}

static void test_bad_calls(const cprim_lu *lu) {
    float values[6] = {1, 1, 1, 1, 1, 1}, factors[10] = {}, b[5] = {}, x[4] = {7};
    const cprim_lu_args good = {.lu = lu, .systems = 2, .values = values, .factors = factors, .b = b, .x = x};
    static const char *const texts[] = {"lu is null",          "type is 7",           "systems is -1",
                                        "sides is -1",         "width is -1",         "overflow the address space",
                                        "values is null",      "b is null",           "x is null",
                                        "set assembled",       "overlaps b",          "overlaps values",
                                        "alphas is set too",   "has_beta is not set", "growth_limit is 0.5",
                                        "growth_limit is nan", "not aligned"};
    cprim_lu_args bad[COUNT_OF(texts)], *next = bad;
    for (size_t at = 0; at < COUNT_OF(bad); at++) bad[at] = good;
    next++->lu = nullptr;
    next++->type = CPRIM_I32;
    next++->systems = -1;
    next++->sides = -1;
    next++->width = -1;
    next++->systems = INT64_MAX;
    next++->values = nullptr;
    next++->b = nullptr;
    next++->x = nullptr;
    next++->factors = values;
    next++->x = b + 1;
    next++->info = (int32_t *)values;
    next->alphas = b;
    next++->alpha = 1;
    next++->beta = 2;
    next++->growth_limit = 0.5;
    next++->growth_limit = NAN;
    next->x = (char *)x + 1;
    for (size_t at = 0; at < COUNT_OF(bad); at++)
        EXPECT_FAILURE(cprim_lu_factor_solve(context, &bad[at]), CPRIM_INVALID_ARGUMENT, texts[at]);
    EXPECT(x[0] == 7 && factors[0] == 0);

    EXPECT_FAILURE(cprim_lu_factor(context, &(cprim_lu_args){.lu = lu, .systems = 1, .values = values}),
                   CPRIM_INVALID_ARGUMENT, "factors is null");
    EXPECT_FAILURE(cprim_lu_solve(context, &(cprim_lu_args){.lu = lu, .width = 1LL << 40}), CPRIM_UNSUPPORTED, "width");
    EXPECT_OK(cprim_lu_factor_solve(context, &(cprim_lu_args){.lu = lu}));

    cprim_context *other = nullptr;
    EXPECT_OK(cprim_context_create(CPRIM_CPU, &other));
    EXPECT_FAILURE(cprim_lu_factor(other, &good), CPRIM_INVALID_ARGUMENT, "another context");
    cprim_context_destroy(other);
}

int main() {
    EXPECT_OK(cprim_context_create(CPRIM_CPU, &context));
    test_bad_patterns();
    EXPECT(fill_of(ARROW, 10000) <= SPARE_SLOTS);
    EXPECT(fill_of(BAND, 10000) <= SPARE_SLOTS);
    EXPECT(fill_of(MECHANISM, 10000) < 300000);
    cprim_lu *const lu = analyse_from_one();
    test_bad_calls(lu);
    cprim_lu_destroy(lu);
    cprim_lu_destroy(nullptr);
    cprim_context_destroy(context);
    return EXIT_SUCCESS;
}
