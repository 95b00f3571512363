#include "survey.h"

#include "fail.h"
#include "random.h"

#include <stdlib.h>
#include <string.h>

enum { MEMORY_PER_BYTE = 12 }; /* a second output to compare with, scratch, and inputs that are kept */
enum { MODEST_BYTES = 40 << 20 };

int size_of_set(const struct workload_set *set) {
    int size = 0;
    for (int at = 0; at < MAX_WORKLOADS; at++) size += set->has[at];
    return size;
}

void add_set(struct workload_set *set, const struct workload_set *other) {
    for (int at = 0; at < MAX_WORKLOADS; at++) set->has[at] |= other->has[at];
}

i64 bytes_read(const struct workload *workload) {
    i64 bytes = 0;
    for (int at = 0; at < MAX_INPUTS; at++) bytes += input_bytes(workload->inputs[at]);
    return bytes;
}

static void drop_too_large(struct workloads *workloads, const struct gpu *gpu) {
    int kept = 0;
    for (const struct workload *workload = workloads->list; workload < workloads->list + workloads->count; workload++) {
        i64 bytes = bytes_read(workload);
        for (int at = 0; at < MAX_OUTPUTS; at++) bytes += workload->output_bytes[at];
        if ((size_t)bytes * MEMORY_PER_BYTE <= gpu->memory_bytes) workloads->list[kept++] = *workload;
    }
    workloads->count = kept;
}

void list_needs(const struct survey *survey, const struct tuning *tuning, struct needs *needs) {
    const cprim_context forced = forcing(survey->context, survey->algorithm, tuning);
    for (int at = 0; at < survey->workloads.count; at++)
        needs[at] = needs_of(&forced, survey->algorithm, &survey->workloads.list[at]);
}

/* If any choice changes what a workload needs, one of the two extremes does. */
static void find_reach(struct survey *survey, int number) {
    const struct knob *const knob = &survey->tables->knobs[number];
    const u32 extremes[] = {knob->parameter->choices[0], knob->parameter->choices[knob->parameter->choice_count - 1]};
    struct tuning changed;
    struct needs needs[MAX_WORKLOADS];
    copy_tuning(survey->tables, &survey->tables->compiled, &changed);
    for (int end = 0; end < 2; end++) {
        *value_in(&changed, knob) = extremes[end];
        list_needs(survey, &changed, needs);
        for (int at = 0; at < survey->workloads.count; at++)
            survey->reach[number].has[at] |= !same_needs(needs[at], survey->needs[at]);
    }
}

struct workload_set reach_of_row(const struct survey *survey, int knob) {
    struct workload_set set = {};
    for (const int end = row_end(survey->tables, knob); knob < end; knob++) add_set(&set, &survey->reach[knob]);
    return set;
}

/* A knob that only a launch reads is taken to reach what its row does, and in the tuning's own struct everything. */
static void widen_hidden_reach(struct survey *survey) {
    const struct tables *const tables = survey->tables;
    for (int first = 0; first < tables->knob_count; first = row_end(tables, first)) {
        struct workload_set row = reach_of_row(survey, first);
        if (tables->knobs[first].table == tables->list) memset(row.has, true, (size_t)survey->workloads.count);
        for (int knob = first; knob < row_end(tables, first); knob++)
            if (!size_of_set(&survey->reach[knob])) survey->reach[knob] = row;
    }
}

struct survey *make_survey(const cprim_context *context, const struct algorithm *algorithm,
                           const struct tuned_gpu *entry) {
    struct survey *const survey = memset(allocate(sizeof *survey), 0, sizeof *survey);
    survey->context = context;
    survey->algorithm = algorithm;
    survey->tables = read_tables(algorithm, entry);
    algorithm->list_workloads(&survey->workloads);
    drop_too_large(&survey->workloads, context->gpu);
    list_needs(survey, &survey->tables->compiled, survey->needs);
#pragma omp parallel for schedule(dynamic)
    for (int knob = 0; knob < survey->tables->knob_count; knob++) find_reach(survey, knob);
    widen_hidden_reach(survey);
    return survey;
}

void free_survey(struct survey *survey) {
    free_tables(survey->tables);
    free(survey);
}

/* Large workloads come last. The others are shuffled, so that types and patterns vary, but alike for every tuning. */
static u64 rank_in_cover(const struct survey *survey, int number) {
    return max_size((size_t)bytes_read(&survey->workloads.list[number]), MODEST_BYTES) + mixed((u64)number) % 1024;
}

struct workload_set cover_rows(const struct survey *survey) {
    struct workload_set cover = {};
    for (const struct workload_set *reach = survey->reach; reach < survey->reach + survey->tables->knob_count;
         reach++) {
        int first = -1;
        bool is_covered = false;
        for (int at = 0; at < survey->workloads.count; at++) {
            if (!reach->has[at]) continue;
            is_covered |= cover.has[at];
            if (first < 0 || rank_in_cover(survey, at) < rank_in_cover(survey, first)) first = at;
        }
        if (first >= 0 && !is_covered) cover.has[first] = true;
    }
    return cover;
}
