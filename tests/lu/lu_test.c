/* Usage: lu_test cpu | paths [SEED] | sizes [SEED] | compile
 * Each pattern is solved in several arrangements, which must all be right and agree bit for bit. */
#include "cases.h"
#include "growth.h"
#include "pivots.h"

#include "core/context.h"
#include "tuning/lu.h"

#include <string.h>

struct trial {
    enum family family;
    int rows, systems;
    u32 workspace_bytes; /* if not 0, all that shared memory may hold */
    bool wide;           /* as a large pattern is: with 32-bit indices, and no fused program */
    bool in_turns;       /* with two crews, as only larger patterns have */
};

/* One for each shape of team and each place of its workspace. */
static const struct trial paths[] = {
    {DENSE, 4, 150, 0, false, false},
    {MECHANISM, 60, 21, 0, false, true},
    {MECHANISM, 90, 6, 14000, true, false},
    {SCATTERED, 40, 70, 256, false, false},
};

/* The same without forcing them, and the smallest. */
static const struct trial sizes[] = {
    {DENSE, 0, 5, 0, false, false},          {DENSE, 1, 1000, 0, false, false},      {ARROW, 20, 777, 0, false, false},
    {MECHANISM, 200, 1200, 0, false, false}, {MECHANISM, 330, 300, 0, false, false}, {DENSE, 130, 19, 0, false, false},
    {BAND, 3000, 19, 0, false, false},       {MECHANISM, 10000, 9, 0, false, false}, {BAND, 70000, 5, 0, false, false},
};

static struct lu_case arranged(struct lu_case given, int turn, struct random *random) {
    static const int widths[] = {4, 8, 12, 32, 128, 2, 3, 37};
    const bool in_vectors = turn % 4 == 1; /* the first five widths allow that */
    const int width = widths[random_below(random, in_vectors ? 5 : COUNT_OF(widths))];
    given.width = turn % 4 == 0 || turn % 4 == 3 ? 1 : width <= 4 * given.systems ? width : 4;
    given.misaligned = !in_vectors && one_in(random, 2);
    given.calls = (enum calls)(turn % CALLS);
    given.placing = (enum placing)(turn / 2 % PLACINGS);
    given.x_in_place = one_in(random, 2);
    return given;
}

static void run_trial(cprim_context *context, struct lu_tuning tuning, struct trial trial, int seed, int turns) {
    struct random random = {(uint64_t)seed};
    cprim_info info;
    EXPECT_OK(cprim_context_info(context, &info));
    if (trial.workspace_bytes) tuning.max_workspace_bytes = trial.workspace_bytes;
    if (trial.workspace_bytes) tuning.max_scratch_bytes = 1 << 16;
    if (trial.wide) tuning.max_narrow_index = tuning.max_fused_work = 0;
    if (trial.family == DENSE) tuning.min_split_terms = 2;
    struct lu_policy in_turns = *lu_policy_for(tuning.factor[INTERLEAVED_GROUPS], 1000);
    in_turns.max_slots = ~0U;
    in_turns.crews = 2;
    if (trial.in_turns) tuning.factor[INTERLEAVED_GROUPS] = &in_turns;
    context->lu_tuning = &tuning;

    const struct lu_case given = {.type = seed % 2 ? CPRIM_F32 : CPRIM_F64,
                                  .systems = trial.systems,
                                  .sides = 1 + random_below(&random, 3),
                                  .shift = (enum shift)(seed % SHIFTS)};
    const struct pattern pattern = make_pattern(trial.family, trial.rows, given.shift != UNSHIFTED, &random);
    const cprim_lu_pattern csr = described(&pattern);
    cprim_lu *lu = nullptr;
    EXPECT_OK(cprim_lu_analyse(context, &csr, &lu));
    uint64_t first_digest = 0;
    for (int turn = 0; turn < turns; turn++) {
        struct lu_case own = arranged(given, seed + turn, &random);
        tuning.cpu_max_wide_bytes = turn % 5 == 4 ? 0 : lu_default_tuning.cpu_max_wide_bytes;
        tuning.cpu_unrolls = turn % 3 != 1;
        own.way = info.architecture ? (enum way)random_below(&random, WAYS) : PLAINLY;
        const uint64_t digest = check_case(context, lu, &pattern, own, (uint64_t)seed);
        if (turn == 0) first_digest = digest;
        EXPECT(digest == first_digest);
    }
    cprim_lu_destroy(lu);
    free_pattern(&pattern);
    context->lu_tuning = nullptr;
}

