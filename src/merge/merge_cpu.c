/* The CPU back end of the merge and the merge sort. Threads take stretches of the output, found by the merge path. */
#include "merge/merge.h"

#include "core/error.h"
#include "core/threads.h"
#include "tuning/merge.h"

#define ITEM_BYTES 8
#include "simt/key.h"

#include <stdlib.h>

struct span {
    char *keys, *values;
    i64 count;
};

static inline struct span part_of(const struct merge_job *job, struct span span, i64 begin, i64 end) {
    const size_t key = job->type.key.bytes, value = job->type.value.bytes;
    if (begin) span = (struct span){span.keys + begin * key, value ? span.values + begin * value : nullptr, 0};
    span.count = end - begin;
    return span;
}

static struct span span_of(struct pairs pairs, i64 count) { return (struct span){pairs.keys, pairs.values, count}; }

/* The key's size comes as a parameter, so that loops can be compiled for it. */
HOT bool precedes(const struct merge_job *job, const char *a, const char *b, u32 bytes) {
    const char *const first = job->type.order.smallest ? b : a, *const second = job->type.order.smallest ? a : b;
    if (job->less) return job->less->less(first, second, job->less->data);
    const u32 top = min_u32(bytes, sizeof(u64)), low = bytes - top;
    const struct order order = top_order(job->type.order, top);
    const u64 top_first = ascending_key_of(top_bits(first + low, top), order);
    const u64 top_second = ascending_key_of(top_bits(second + low, top), order);
    return top_first < top_second || (low && top_first == top_second && top_bits(first, top) < top_bits(second, top));
}

static void copy_span(const struct merge_job *job, struct span destination, struct span source) {
    if (!source.count) return;
    memmove(destination.keys, source.keys, source.count * job->type.key.bytes);
    if (job->type.value.bytes) memmove(destination.values, source.values, source.count * job->type.value.bytes);
}

HOT void merge_for(const struct merge_job *job, struct span a, struct span b, struct span merged, u32 bytes) {
    const size_t value = job->type.value.bytes;
    i64 from_a = 0, from_b = 0;
    const bool in_order = !a.count || !b.count || !precedes(job, b.keys, a.keys + (a.count - 1) * bytes, bytes);
    while (!in_order && from_a < a.count && from_b < b.count) {
        const char *const key_a = a.keys + from_a * bytes, *const key_b = b.keys + from_b * bytes;
        const bool takes_b = precedes(job, key_b, key_a, bytes);
        copy_item(merged.keys + (from_a + from_b) * bytes, takes_b ? key_b : key_a, bytes);
        if (value)
            copy_item(merged.values + (from_a + from_b) * value,
                      takes_b ? b.values + from_b * value : a.values + from_a * value, value);
        from_a += !takes_b;
        from_b += takes_b;
    }
    copy_span(job, part_of(job, merged, from_a + from_b, 0), part_of(job, a, from_a, a.count));
    copy_span(job, part_of(job, merged, a.count + from_b, 0), part_of(job, b, from_b, b.count));
}

static void merge_serially(const struct merge_job *job, struct span a, struct span b, struct span merged) {
    switch (job->type.key.bytes) {
    case 1: merge_for(job, a, b, merged, 1); break;
    case 2: merge_for(job, a, b, merged, 2); break;
    case 4: merge_for(job, a, b, merged, 4); break;
    case 8: merge_for(job, a, b, merged, 8); break;
    default: merge_for(job, a, b, merged, job->type.key.bytes);
    }
}

