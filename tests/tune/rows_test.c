/* Usage: tune_rows_test [ALGORITHM...]
 * Each row of this architecture's tables is reached by one of the tuner's cases, compiles, and fits the GPU. */
#include "calls.h"
#include "expect.h"
#include "survey.h"

#include <string.h>

static int count_unreached(const struct survey *survey) {
    int count = 0;
    for (int first = 0; first < survey->tables->knob_count; first = row_end(survey->tables, first)) {
        const struct knob *const knob = &survey->tables->knobs[first];
        const struct workload_set reach = reach_of_row(survey, first);
        if (size_of_set(&reach)) continue;
        fprintf(stderr, "no case reaches row %d of %.*s\n", knob->cell->row, knob->table->text.name.length,
                knob->table->text.name.start);
        count++;
    }
    return count;
}

/* Every case must fit, and those that cover the rows are compiled. */
static int count_unfit(const struct survey *survey, const cprim_context *forced) {
    const struct workload_set cover = cover_rows(survey);
    for (int at = 0; at < survey->workloads.count; at++)
        if (cover.has[at]) order_kernels(forced, survey->algorithm, &survey->workloads.list[at]);
    compile_orders(survey->context);

    int count = 0;
    for (int at = 0; at < survey->workloads.count; at++) {
        const struct workload *const workload = &survey->workloads.list[at];
        if (cover.has[at] ? order_kernels(forced, survey->algorithm, workload)
                          : needs_of(forced, survey->algorithm, workload).fit)
            continue;
        fprintf(stderr, "%s, %s, %s: %s\n", survey->algorithm->name, workload->type, workload->name,
                cprim_last_error());
        count++;
    }
    return count;
}

static bool is_named(const struct algorithm *algorithm, char **names) {
    while (*names && strcmp(*names, algorithm->name) != 0) names++;
    return *names != nullptr;
}

int main(int argc, char **argv) {
    cprim_context *const context = open_gpu();
    context->gpu->memory_bytes = 80LL << 30; /* nothing runs, so no case is too large */
    int failures = 0, checked = 0;
    for (const struct algorithm *const *algorithm = all_algorithms; *algorithm; algorithm++) {
        if (argc > 1 && !is_named(*algorithm, argv + 1)) continue;
        const struct tuned_gpu *const entry = entry_for(*algorithm, context->gpu->architecture);
        EXPECT(context->gpu->architecture != 80 || entry->architecture == 80);
        EXPECT(context->gpu->architecture != 90 || entry->architecture == 90);
        struct survey *const survey = make_survey(context, *algorithm, entry);
        const cprim_context forced = forcing(context, *algorithm, entry->tuning);
        failures += count_unreached(survey) + count_unfit(survey, &forced);
        EXPECT(!(*algorithm)->is_valid || (*algorithm)->is_valid(entry->tuning));
        EXPECT(!(*algorithm)->keeps_promises || (*algorithm)->keeps_promises(&forced));
        free_survey(survey);
        checked++;
    }
    EXPECT(argc == 1 || checked == argc - 1);
    cprim_context_destroy(context);
    return failures > 0;
}
