/* The CPU back end among the caller's own threads and processes. */
#include "expect.h"
#include "topk_cases.h"

#include <omp.h>
#include <pthread.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CALLERS = 8 };

static struct backend backend;

/* Large enough to be shared among threads: by rows, and by parts of a row. */
static void check_threaded_cases(uint64_t seed) {
    EXPECT(check_case(&backend, &(struct topk_case){seed, .rows = 64, .cols = 5000, .k = 20}));
    EXPECT(check_case(&backend, &(struct topk_case){seed, .rows = 1, .cols = 400000, .k = 100}));
}

static void *call_and_fail(void *number) {
    const int own = *(const int *)number;
    EXPECT(cprim_topk(backend.context, &(cprim_topk_args){.k = -own}) == CPRIM_INVALID_ARGUMENT);
    check_threaded_cases((uint64_t)own);
    char words[32];
    snprintf(words, sizeof words, "k is -%d,", own);
    EXPECT(strstr(cprim_last_error(), words) != nullptr);
    return nullptr;
}

static void test_many_callers() {
    pthread_t threads[CALLERS];
    int numbers[CALLERS];
    for (int at = 0; at < CALLERS; at++) {
        numbers[at] = at + 1;
        EXPECT(pthread_create(&threads[at], nullptr, call_and_fail, &numbers[at]) == 0);
    }
    for (int at = 0; at < CALLERS; at++) EXPECT(pthread_join(threads[at], nullptr) == 0);
}

/* A nested region gets fewer threads than it asks for. */
static void test_inside_a_parallel_region() {
#pragma omp parallel num_threads(2)
    check_threaded_cases((uint64_t)omp_get_thread_num());
}

/* Ties abound, and the arrangement of any-order output counts too. */
static void test_thread_count_changes_nothing() {
    enum { COLS = 1 << 20, K = 5000 };
    static uint8_t items[COLS];
    static int32_t indices[2][K];
    for (uint32_t at = 0; at < COLS; at++) items[at] = (uint8_t)(at * 2654435761U >> 24);
    for (int threads = 1; threads <= CALLERS; threads++) {
        omp_set_num_threads(threads);
        const cprim_topk_args args = {
            CPRIM_U8, items, 1, COLS, K, .order = CPRIM_ANY_ORDER, .indices = indices[threads > 1]};
        EXPECT_OK(cprim_topk(backend.context, &args));
        EXPECT(memcmp(indices[0], args.indices, sizeof indices[0]) == 0);
    }
}

static void test_after_fork() {
    enum { HANG_SECONDS = 300 };
    check_threaded_cases(0);
    const pid_t child = fork();
    if (child == 0) {
        alarm(HANG_SECONDS);
        check_threaded_cases(1);
        _exit(0);
    }
    int status = -1;
    EXPECT(child > 0 && waitpid(child, &status, 0) == child && status == 0);
    check_threaded_cases(2);
}

int main() {
    EXPECT_OK(cprim_context_create(CPRIM_CPU, &backend.context));
    omp_set_num_threads(4);
    test_after_fork();
    test_many_callers();
    test_inside_a_parallel_region();
    test_thread_count_changes_nothing();
    cprim_context_destroy(backend.context);
    return 0;
}
