#include "report.h"

#include <stdio.h>
#include <string.h>

enum { LEAST_WIDTH = 7 };

struct labels {
    int count;
    const char *list[MAX_WORKLOADS];
};

static void add_label(struct labels *labels, const char *label) {
    for (int at = 0; at < labels->count; at++)
        if (strcmp(labels->list[at], label) == 0) return;
    labels->list[labels->count++] = label;
}

static int width_of(const char *type) { return 2 + (int)max_i64(LEAST_WIDTH, (i64)strlen(type)); }

static void print_cell(const struct workloads *workloads, const struct runner *runner, enum figure figure,
                       const char *type, const char *name) {
    for (int at = 0; at < workloads->count; at++) {
        if (!runner->workloads.has[at] || strcmp(workloads->list[at].type, type) != 0 ||
            strcmp(workloads->list[at].name, name) != 0)
            continue;
        if (figure == MICROSECONDS)
            printf("%*.1f", width_of(type), runner->microseconds[at]);
        else
            printf("%+*.1f%%", width_of(type) - 1, 100 * (runner->ratios[at] - 1));
        return;
    }
    printf("%*s", width_of(type), ".");
}

void print_table(const struct workloads *workloads, const struct runner *runner, enum figure figure) {
    struct labels types = {}, names = {};
    int width = 0;
    for (int at = 0; at < workloads->count; at++) {
        if (!runner->workloads.has[at]) continue;
        add_label(&types, workloads->list[at].type);
        add_label(&names, workloads->list[at].name);
        width = (int)max_i64(width, (i64)strlen(workloads->list[at].name));
    }
    printf("%*s", width, "");
    for (int type = 0; type < types.count; type++) printf("%*s", width_of(types.list[type]), types.list[type]);
    for (int name = 0; name < names.count; name++) {
        printf("\n%-*s", width, names.list[name]);
        for (int type = 0; type < types.count; type++)
            print_cell(workloads, runner, figure, types.list[type], names.list[name]);
    }
    puts("\n");
}
