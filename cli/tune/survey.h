/* The workloads that a GPU has room for, and which of them each knob of a tuning reaches. The library's own planning
 * decides that, so nothing here knows how a row is chosen. */
#ifndef CPRIM_TUNE_SURVEY_H
#define CPRIM_TUNE_SURVEY_H

#include "kernels.h"
#include "tables.h"

struct workload_set {
    bool has[MAX_WORKLOADS];
};

struct survey {
    const cprim_context *context;
    const struct algorithm *algorithm;
    struct tables *tables;
    struct workloads workloads;
    struct needs needs[MAX_WORKLOADS]; /* under the compiled tuning */
    struct workload_set reach[MAX_KNOBS];
};

struct survey *make_survey(const cprim_context *context, const struct algorithm *algorithm,
                           const struct tuned_gpu *entry);
void free_survey(struct survey *survey);

void list_needs(const struct survey *survey, const struct tuning *tuning, struct needs *needs);

/* What the row that starts with this knob reaches. */
struct workload_set reach_of_row(const struct survey *survey, int knob);

/* Few workloads that together reach every knob that any does. */
struct workload_set cover_rows(const struct survey *survey);

int size_of_set(const struct workload_set *set);
void add_set(struct workload_set *set, const struct workload_set *other);

i64 bytes_read(const struct workload *workload);

#endif
