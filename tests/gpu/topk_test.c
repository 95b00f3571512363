/* The GPU back end against the oracle. Usage: topk_gpu_test paths|policies|crossovers VARIANTS CASES [SEED]
 * Each job holds a kernel variant fixed for CASES cases, since a new one costs a compilation. */
#include "calls.h"
#include "expect.h"
#include "policies.h"
#include "random.h"
#include "topk_cases.h"

#include "core/context.h"
#include "cuda/gpu.h"
#include "tuning/topk.h"

#include <string.h>

struct job {
    const char *name;
    struct filter_policy filters[3];
    const struct topk_tuning *tuning; /* null: `filters`, over a small radix policy */
    struct limits limits;
    struct count_policy counts[2];
    bool ragged; /* only variants that allow bounds */
};

/* Shapes so small that small cases span many tiles and run out of room, as large ones do under the real policies. */
/* clang-format off */
static const struct filter_shape cramped_warp  = { 32,  64, 1, 2, 2,   40, 128,  8,  0, 0, FILTER_PREFETCH};
static const struct filter_shape cramped_block = { 64,  64, 1, 4, 8,   96, 256, 16,  4, 6, 0};
static const struct filter_shape roomy_block   = {128, 128, 1, 8, 1,   64, 900, 32,  0, 0, 0};
static const struct filter_shape dense_block   = {256, 256, 1, 2, 4,  512, 800, 32,  1, 8, FILTER_DENSE | FILTER_PREFETCH};
static const struct filter_shape direct_warp   = { 32,  64, 1, 0, 0,  256,   0, 32,  8, 7, 0};
static const struct filter_shape direct_block  = {128, 128, 1, 0, 0, 4096,   0, 64, 32, 9, 0};
static const struct filter_shape direct_spread = { 64,  64, 1, 0, 0, 9000,   0, 32,  8, 8, 0};
static const struct filter_shape direct_ragged = { 64,  64, 1, 0, 0, 9000,   0, 32,  8, 8, FILTER_RAGGED};
static const struct filter_shape bundled_warps = { 32, 128, 1, 2, 2,   40, 128,  8,  0, 0, FILTER_BUNDLED};
static const struct filter_shape bundled_held  = { 32, 128, 1, 0, 0,  256,   0, 32,  8, 7, FILTER_BUNDLED};

static const struct job paths[] = {
    {"warp",             {{ANY, ANY, ANY, &cramped_warp,   1,  0}}, nullptr, {0, 9, 0,  3000, 0,  20,  9000}, {{0}}, false},
    {"block",            {{ANY, ANY, ANY, &cramped_block,  1,  0}}, nullptr, {0, 4, 0, 12000, 0,  48, 12000}, {{0}}, false},
    {"roomy block",      {{ANY, ANY, ANY, &roomy_block,    1,  0}}, nullptr, {1, 4, 0, 20000, 1,  32, 20000}, {{0}}, false},
    {"dense block",      {{ANY, ANY, ANY, &dense_block,    1,  0}}, nullptr, {1, 9, 0, 12000, 1, 256, 24000}, {{0}}, false},
    {"cluster",          {{ANY, ANY, ANY, &cramped_block, 16,  0}}, nullptr, {1, 3, 0, 40000, 1,  48, 40000}, {{0}}, false},
    {"parts",            {{ANY, ANY, ANY, &cramped_block,  1, 12}}, nullptr, {1, 3, 99, 9000, 1,  48,  9000}, {{0}}, false},
    {"cluster on parts", {{ANY, ANY, ANY, &cramped_block,  4, 16}}, nullptr, {1, 2, 99, 40000, 9, 48, 40000}, {{0}}, false},
    {"long rows",        {{ANY,   5, ANY, &cramped_block,  4,  0},
                          {ANY, ANY, ANY, &cramped_warp,   1,  3}}, nullptr, {6, 150, 300, 6000, 1, 20, 60000}, {{0}}, true},
    {"giants",           {{ANY, ANY, ANY, &cramped_block,  2,  0}}, nullptr, {1, 4, 1000, 20000, 1, 48, 30000}, {{0}}, true},
    {"direct warp",      {{ANY, ANY, ANY, &direct_warp,    1,  0}}, nullptr, {0, 9, 0,   256, 0,  128,  2000}, {{0}}, false},
    {"direct block",     {{ANY, ANY, ANY, &direct_block,   1,  0}}, nullptr, {1, 4, 0,  4096, 1, 4096,  8000}, {{0}}, false},
    {"direct cluster",   {{ANY, ANY, ANY, &direct_spread, 16,  0}}, nullptr, {1, 3, 0,  8192, 1, 8192, 12000}, {{0}}, false},
    {"packed cluster",   {{ANY, ANY, ANY, &direct_ragged,  4,  0}}, nullptr, {2, 150, 300, 4000, 1, 1200, 60000}, {{0}}, true},
    {"too long to pack", {{ANY, ANY, ANY, &direct_spread,  2,  0},
                          {ANY, ANY, ANY, &cramped_block,  1, 12}}, nullptr, {1, 3, 3000, 9000, 1, 48,  9000}, {{0}}, true},
    {"direct merge",     {{ANY, ANY, ANY, &direct_warp,    1,  0},
                          {ANY, ANY, ANY, &cramped_block,  1,  5}}, nullptr, {1, 2, 999, 9000, 1,  48,  9000}, {{0}}, false},
    {"bundle",           {{ANY, ANY, ANY, &bundled_warps,  1, 12},
                          {ANY, ANY, ANY, &cramped_block,  1,  0}}, nullptr, {1, 21, 2, 4000, 1,  20, 12000}, {{0}}, false},
    {"direct bundle",    {{ANY, ANY, ANY, &bundled_held,   1,  0}}, nullptr, {1, 21, 2,  256, 1, 128,  3000}, {{0}}, false},
    {"count",            {{0}},                                            nullptr, {0, 70, 0,  128, 0,  140, 3000}, {{128, ANY, 1, 128, 1}}, false},
    {"radix",            {{0}},                                            nullptr, {1, 9, 0,  6000, 1, 6000, 6000}, {{0}}, false},
    {"ragged radix",     {{0}},                                            nullptr, {2, 150, 300, 6000, 1, 2000, 20000}, {{0}}, true},
};
/* clang-format on */

