/* What the host tells the kernels. */
#ifndef CPRIM_LU_KERNELS_PARAMS_H
#define CPRIM_LU_KERNELS_PARAMS_H

#include "lu/kernels/problem.h"

/* An operation is target = (target - the sum of its terms) * scale. It has pairs of indices, of 16 bits where that is
 * enough: first the target and the scale, then the left and the right factor of each term. The scale and the left
 * factors are slots, and the others places in the workspace. An index of all ones marks an absent term, an absent scale
 * or an idle lane. A scale of one less asks for the reciprocal of the result. */
enum { TARGET = 0, SCALE = 1, TERMS = 3, OPERATION_INDICES = 2 + 2 * TERMS };
FN u32 left_of(u32 term) { return 2 + 2 * term; }
FN u32 right_of(u32 term) { return 3 + 2 * term; }

/* The last pivots have the longest sums, which would leave most lanes waiting. So each has a cell in which half of its
 * terms are summed from zero. Those cells follow the diagonal in the workspace, and one more holds -1 to add them. */
enum { SPLIT_PIVOTS = 2, SUMMING_CELLS = SPLIT_PIVOTS + 1 };

/* In the test of growth, an operation is only pairs. For each of its pivots, a lane has first the entries of that row
 * of U, two to a pair. Then each pair is a multiplier below the pivot, and the cell by the pivot of that multiplier's
 * row. No index is absent, which saves instructions: the last slot, which is 0, fills the gaps. */
enum { PAIRS = OPERATION_INDICES / 2 };

/* Kernels read ahead of the step they run, so this many idle steps follow a program. */
enum { SPARE_STEPS = 24 };

/* One operation per lane in each step. Those of a step do not depend on each other. */
struct lu_program {
    const void *operations;
    u32 steps, lanes;
};

struct lu_params {
    struct lu_problem problem;
    struct lu_program program;
    struct lu_program screen; /* only reads: a pivot's first diagonal as target, its slot as scale, and its terms */
    struct lu_program growth;
    struct lu_program forward, backward; /* for a solve after factoring */
    u32 forwarded_sides;                 /* 1 if `program` takes the first of those forward, or else 0 */
    void *workspaces;                    /* one per team, if they outgrow shared memory */
    u32 prefetch_tiles;                  /* how far ahead of its own tile a team starts reading values into the cache */
    u32 staggered_tiles, stagger_cycles;
};

#endif
