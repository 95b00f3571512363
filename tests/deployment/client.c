/* A program that uses cprim as a server would. Its first argument picks a scenario, and every result is checked.
 * It prints each error that it expects, and at the end the kernels that it compiled and those it took from disk. */
#include "expect.h"
#include "topk_cases.h"

#include <cprim/lu.h>

#include <pthread.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define STREAM_PER_THREAD ((void *)2) /* CUDA's CU_STREAM_PER_THREAD */

enum { THREADS = 8, REPEATS = 3, MAX_BLOCKS = 4096 };

enum { SHORT_ROWS, LONG_ROWS, NEEDS_SCRATCH };
static const struct topk_case cases[] = {
    [SHORT_ROWS] = {.rows = 5, .cols = 200, .k = 5},
    [LONG_ROWS] = {.rows = 2, .cols = 20000, .k = 50},
    [NEEDS_SCRATCH] = {.rows = 1, .cols = 12000, .k = 9000},
};

static cprim_context *context;

static void create_context() { EXPECT_OK(cprim_context_create(0, &context)); }

static void check_on(cprim_context *device, int which) {
    EXPECT(check_case(&(struct backend){.context = device}, &cases[which]));
}

static void check_cpu() {
    cprim_context *cpu = nullptr;
    EXPECT_OK(cprim_context_create(CPRIM_CPU, &cpu));
    check_on(cpu, LONG_ROWS);
    cprim_context_destroy(cpu);
}

static cprim_status prepare(int which) {
    const struct topk_case *const test = &cases[which];
    return cprim_topk_prepare(context, &(cprim_topk_args){.rows = test->rows, .cols = test->cols, .k = test->k});
}

static void expect_error(cprim_status status, cprim_status expected) {
    EXPECT(status == expected);
    puts(cprim_last_error());
    fflush(stdout);
}

static void select_once() {
    create_context();
    check_on(context, SHORT_ROWS);
}

static void compile_one() {
    create_context();
    EXPECT_OK(prepare(SHORT_ROWS));
}

static void prepare_all() {
    create_context();
    for (int which = 0; which < (int)COUNT_OF(cases); which++) EXPECT_OK(prepare(which));
}

static pthread_barrier_t together;

static cprim_status call_on_own_stream(struct backend *backend, const cprim_topk_args *given) {
    cprim_topk_args args = *given;
    args.stream = STREAM_PER_THREAD;
    pthread_barrier_wait(&together);
    for (int repeat = 0; repeat < REPEATS; repeat++) EXPECT_OK(cprim_topk(backend->context, &args));
    return CPRIM_OK;
}

/* Each thread has data of its own, and must see only its own error. */
static void *serve(void *number) {
    const int thread = *(int *)number;
    char own_error[32];
    snprintf(own_error, sizeof own_error, "k is %d,", -1 - thread);
    EXPECT(cprim_topk(context, &(cprim_topk_args){.k = -1 - thread}) == CPRIM_INVALID_ARGUMENT);
    for (size_t round = 0; round < COUNT_OF(cases); round++) {
        struct topk_case test = cases[(thread + round) % COUNT_OF(cases)];
        test.seed = thread;
        EXPECT(check_case(&(struct backend){.context = context, .call = call_on_own_stream}, &test));
    }
    EXPECT(strstr(cprim_last_error(), own_error) != nullptr);
    return nullptr;
}

static void use_threads() {
    create_context();
    pthread_t threads[THREADS];
    int numbers[THREADS];
    pthread_barrier_init(&together, nullptr, THREADS);
    for (int at = 0; at < THREADS; at++) {
        numbers[at] = at;
        EXPECT(pthread_create(&threads[at], nullptr, serve, &numbers[at]) == 0);
    }
    for (int at = 0; at < THREADS; at++) pthread_join(threads[at], nullptr);
}

static void in_child(void (*work)()) {
    const pid_t child = fork();
    if (child == 0) {
        work();
        _exit(EXIT_SUCCESS);
    }
    int status = 0;
    EXPECT(waitpid(child, &status, 0) == child && status == 0);
}

