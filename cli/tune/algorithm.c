#include "algorithm.h"

#include "fail.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

const struct algorithm *const all_algorithms[] = {
    &topk_algorithm,
    &reduce_algorithm,
    &segmented_reduce_algorithm,
    &scan_algorithm,
    &reduce_by_key_algorithm,
    &run_lengths_algorithm,
    &structs_algorithm,
    &sort_algorithm,
    &merge_algorithm,
    &transform_algorithm,
    &adjacent_difference_algorithm,
    &batch_copy_algorithm,
    &lu_algorithm,
    nullptr,
};

const struct algorithm *algorithm_named(const char *name) {
    char known[512] = "";
    for (const struct algorithm *const *at = all_algorithms; *at; at++) {
        if (strcmp((*at)->name, name) == 0 || ((*at)->other_name && strcmp((*at)->other_name, name) == 0)) return *at;
        snprintf(known + strlen(known), sizeof known - strlen(known), "%s%s", *known ? ", " : "", (*at)->name);
    }
    fail(EXIT_USAGE, "unknown algorithm '%s': use %s", name, known);
}

void add_workload(struct workloads *workloads, struct workload workload, const char *type, const char *name_format,
                  ...) {
    va_list arguments;
    va_start(arguments, name_format);
    vsnprintf(workload.name, MAX_LABEL, name_format, arguments);
    va_end(arguments);
    snprintf(workload.type, MAX_LABEL, "%s", type);
    for (const struct workload *other = workloads->list; other < workloads->list + workloads->count; other++)
        if (strcmp(other->name, workload.name) == 0 && strcmp(other->type, workload.type) == 0) return;
    if (workloads->count == MAX_WORKLOADS) fail(EXIT_FAILURE, "an algorithm has over %d cases", MAX_WORKLOADS);
    workloads->list[workloads->count++] = workload;
}

cprim_context forcing(const cprim_context *context, const struct algorithm *algorithm, const void *tuning) {
    cprim_context forced = {.gpu = context->gpu};
    memcpy((char *)&forced + algorithm->forced_at, (const void *)&tuning, sizeof tuning);
    return forced;
}