/* Halving within what is left keeps every item in one part, whatever the comparison says. */
static void merge_spans(const struct merge_job *job, struct span a, struct span b, struct span merged, int threads) {
    const i64 count = a.count + b.count, rank = count / 2;
    if (threads == 1 || rank < MERGE_CPU_PART) {
        merge_serially(job, a, b, merged);
        return;
    }
    const u32 bytes = job->type.key.bytes;
    i64 low = max_i64(0, rank - b.count), high = min_i64(rank, a.count);
    while (low < high) {
        const i64 probe = (low + high) / 2;
        if (precedes(job, b.keys + (rank - 1 - probe) * bytes, a.keys + probe * bytes, bytes))
            high = probe;
        else
            low = probe + 1;
    }
#pragma omp task
    merge_spans(job, part_of(job, a, 0, low), part_of(job, b, 0, rank - low), merged, threads);
    merge_spans(job, part_of(job, a, low, a.count), part_of(job, b, rank - low, b.count),
                part_of(job, merged, rank, count), threads);
}

static void insert_items(const struct merge_job *job, struct span items, struct span spare) {
    const u32 bytes = job->type.key.bytes;
    for (i64 at = 1; at < items.count; at++) {
        i64 place = at;
        while (place > 0 && precedes(job, items.keys + at * bytes, items.keys + (place - 1) * bytes, bytes)) place--;
        if (place == at) continue;
        copy_span(job, spare, part_of(job, items, at, at + 1));
        copy_span(job, part_of(job, items, place + 1, 0), part_of(job, items, place, at));
        copy_span(job, part_of(job, items, place, 0), part_of(job, spare, 0, 1));
    }
}

/* Leaves the input's items in `sorted`. Either of the other two may be the input. */
static void sort_span(const struct merge_job *job, struct span input, struct span sorted, struct span spare,
                      int threads) {
    const i64 count = input.count, half = count / 2;
    if (count <= MERGE_CPU_INSERTION) {
        copy_span(job, sorted, input);
        insert_items(job, part_of(job, sorted, 0, count), spare);
        return;
    }
    const struct span a = part_of(job, spare, 0, half), b = part_of(job, spare, half, count);
    if (threads == 1 || half < MERGE_CPU_PART) {
        sort_span(job, part_of(job, input, 0, half), a, sorted, 1);
        sort_span(job, part_of(job, input, half, count), b, part_of(job, sorted, half, count), 1);
        merge_serially(job, a, b, sorted);
        return;
    }
#pragma omp task
    sort_span(job, part_of(job, input, 0, half), a, sorted, threads);
    sort_span(job, part_of(job, input, half, count), b, part_of(job, sorted, half, count), threads);
#pragma omp taskwait
#pragma omp taskgroup
    merge_spans(job, a, b, sorted, threads);
}

static void run_job(const struct merge_job *job, struct span spare, int threads) {
    const struct merge_pass *const whole = &job->whole;
    const struct span output = span_of(whole->destination, whole->count);
    if (job->sorts)
        sort_span(job, span_of(whole->source, whole->count), output, spare, threads);
    else
        merge_spans(job, span_of(whole->source, whole->run), span_of(whole->second, whole->count - whole->run), output,
                    threads);
}

cprim_status cprim_merge_cpu(const cprim_context *, void *own) {
    const struct merge_job *const job = own;
    const i64 count = job->whole.count;
    struct span spare = {nullptr, nullptr, count};
    if (job->sorts) {
        size_t bytes = 0;
        reserve_scratch(&bytes, count, job->type.key.bytes);
        const size_t values = reserve_scratch(&bytes, count, job->type.value.bytes);
        spare.keys =
            aligned_alloc(CPRIM_MAX_STRUCT_BYTES, bytes); /* the comparison may count on its type's alignment */
        if (!spare.keys)
            return FAIL(CPRIM_OUT_OF_MEMORY, "no host memory for the %zu bytes that the sort needs", bytes);
        spare.values = spare.keys + values;
    }
    const int threads = count >= 2 * MERGE_CPU_PART ? cprim_cpu_threads() : 1;
    if (threads == 1) {
        run_job(job, spare, 1);
    } else {
#pragma omp parallel num_threads(threads)
#pragma omp single
        run_job(job, spare, threads);
    }
    free(spare.keys);
    return CPRIM_OK;
}
