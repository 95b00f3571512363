#include "race.h"

#include "core/error.h"
#include "fail.h"
#include "stage.h"
#include "stopwatch.h"

#include <math.h>

static void stop(struct runner *runner, enum verdict verdict, int workload) {
    runner->verdict = verdict;
    runner->stopped_at = workload;
}

static bool runs(const struct runner *runner, int workload) {
    return runner->verdict == RUNNING && runner->workloads.has[workload];
}

void order_runner(const struct race *race, struct runner *runner) {
    const struct survey *const survey = race->survey;
    const cprim_context own = forcing(survey->context, survey->algorithm, runner->tuning);
    const cprim_context holder = forcing(survey->context, survey->algorithm, race->holder);
    for (int at = 0; at < survey->workloads.count; at++) {
        const struct workload *const workload = &survey->workloads.list[at];
        if (!runs(runner, at)) continue;
        order_stage_kernels(workload);
        if (race->holder) order_kernels(&holder, survey->algorithm, workload);
        if (!order_kernels(&own, survey->algorithm, workload)) stop(runner, UNFIT, at);
    }
}

/* The two take turns, so that a change of the clock rate meets both. */
static cprim_status measure(const struct race *race, nv_executable holder, nv_executable graph, struct runner *runner,
                            int workload) {
    double own[MAX_REPLAYS], other[MAX_REPLAYS];
    bool is_right = false;
    TRY(replay(graph, own));
    TRY(check_result(&is_right));
    if (!is_right) {
        stop(runner, WRONG, workload);
        return CPRIM_OK;
    }
    for (int turn = 0; turn < race->replays; turn++) {
        if (race->holder) TRY(time_call(holder, &other[turn]));
        TRY(time_call(graph, &own[turn]));
    }
    runner->microseconds[workload] = (float)median(own, race->replays);
    runner->ratios[workload] =
        race->holder ? (float)(runner->microseconds[workload] / median(other, race->replays)) : 1;
    if (runner->ratios[workload] > race->worst_ratio) stop(runner, TOO_SLOW, workload);
    return CPRIM_OK;
}

/* The most that the holder or a runner needs. */
static size_t scratch_for(const struct race *race, struct runner *const *runners, int count, int number) {
    const struct survey *const survey = race->survey;
    const struct workload *const workload = &survey->workloads.list[number];
    cprim_context forced = forcing(survey->context, survey->algorithm, race->holder);
    size_t most = 0, bytes = 0;
    if (race->holder) require(prepare(&forced, survey->algorithm, workload, &most));
    for (int at = 0; at < count; at++) {
        if (!runs(runners[at], number)) continue;
        forced = forcing(survey->context, survey->algorithm, runners[at]->tuning);
        if (prepare(&forced, survey->algorithm, workload, &bytes) == CPRIM_OK)
            most = max_size(most, bytes);
        else
            stop(runners[at], UNFIT, number);
    }
    return most;
}

static void run_workload(const struct race *race, struct runner *const *runners, int count, int number) {
    static cprim_context cpu;
    const struct survey *const survey = race->survey;
    const struct workload *const workload = &survey->workloads.list[number];
    cprim_context holder = forcing(survey->context, survey->algorithm, race->holder);
    nv_executable holder_graph = nullptr, graph = nullptr;
    set_stage(survey->algorithm, workload, scratch_for(race, runners, count, number), race->holder ? &holder : &cpu);
    if (race->holder) require(record_call(&holder, &holder_graph));
    for (int at = 0; at < count; at++) {
        if (!runs(runners[at], number)) continue;
        cprim_context own = forcing(survey->context, survey->algorithm, runners[at]->tuning);
        begin_risk(runners[at]->name, workload);
        if (record_call(&own, &graph) == CPRIM_OK) {
            if (measure(race, holder_graph, graph, runners[at], number) != CPRIM_OK) give_up();
            drop_recording(graph);
        } else {
            stop(runners[at], UNFIT, number);
        }
        end_risk();
    }
    if (race->holder) drop_recording(holder_graph);
}

void run_race(const struct race *race, struct runner *const *runners, int count) {
    for (int at = 0; at < count; at++) order_runner(race, runners[at]);
    compile_orders(race->survey->context);
    for (int at = 0; at < count; at++) order_runner(race, runners[at]); /* stops those that failed to compile */
    for (int number = 0; number < race->survey->workloads.count; number++) {
        bool is_wanted = false;
        for (int at = 0; at < count; at++) is_wanted |= runs(runners[at], number);
        if (is_wanted) run_workload(race, runners, count, number);
    }
}

double score_of(const struct runner *runner) {
    double sum = 0;
    for (int at = 0; at < MAX_WORKLOADS; at++) sum += runner->workloads.has[at] ? log((double)runner->ratios[at]) : 0;
    return exp(sum / (double)max_i64(size_of_set(&runner->workloads), 1));
}
