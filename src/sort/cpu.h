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

/* Sorts a node of narrow integers on one thread if it suits that, and says whether it did. */
bool cprim_sort_narrow(const struct sort_job *job, struct node node);

#endif