static const struct ragged_policy eager_ragged = {8, 512, 1, 1, 5, 4000, 600, 16000};
static const struct radix_policy small_radix = {128, 1, 2, 3, 400, 500, 300, 4000};

struct effort {
    int variants, cases;
    uint64_t seed;
    bool emulated;
};

/* Half the variants are the ones that most calls use. */
static struct variant variant_for(uint64_t seed) {
    static const cprim_type usual[] = {CPRIM_F32, CPRIM_BF16, CPRIM_F16};
    struct variant variant = random_variant(seed);
    if (seed % 2) return variant;
    return (struct variant){
        .type = usual[seed / 2 % COUNT_OF(usual)], .smallest = variant.smallest, .order = variant.order, .plain = true};
}

static bool run_job(const struct job *job, uint64_t seed, const struct effort *effort) {
    const struct topk_tuning forced = {job->counts,       job->filters, eager_ragged,         small_radix,
                                       {.max_step = ANY}, {},           {3000, 5000, 1 << 22}};
    struct backend backend = {.context = open_gpu()};
    backend.context->topk_tuning = job->tuning ? job->tuning : &forced;
    struct variant variant = variant_for(seed);
    if (job->tuning && job->limits.min_cols == job->limits.max_cols) variant.type = CPRIM_F32;
    const bool bundled = job->filters->shape && job->filters->shape->traits & FILTER_BUNDLED;
    variant.plain &= !job->ragged && !bundled;
    variant.strided |= bundled;
    variant.ids &= !bundled;
    struct random random = {seed};
    bool passed = true;
    for (int round = 0; round < effort->cases && passed; round++) {
        struct topk_case test = random_case(random_bits(&random), &variant, &job->limits);
        if (job->ragged && round % 3 == 0 && test.layout == DENSE) test.bounds = OFFSETS;
        if (bundled && test.k <= test.cols) test.bounds = NO_BOUNDS;
        test.wide_indices = seed / 2 % 2; /* that too selects a kernel */
        backend.way = (enum way)(round % WAYS);
        passed = check_case(&backend, &test);
    }
    if (!passed) fprintf(stderr, "failed on path: %s\n", job->name);
    /* Destroying a context waits for the device, which would break the other threads' captures. */
    if (effort->emulated) cprim_context_destroy(backend.context);
    return passed;
}

