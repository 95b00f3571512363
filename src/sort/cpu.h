/* What the files of the sort's CPU back end share. */
#ifndef CPRIM_SORT_CPU_H
#define CPRIM_SORT_CPU_H

#include "sort/sort.h"

enum { BYTE_VALUES = 256 };

/* Items that belong in their own stretch of the output, and the buffer that they are in. */
struct node {
    i64 begin, end;
    enum sort_buffer buffer;
    int threads;
};

/* The index of the first item of a node in the input. */
static inline i64 first_index(const struct sort_job *job, struct node node) {
    return job->params.offsets.data ? node.begin : 0;
}

static inline enum sort_buffer other_buffer(const struct sort_job *job, enum sort_buffer buffer) {
    const bool in_output = buffer == OUTPUT_BUFFER || (buffer == INPUT_BUFFER && sorts_in_place(&job->params));
    return in_output ? SPARE_BUFFER : OUTPUT_BUFFER;
}

HOT void put_index(void *indices, i64 at, i64 index, u32 bytes) {
    if (bytes == sizeof(i64))
        ((i64 *)indices)[at] = index;
    else
        ((i32 *)indices)[at] = (i32)index;
}

/* Gives a node in the input its indices, if any. They start out in the output, and are then sorted as values are. */
void cprim_sort_number(const struct sort_job *job, struct node node, bool reversed);

/* Finishes a node whose items are in order, or all in the reverse. */
void cprim_sort_copy(const struct sort_job *job, struct node node, bool reversed);

/* Finishes a node that consists of `runs` sorted runs, which end at `ends`. Those are overwritten. */
void cprim_sort_merge_runs(const struct sort_job *job, struct node node, i64 *ends, int runs);

/* Sorts a node of narrow integers on one thread if it suits that, and says whether it did. */
bool cprim_sort_narrow(const struct sort_job *job, struct node node);

#endif