static void find_the_gpu_gone() {
    cprim_context *fresh = nullptr;
    void *memory = nullptr;
    int count = 0;
    float item = 0, best = 0;
    const cprim_topk_args args = {.in = &item, .values = &best, .rows = 1, .cols = 1, .k = 1};
    expect_error(cprim_topk(context, &args), CPRIM_NO_GPU);
    expect_error(prepare(SHORT_ROWS), CPRIM_NO_GPU);
    expect_error(cprim_allocate(context, 1, &memory), CPRIM_NO_GPU);
    expect_error(cprim_gpu_count(&count), CPRIM_NO_GPU);
    expect_error(cprim_context_create(0, &fresh), CPRIM_NO_GPU);
    cprim_context_destroy(context);
    check_cpu();
}

static void fork_before_and_after() {
    check_cpu();
    in_child(select_once);
    select_once();
    in_child(find_the_gpu_gone);
    check_on(context, SHORT_ROWS);
}

static cprim_status call_on_full_gpu(struct backend *backend, const cprim_topk_args *args) {
    size_t scratch_bytes = 0;
    EXPECT_OK(cprim_topk_scratch_size(backend->context, args, &scratch_bytes));
    EXPECT(scratch_bytes > 0);

    static void *blocks[MAX_BLOCKS];
    int count = 0;
    for (size_t bytes = (size_t)1 << 40; bytes >= scratch_bytes / 2; bytes /= 2)
        while (count < MAX_BLOCKS && cprim_allocate(context, bytes, &blocks[count]) == CPRIM_OK) count++;
    expect_error(cprim_allocate(context, scratch_bytes, &(void *){nullptr}), CPRIM_OUT_OF_MEMORY);
    expect_error(cprim_topk(context, args), CPRIM_OUT_OF_MEMORY);
    while (count) EXPECT_OK(cprim_free(context, blocks[--count]));
    return cprim_topk(context, args);
}

static void fill_the_gpu() {
    create_context();
    EXPECT(check_case(&(struct backend){.context = context, .call = call_on_full_gpu}, &cases[NEEDS_SCRATCH]));
}

static cprim_status call_in_trouble(struct backend *backend, const cprim_topk_args *given) {
    cprim_topk_args args = *given;
    args.stream = STREAM_PER_THREAD;
    setenv("CPRIM_EMULATOR_CAPTURED_STREAM", "2", 1);
    expect_error(cprim_topk(backend->context, &args), CPRIM_UNSUPPORTED);

    cprim_lu *lu = nullptr;
    const int32_t indptr[] = {0, 1};
    EXPECT_OK(
        cprim_lu_analyse(context, &(cprim_lu_pattern){.rows = 1, .indptr.i32 = indptr, .indices.i32 = indptr}, &lu));
    cprim_lu_destroy(lu);

    setenv("CPRIM_EMULATOR_FAULT", "700", 1);
    expect_error(cprim_topk(backend->context, given), CPRIM_GPU_ERROR);
    unsetenv("CPRIM_EMULATOR_FAULT");
    return cprim_topk(backend->context, given);
}

/* Only for an emulated GPU without memory pools. */
static void meet_trouble() {
    create_context();
    EXPECT(check_case(&(struct backend){.context = context, .call = call_in_trouble}, &cases[NEEDS_SCRATCH]));
}

static char *repair; /* NAME=VALUE for the environment, or null */

static void fail_then_repair() {
    const cprim_status status = cprim_context_create(0, &context);
    if (status == CPRIM_OK)
        expect_error(prepare(SHORT_ROWS), CPRIM_COMPILE_ERROR);
    else
        expect_error(status, CPRIM_NO_GPU);
    check_cpu();
    if (!repair) return;
    putenv(repair);
    if (!context) create_context();
    check_on(context, SHORT_ROWS);
}

int main(int count, char **words) {
    static const struct {
        const char *name;
        void (*run)();
    } scenarios[] = {{"select", select_once},         {"prepare", prepare_all}, {"threads", use_threads},
                     {"fork", fork_before_and_after}, {"full", fill_the_gpu},   {"fail", fail_then_repair},
                     {"trouble", meet_trouble},       {"compile", compile_one}};
    EXPECT(count >= 2);
    repair = words[2];
    size_t at = 0;
    while (at < COUNT_OF(scenarios) && strcmp(scenarios[at].name, words[1]) != 0) at++;
    EXPECT(at < COUNT_OF(scenarios));
    scenarios[at].run();

    cprim_info info = {};
    if (context) EXPECT_OK(cprim_context_info(context, &info));
    printf("%d %d\n", (int)info.kernels_compiled, (int)info.kernels_from_disk);
    cprim_context_destroy(context);
    return EXIT_SUCCESS;
}
