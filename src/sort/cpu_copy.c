/* The CPU's loops that look at no key. */
#include "sort/cpu.h"

#include "core/loops.h"

HOT void number_as(void *indices, struct node node, i64 index, i64 step, u32 bytes) {
    for (i64 at = node.begin; at < node.end; at++, index += step) write_index(indices, bytes == sizeof(i64), at, index);
}

VECTORISED static void number_items(void *indices, struct node node, i64 index, i64 step, u32 bytes) {
    if (bytes == sizeof(i64))
        number_as(indices, node, index, step, sizeof(i64));
    else
        number_as(indices, node, index, step, sizeof(i32));
}

static void number_node(const struct sort_job *job, struct node node, void *indices, bool reversed) {
    const i64 index = (reversed ? node.end - 1 : node.begin) - node.origin;
    number_items(indices, node, index, reversed ? -1 : 1, job->type.value.bytes);
}

void cprim_sort_number(const struct sort_job *job, struct node node) {
    if (job->has_indices && node.buffer == INPUT_BUFFER) number_node(job, node, job->args.indices, false);
}

HOT void reverse_as(char *restrict to, const char *restrict from, i64 count, size_t bytes) {
    for (i64 at = 0; at < count; at++) memcpy(to + at * bytes, from + (count - 1 - at) * bytes, bytes);
}

VECTORISED static void reverse_items(char *to, const char *from, i64 count, size_t bytes) {
    switch (bytes) {
    case 1: reverse_as(to, from, count, 1); break;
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

void cprim_sort_copy(const struct sort_job *job, struct node node, struct columns destination, bool reversed) {
    const struct columns source = job->params.buffers[node.buffer], spare = job->params.buffers[SPARE_BUFFER];
    if (node.begin == node.end) return;
    if (destination.keys) copy_column(destination.keys, spare.keys, source.keys, node, job->type.key.bytes, reversed);
    if (!destination.values || !job->type.value.bytes) return;
    if (job->has_indices && node.buffer == INPUT_BUFFER)
        number_node(job, node, destination.values, reversed);
    else
        copy_column(destination.values, spare.values, source.values, node, job->type.value.bytes, reversed);
}

void cprim_sort_finish(const struct sort_job *job, struct node node, bool reversed) {
    struct columns output = job->params.buffers[OUTPUT_BUFFER];
    if (!job->params.wants_keys) output.keys = nullptr;
    cprim_sort_copy(job, node, output, reversed);
}

void cprim_sort_copy_rows(const struct sort_job *job, struct node node, i64 length) {
    struct columns output = job->params.buffers[OUTPUT_BUFFER];
    if (!job->params.wants_keys) output.keys = nullptr;
    if (job->has_indices) {
        const size_t bytes = job->type.value.bytes, all = (node.end - node.begin) * bytes;
        char *const first = (char *)output.values + node.begin * bytes;
        number_items(output.values, node_within(node, node.begin, node.begin + length), 0, 1, bytes);
        for (size_t done = length * bytes; done < all; done *= 2)
            memcpy(first + done, first, min_u64(done, all - done));
        output.values = nullptr;
    }
    cprim_sort_copy(job, node, output, false);
}