static int run_jobs(const struct job *jobs, int count, const struct effort *effort) {
    int failed = 0;
    const int total = count * effort->variants;
#pragma omp parallel for schedule(dynamic) reduction(+ : failed)
    for (int at = 0; at < total; at++) failed += !run_job(&jobs[at % count], effort->seed + (uint64_t)at, effort);
    printf("%d of %d jobs of %d cases failed\n", failed, total, effort->cases);
    return failed > 0;
}

enum { MAX_JOBS = 512 };

static i64 most_items(const struct effort *effort) { return effort->emulated ? 40000 : 1 << 19; }

/* Each kernel of a real table, forced on problems of all the sizes that it can take. */
static int list_policies(const struct topk_tuning *tuning, const struct effort *effort, struct job *jobs) {
    int count = 0;
    for (const struct filter_policy *policy = tuning->filters; policy->shape; policy++) {
        if (!is_first_of_its_kernel(tuning, policy)) continue;
        const i64 cols = min_i64(longest_row(policy), most_items(effort));
        jobs[count++] =
            (struct job){.name = "policy",
                         .filters = {{ANY, ANY, ANY, policy->shape, policy->cluster, policy->slices},
                                     {ANY, ANY, ANY, policy->shape->traits & FILTER_BUNDLED ? &large_512 : nullptr, 1,
                                      0}}, /* to merge */
                         .limits = {1, 20, cols / 64, cols, 1, policy->shape->max_k, cols * 2}};
    }
    return count;
}

/* A problem at a corner of a table's row, and one just past it in each direction. Too large ones are left out. */
static int list_corner(const struct topk_tuning *tuning, i64 rows, i64 cols, i64 k, i64 most, struct job *jobs) {
    int count = 0;
    for (int past = 0; past < 4; past++) {
        const i64 r = rows + (past == 1), c = cols + (past == 2), wanted = min_i64(min_i64(k, c) + (past == 3), c);
        if (r * c > most) continue;
        jobs[count++] = (struct job){.name = "crossover", .tuning = tuning, .limits = {r, r, c, c, wanted, wanted, 0}};
    }
    return count;
}

/* Row lengths are those for 4-byte items. */
static int list_crossovers(const struct topk_tuning *tuning, const struct effort *effort, struct job *jobs) {
    const i64 most = most_items(effort) * (effort->emulated ? 2 : 10);
    int count = 0;
    for (const struct count_policy *policy = tuning->counts; policy->threads; policy++)
        count += list_corner(tuning, policy->max_rows == ANY ? 9 : policy->max_rows, policy->max_cols,
                             max_i64(policy->min_k - 1, 1), most, jobs + count);
    for (const struct filter_policy *policy = tuning->filters; policy->shape; policy++) {
        const i64 rows = policy->max_rows == ANY ? 2 : policy->max_rows;
        const i64 cols = longest_row(policy) == ANY / 4 ? most / 8 / rows : longest_row(policy);
        count += list_corner(tuning, rows, cols, policy->max_k, most, jobs + count);
    }
    jobs[count++] =
        (struct job){.name = "large k", .tuning = tuning, .limits = {1, 4, most / 32, most / 4, 9000, most, most / 4}};
    return count;
}

int main(int argc, char **argv) {
    EXPECT(argc >= 4);
    cprim_context *const context = open_gpu();
    const struct effort effort = {(int)strtol(argv[2], nullptr, 10), (int)strtol(argv[3], nullptr, 10),
                                  argc > 4 ? strtoull(argv[4], nullptr, 10) : 0, is_emulated(context)};
    const struct topk_tuning *const own = tuning_for(topk_tunings, context->gpu->architecture);
    static struct job jobs[MAX_JOBS];
    int count = 0;
    if (strcmp(argv[1], "paths") == 0) {
        for (size_t at = 0; at < COUNT_OF(paths); at++)
            if (paths[at].filters->cluster <= 1 || context->gpu->architecture >= 90) jobs[count++] = paths[at];
    } else if (strcmp(argv[1], "policies") == 0) {
        count = list_policies(own, &effort, jobs);
        if (own != &topk_portable && !effort.emulated) count += list_policies(&topk_portable, &effort, jobs + count);
    } else {
        EXPECT(strcmp(argv[1], "crossovers") == 0);
        count = list_crossovers(own, &effort, jobs);
    }
    const int failed = run_jobs(jobs, count, &effort);
    cprim_context_destroy(context);
    return failed;
}
