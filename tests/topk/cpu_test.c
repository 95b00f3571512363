/* The CPU back end against the oracle: every instruction set, thread count and path. */
#include "expect.h"
#include "random.h"
#include "topk_cases.h"

#include "core/error.h"
#include "topk/cpu/plan.h"
#include "topk/topk.h"

struct choices {
    enum instruction_set instructions;
    struct topk_cpu_tuning tuning;
    int threads;
};

static cprim_status call_with_choices(struct backend *backend, const cprim_topk_args *args) {
    const struct choices *const choices = backend->data;
    struct topk_problem problem;
    TRY(cprim_topk_read_problem(args, &problem));
    return cprim_topk_cpu_with(&problem, choices->instructions, &choices->tuning, choices->threads);
}

static void check_random(struct backend *backend, uint64_t seed, const struct limits *limits) {
    const struct variant variant = random_variant(seed);
    const struct topk_case test = random_case(seed, &variant, limits);
    EXPECT(check_case(backend, &test));
}

static void test_every_type_and_pattern(struct backend *backend) {
    static const int64_t shapes[][2] = {{29, 29}, {300, 7}, {2500, 150}};
    uint64_t seed = 0;
    for (int type = CPRIM_DEFAULT_TYPE; type <= CPRIM_U64; type++)
        for (int pattern = 0; pattern < MIXED_PATTERNS; pattern++)
            for (int direction = 0; direction < 4; direction++)
                for (size_t shape = 0; shape < COUNT_OF(shapes); shape++) {
                    const struct topk_case test = {.seed = seed++,
                                                   .type = (cprim_type)type,
                                                   .rows = 1,
                                                   .cols = shapes[shape][0],
                                                   .k = shapes[shape][1],
                                                   .smallest = direction & 1,
                                                   .magnitude = direction & 2,
                                                   .order = shape == 1 ? CPRIM_BY_INDEX : CPRIM_BY_VALUE,
                                                   .pattern = (enum pattern)pattern};
                    EXPECT(check_case(backend, &test));
                }
}

static void test_every_short_shape(struct backend *backend) {
    enum { LONGEST = 70 };
    for (int64_t cols = 1; cols <= LONGEST; cols++)
        for (int64_t k = 1; k <= cols; k++)
            check_random(backend, (uint64_t)(cols * LONGEST + k), &(struct limits){1, 3, cols, cols, k, k, 0});
}

/* Crossovers so low that small cases take the paths of large ones, and guesses so bold that they often fail. */
static struct topk_cpu_tuning random_tuning(struct random *random) {
    struct topk_cpu_tuning tuning = topk_cpu_default_tuning;
    tuning.work_per_thread = 1;
    tuning.part_items_per_winner = random_between(random, 1, 4);
    tuning.max_unsampled_vectors = random_between(random, 0, 32);
    tuning.sample_deviations = random_between(random, 0, 2);
    tuning.groups_per_winner = random_between(random, 1, 4);
    tuning.spare_candidates = random_between(random, 0, 40);
    tuning.dense_items_per_winner = random_between(random, 1, 64);
    tuning.sampled_pivot_depth = random_between(random, 0, 8);
    tuning.tile_row_bytes = random_between(random, 1, 64);
    tuning.tile_items = random_between(random, 1, 300);
    if (one_in(random, 8)) tuning.max_short_length = 0;
    return tuning;
}

static void test_random_choices(struct backend *backend, struct choices *choices) {
    const struct limits limits = {.max_rows = 40, .max_cols = 6000, .max_k = 6000, .max_items = 6000};
    struct random random = {choices->instructions};
    for (int round = 0; round < 4000; round++) {
        choices->tuning = random_tuning(&random);
        choices->threads = one_in(&random, 3) ? (int)random_between(&random, 2, 7) : 1;
        check_random(backend, random_bits(&random), &limits);
    }
}

static void test_public_call(struct backend *backend) {
    const struct limits small = {.max_rows = 300, .max_cols = 20000, .max_k = 20000, .max_items = 20000};
    const struct limits large = {
        .max_rows = 5000, .min_cols = 200, .max_cols = 1 << 19, .max_k = 1 << 17, .max_items = 1 << 19};
    for (uint64_t seed = 0; seed < 3000; seed++) check_random(backend, seed, seed % 40 ? &small : &large);
    EXPECT(check_case(backend, &(struct topk_case){.rows = 1, .cols = 10000000, .k = 1000}));
    EXPECT(check_case(backend, &(struct topk_case){.rows = 70000, .cols = 9, .k = 2, .layout = STRIDED_ITEMS}));
}

int main() {
    struct backend backend = {};
    EXPECT_OK(cprim_context_create(CPRIM_CPU, &backend.context));
    test_public_call(&backend);
    for (int instructions = ISA_BASELINE; instructions <= (int)cprim_best_instruction_set(); instructions++) {
        struct choices choices = {(enum instruction_set)instructions, topk_cpu_default_tuning, 1};
        struct backend forced = {.context = backend.context, .call = call_with_choices, .data = &choices};
        test_every_type_and_pattern(&forced);
        test_every_short_shape(&forced);
        test_random_choices(&forced, &choices);
    }
    cprim_context_destroy(backend.context);
    return 0;
}