static void test_cpu() {
    cprim_context *context = nullptr;
    EXPECT_OK(cprim_context_create(CPRIM_CPU, &context));
    struct lu_tuning tuning = lu_default_tuning;
    tuning.cpu_work_per_thread = 1;
    struct random random = {1};
    for (int seed = 0; seed < 60; seed++) {
        tuning.cpu_instructions = (enum instruction_set)(seed / 20);
        const struct trial trial = {.family = (enum family)(seed % FAMILIES),
                                    .rows = random_below(&random, seed % 4 == 3 ? 5 : 70),
                                    .systems = 1 + random_below(&random, 70)};
        run_trial(context, tuning, trial, seed, 12);
        context->lu_tuning = &tuning;
        tuning.cpu_unrolls = seed / 2 % 2;
        check_pivots(context, seed % 2 ? CPRIM_F32 : CPRIM_F64);
        check_growth(context, seed % 2 ? CPRIM_F32 : CPRIM_F64, trial.family, seed % 3 ? 4 : 20);
    }
    for (size_t at = 0; at < COUNT_OF(sizes); at++) run_trial(context, lu_default_tuning, sizes[at], (int)at, 1);
    cprim_context_destroy(context);
}

static void test_gpu(const struct trial *trials, int count, int seeds, const char *only) {
    cprim_context *const context = open_gpu();
    if (trials == paths) check_pivots(context, CPRIM_F64);
    if (trials == paths && !is_emulated(context)) check_pivots(context, CPRIM_F32);
    if (trials == paths) check_growth(context, CPRIM_F64, MECHANISM, is_emulated(context) ? 16 : 200);
    if (trials == paths && !is_emulated(context)) check_growth(context, CPRIM_F32, SCATTERED, 60);
    for (int seed = 0; seed < count * seeds; seed++)
        if (!only || seed == strtol(only, nullptr, 10))
            run_trial(context, lu_default_tuning, trials[seed / seeds], seed, 3);
    cprim_context_destroy(context);
}

static void test_compiling() {
    cprim_context *const context = open_gpu();
    const struct pattern pattern = make_pattern(MECHANISM, 100, false, &(struct random){1});
    const cprim_lu_pattern csr = described(&pattern);
    cprim_lu *lu = nullptr;
    EXPECT_OK(cprim_lu_analyse(context, &csr, &lu));
    EXPECT_OK(cprim_lu_factor_solve_prepare(context, &(cprim_lu_args){.lu = lu, .type = CPRIM_F64, .systems = 1}));
    EXPECT_OK(cprim_lu_solve_prepare(context, &(cprim_lu_args){.lu = lu, .systems = 1, .width = 32}));
    cprim_lu_destroy(lu);
    free_pattern(&pattern);
    cprim_context_destroy(context);
}

int main(int count, char **arguments) {
    EXPECT(count >= 2);
    if (strcmp(arguments[1], "cpu") == 0)
        test_cpu();
    else if (strcmp(arguments[1], "compile") == 0)
        test_compiling();
    else if (strcmp(arguments[1], "paths") == 0)
        test_gpu(paths, COUNT_OF(paths), 1, arguments[2]);
    else if (strcmp(arguments[1], "sizes") == 0)
        test_gpu(sizes, COUNT_OF(sizes), 2, arguments[2]);
    else
        return EXIT_FAILURE;
    return EXIT_SUCCESS;
}
