/* Runs each row of each architecture's tables that this GPU can run, and compares its result with the CPU's. */
#include "tune.h"

#include "fail.h"
#include "guard.h"
#include "report.h"
#include "stage.h"

#include <math.h>
#include <stdlib.h>

enum { REPLAYS = 3 };

/* Returns false for a wrong result, or if the GPU cannot run its own rows. */
static bool report(const struct survey *survey, const struct tuned_gpu *entry, const struct runner *runner) {
    if (entry->architecture == OTHER_GPUS)
        printf("%s, portable rows: ", survey->algorithm->name);
    else
        printf("%s, sm_%d rows: ", survey->algorithm->name, entry->architecture);
    if (runner->verdict == RUNNING) {
        printf("right; microseconds on %s\n", survey->context->gpu->name);
        print_table(&survey->workloads, runner, MICROSECONDS);
        return true;
    }
    const struct workload *const workload = &survey->workloads.list[runner->stopped_at];
    printf("%s (%s, %s)\n\n", runner->verdict == WRONG ? "WRONG RESULT" : "they do not run on this GPU", workload->type,
           workload->name);
    return runner->verdict == UNFIT && entry != survey->tables->entry;
}

static int count_failures(const cprim_context *context, const struct algorithm *algorithm) {
    const int count = (int)(entry_for(algorithm, OTHER_GPUS) - algorithm->list) + 1;
    struct runner **const runners = (struct runner **)allocate((size_t)count * sizeof *runners);
    struct survey *const own = make_survey(context, algorithm, entry_for(algorithm, context->gpu->architecture));
    for (int at = 0; at < count; at++) {
        const struct tuned_gpu *const entry = algorithm->list + at;
        struct survey *const survey = entry == own->tables->entry ? own : make_survey(context, algorithm, entry);
        runners[at] = allocate(sizeof **runners);
        *runners[at] = (struct runner){.tuning = entry->tuning, .workloads = cover_rows(survey)};
        if (survey != own) free_survey(survey);
    }
    run_race(&(struct race){own, nullptr, REPLAYS, INFINITY}, runners, count);
    int failures = 0;
    for (int at = 0; at < count; at++) {
        failures += !report(own, algorithm->list + at, runners[at]);
        free(runners[at]);
    }
    fflush(stdout);
    free_survey(own);
    free((void *)runners);
    return failures;
}

static void check_all(void *data) {
    const struct tuning_job *const job = data;
    cprim_context *context = nullptr;
    require(cprim_context_create(0, &context));
    open_stage(context);
    int failures = 0;
    for (const struct algorithm *const *algorithm = job->algorithms; *algorithm; algorithm++)
        failures += count_failures(context, *algorithm);
    if (failures) fail(EXIT_FAILURE, "%d tunings failed their check", failures);
}

int check_algorithms(const struct tuning_job *job) { return run_guarded(check_all, (void *)job, job->patience); }
