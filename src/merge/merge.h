/* What the files of the merge and the merge sort share. */
#ifndef CPRIM_MERGE_MERGE_H
#define CPRIM_MERGE_MERGE_H

#include "core/pairs.h"
#include "core/primitive.h"
#include "cuda/kernel.h"
#include "merge/kernels/params.h"
#include <cprim/merge.h>

struct merge_plan {
    const struct kernel *few, *check, *first, *cuts, *merge; /* those that the call needs */
    u32 first_tile, tile, slack;                             /* in items */
    u32 cut_lanes, lead;
    u32 levels, passes; /* of the sort: the doublings of its runs, and the passes among which they are shared */
    size_t list, spare_keys, spare_values; /* in scratch memory; the list has cuts, or the checksums of few.c */
};

struct merge_job {
    union {
        cprim_merge_args merge;
        cprim_merge_sort_args sort;
    } args;
    bool sorts;
    struct pair_type type;
    const cprim_function *less; /* null for the library's order */
    struct merge_pass whole;    /* a merge's only pass; for a sort, its input, output and count */
    struct merge_plan plan;
};

cprim_status cprim_merge_cpu(const cprim_context *context, void *own);
cprim_status cprim_merge_plan(const cprim_context *context, void *own, size_t *scratch_bytes);
cprim_status cprim_merge_launch(const cprim_context *context, void *own, char *scratch, void *stream);

#endif
