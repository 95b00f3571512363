/* Sorting on the CPU an input that is a few sorted runs, by merging them. */
#include "sort/cpu.h"

#include <cprim/merge.h>

/* The call cannot fail: the sort has checked the same arrays, and the values are only bytes to it. */
static void merge_pair(const struct sort_job *job, struct columns source, struct columns destination, i64 begin,
                       i64 middle, i64 end) {
    const size_t key = job->type.key.bytes, value = job->type.value.bytes;
    cprim_merge_args args = {.key_type = job->type.key.type,
                             .a = (char *)source.keys + begin * key,
                             .b = (char *)source.keys + middle * key,
                             .a_count = middle - begin,
                             .b_count = end - middle,
                             .merged_keys = (char *)destination.keys + begin * key,
                             .descending = job->type.order.smallest};
    if (value) {
        args.value_type = CPRIM_STRUCT;
        args.value_struct = (cprim_struct){"value", value, 1};
        args.a_values = (char *)source.values + begin * value;
        args.b_values = (char *)source.values + middle * value;
        args.merged_values = (char *)destination.values + begin * value;
    }
    cprim_merge(&(cprim_context){}, &args);
}

void cprim_sort_merge_runs(const struct sort_job *job, struct node node, i64 *ends, int runs) {
    cprim_sort_number(job, node, false);
    for (; runs > 1; runs = (runs + 1) / 2) {
        const enum sort_buffer destination = other_buffer(job, node.buffer);
        i64 begin = node.begin;
        for (int run = 0; run < runs; run += 2) {
            const i64 end = ends[run + (run + 1 < runs)];
            merge_pair(job, job->params.buffers[node.buffer], job->params.buffers[destination], begin, ends[run], end);
            ends[run / 2] = begin = end;
        }
        node.buffer = destination;
    }
    cprim_sort_copy(job, node, false);
}
