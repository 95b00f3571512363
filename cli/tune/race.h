/* Checks and times tunings against another. */
#ifndef CPRIM_TUNE_RACE_H
#define CPRIM_TUNE_RACE_H

#include "guard.h"
#include "survey.h"

enum verdict { RUNNING, TOO_SLOW, UNFIT, WRONG };

struct runner {
    const void *tuning;
    char name[MAX_RISK_NAME]; /* of a candidate */
    struct workload_set workloads;
    enum verdict verdict; /* only those that are RUNNING take part */
    int stopped_at;       /* the workload of any other verdict */
    float microseconds[MAX_WORKLOADS], ratios[MAX_WORKLOADS];
};

struct race {
    const struct survey *survey;
    const void *holder; /* the tuning to compare with; or null for no ratios, and the results of the CPU */
    int replays;        /* up to MAX_REPLAYS; their median counts */
    double worst_ratio; /* that a runner may have on one workload */
};

enum { MAX_REPLAYS = 15 };

/* For compile_orders, which run_race does anyway. */
void order_runner(const struct race *race, struct runner *runner);

void run_race(const struct race *race, struct runner *const *runners, int count);

/* The geometric mean of its ratios. */
double score_of(const struct runner *runner);

#endif
