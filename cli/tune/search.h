/* A local search over the rows of a tuning. */
#ifndef CPRIM_TUNE_SEARCH_H
#define CPRIM_TUNE_SEARCH_H

#include "survey.h"

enum { MAX_TRIED = 1 << 16 };

/* All that outlives a process. It starts as zeros, but for the deadline. */
struct search_state {
    double deadline;
    bool has_begun;
    struct tuning best;
    float ratios[MAX_WORKLOADS]; /* of its time to that of the tuning that the search began with */
    int run, unfit, wrong, faults, kept;
    int tried_count, tried_before_round;
    u64 tried[MAX_TRIED]; /* hashes of rows */
    u64 random;
};

/* Improves state->best until the deadline, or until nothing near it is left to try. */
void search(const struct survey *survey, struct search_state *state);

#endif
