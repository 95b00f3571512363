#include "tune.h"

#include "fail.h"
#include "guard.h"
#include "report.h"
#include "rewrite.h"
#include "search.h"
#include "stage.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { SECONDS_PER_WEIGHT = 20, START_REPLAYS = 3 };
static const double WORTH_A_CHANGE = 0.98; /* the ratio of times for another architecture's tuning */

/* In shared memory. */
struct progress {
    struct tuning_job job; /* its algorithms are those that are left */
    double end;

    struct turn {
        const struct tuned_gpu *start, *next_rival;
        double start_score;
        struct search_state search;
    } turn; /* of the first of them */
};

static int total_weight(const struct algorithm *const *algorithms) {
    int sum = 0;
    for (; *algorithms; algorithms++) sum += (*algorithms)->weight;
    return sum;
}

/* A GPU that nobody has measured starts from whichever architecture's tuning is fastest on it. */
static void choose_start(const struct survey *own, struct turn *turn) {
    while (turn->next_rival) {
        const struct tuned_gpu *const rival = turn->next_rival;
        turn->next_rival = rival->architecture == OTHER_GPUS ? nullptr : rival + 1;
        if (rival->tuning == own->tables->entry->tuning) continue;
        struct runner runner = {.tuning = rival->tuning, .workloads = cover_rows(own)};
        const cprim_context forced = forcing(own->context, own->algorithm, rival->tuning);
        bool fits = !own->algorithm->keeps_promises || own->algorithm->keeps_promises(&forced);
        for (int at = 0; at < own->workloads.count; at++)
            fits &= needs_of(&forced, own->algorithm, &own->workloads.list[at]).fit;
        if (!fits) continue;
        run_race(&(struct race){own, own->tables->entry->tuning, START_REPLAYS, INFINITY}, &(struct runner *){&runner},
                 1);
        if (runner.verdict != RUNNING || score_of(&runner) > turn->start_score) continue;
        turn->start = rival;
        turn->start_score = score_of(&runner);
    }
}

/* What may differ from the tuning that the GPU has now. */
static struct workload_set find_changed(const struct survey *survey, const struct search_state *state,
                                        const void *own) {
    const cprim_context before = forcing(survey->context, survey->algorithm, own);
    const cprim_context after = forcing(survey->context, survey->algorithm, &state->best);
    struct workload_set changed = {};
    for (int at = 0; at < survey->workloads.count; at++) {
        const struct workload *const workload = &survey->workloads.list[at];
        changed.has[at] = state->ratios[at] != 1 || !same_needs(needs_of(&before, survey->algorithm, workload),
                                                                needs_of(&after, survey->algorithm, workload));
    }
    return changed;
}

static void report_and_write(const struct survey *survey, const struct search_state *state, const char *folder) {
    const struct algorithm *const algorithm = survey->algorithm;
    const struct gpu *const gpu = survey->context->gpu;
    const struct tuned_gpu *const own = entry_for(algorithm, gpu->architecture);
    struct runner runner = {.tuning = &state->best, .workloads = find_changed(survey, state, own->tuning)};
    run_race(&(struct race){survey, own->tuning, MAX_REPLAYS / 2, INFINITY}, &(struct runner *){&runner}, 1);
    if (runner.verdict != RUNNING) {
        const struct workload *const workload = &survey->workloads.list[runner.stopped_at];
        printf("%s: the best tuning failed its last check (%s, %s), so its header is unchanged\n\n", algorithm->name,
               workload->type, workload->name);
        return;
    }
    const int changed = size_of_set(&runner.workloads);
    if (changed) {
        printf("%s: change in time on %s, %+.1f%% on average in %d of %d cases\n", algorithm->name, gpu->name,
               100 * (score_of(&runner) - 1), changed, survey->workloads.count);
        print_table(&survey->workloads, &runner, CHANGE_IN_TIME);
    } else {
        printf("%s: no candidate beat the current policies\n", algorithm->name);
    }
    if (changed ? score_of(&runner) < 1 : state->run && !own->measured_on) {
        rewrite_header(folder, survey->tables, &state->best, gpu);
        printf("%s: wrote sm_%d into %s/%s; build again to use it\n", algorithm->name, gpu->architecture, folder,
               algorithm->header);
    } else if (changed) {
        printf("%s: that is no gain, so its header is unchanged\n", algorithm->name);
    }
    putchar('\n');
}

static void tune_first(const cprim_context *context, struct progress *progress) {
    const struct algorithm *const algorithm = *progress->job.algorithms;
    const struct tuned_gpu *const own = entry_for(algorithm, context->gpu->architecture);
    struct turn *const turn = &progress->turn;
    if (!turn->start) {
        const double now = seconds_now();
        turn->search.deadline =
            now + (progress->end - now) * algorithm->weight / total_weight(progress->job.algorithms);
        turn->search.random = (u64)(now * 1e6);
        turn->start = own;
        turn->start_score = WORTH_A_CHANGE;
        turn->next_rival = own->measured_on ? nullptr : algorithm->list;
    }
    struct survey *survey = make_survey(context, algorithm, own);
    if (!survey->workloads.count)
        fail(EXIT_FAILURE, "the GPU has too little memory for any case of %s", algorithm->name);
    count_losses_in(&turn->search.faults);
    choose_start(survey, turn);
    if (turn->start != own) {
        free_survey(survey);
        survey = make_survey(context, algorithm, turn->start);
    }
    search(survey, &turn->search);
    count_losses_in(nullptr);
    report_and_write(survey, &turn->search, progress->job.headers);
    free_survey(survey);
}

static void tune_the_rest(void *data) {
    struct progress *const progress = data;
    setenv("CPRIM_CACHE_DIR", "/dev/null/none", true); /* candidates would push out the kernels that are in use */
    cprim_context *context = nullptr;
    require(cprim_context_create(0, &context));
    open_stage(context);
    for (; *progress->job.algorithms; progress->job.algorithms++) {
        tune_first(context, progress);
        fflush(stdout);
        memset(&progress->turn, 0, sizeof progress->turn);
    }
}

int tune_algorithms(const struct tuning_job *job) {
    for (const struct algorithm *const *algorithm = job->algorithms; *algorithm; algorithm++)
        check_header(job->headers, *algorithm);
    struct progress *const progress = allocate_shared(sizeof *progress);
    progress->job = *job;
    progress->end = seconds_now() + (job->seconds ? job->seconds : SECONDS_PER_WEIGHT * total_weight(job->algorithms));
    return run_guarded(tune_the_rest, progress, job->patience);
}
