/* The CPU's loops that look at no key. */
#include "sort/cpu.h"

#include "core/loops.h"

HOT void number_as(void *indices, struct node node, i64 index, i64 step, u32 bytes) {
    for (i64 at = node.begin; at < node.end; at++, index += step) put_index(indices, at, index, bytes);
}

VECTORISED static void number_items(void *indices, struct node node, i64 index, i64 step, u32 bytes) {
    if (bytes == sizeof(i64))
        number_as(indices, node, index, step, sizeof(i64));
    else
        number_as(indices, node, index, step, sizeof(i32));
}

void cprim_sort_number(const struct sort_job *job, struct node node, bool reversed) {
    if (!job->has_indices || node.buffer != INPUT_BUFFER) return;
    const i64 index = first_index(job, node) + (reversed ? node.end - node.begin - 1 : 0);
    number_items(job->args.indices, node, index, reversed ? -1 : 1, job->type.value.bytes);
}

HOT void reverse_as(char *restrict to, const char *restrict from, i64 count, size_t bytes) {
    for (i64 at = 0; at < count; at++) memcpy(to + at * bytes, from + (count - 1 - at) * bytes, bytes);
}

VECTORISED static void reverse_items(char *to, const char *from, i64 count, size_t bytes) {
    switch (bytes) {
    case 2: reverse_as(to, from, count, 2); break;
    case 4: reverse_as(to, from, count, 4); break;
    case 8: reverse_as(to, from, count, 8); break;
    default: reverse_as(to, from, count, bytes);
    }
}

static void copy_column(char *output, char *spare, const char *source, struct node node, size_t bytes, bool reversed) {
    const size_t skipped = node.begin * bytes;
    if (reversed) {
        char *const destination = source == output ? spare : output;
        reverse_items(destination + skipped, source + skipped, node.end - node.begin, bytes);
        source = destination;
    }
    if (source != output) memcpy(output + skipped, source + skipped, (node.end - node.begin) * bytes);
}

void cprim_sort_copy(const struct sort_job *job, struct node node, bool reversed) {
    const struct columns *const buffers = job->params.buffers;
    const struct columns source = buffers[node.buffer], output = buffers[OUTPUT_BUFFER], spare = buffers[SPARE_BUFFER];
    if (job->params.wants_keys) copy_column(output.keys, spare.keys, source.keys, node, job->type.key.bytes, reversed);
    if (job->has_indices && node.buffer == INPUT_BUFFER)
        cprim_sort_number(job, node, reversed);
    else if (job->type.value.bytes)
        copy_column(output.values, spare.values, source.values, node, job->type.value.bytes, reversed);
}
