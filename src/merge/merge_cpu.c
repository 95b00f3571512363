/* The CPU back end of the merge and the merge sort. Threads take stretches of the output, found by the merge path. */
#include "merge/cpu.h"

#include "core/error.h"
#include "core/threads.h"
#include "tuning/merge.h"

#include <stdlib.h>

static struct span span_of(struct pairs pairs, i64 count) { return (struct span){pairs.keys, pairs.values, count}; }

/* Halves the merge for other threads. */
static void merge_spans(const struct merge_job *job, struct span a, struct span b, struct span merged, int threads) {
    const i64 count = a.count + b.count, rank = count / 2;
    if (threads == 1 || rank < MERGE_CPU_PART) {
        cprim_merge_serially(job, a, b, merged);
        return;
    }
    const i64 low = cprim_share_of_a(job, a, b, rank);
    const struct span first_a = part_of(job, a, 0, low), first_b = part_of(job, b, 0, rank - low);
#pragma omp task
    merge_spans(job, first_a, first_b, merged, threads);
    merge_spans(job, part_of(job, a, low, a.count), part_of(job, b, rank - low, b.count),
                part_of(job, merged, rank, count), threads);
}

static void insert_items(const struct merge_job *job, struct span items, struct span spare) {
    const u32 bytes = job->type.key.bytes;
    for (i64 at = 1; at < items.count; at++) {
        i64 place = at;
        while (place > 0 && cprim_merge_precedes(job, items.keys + at * bytes, items.keys + (place - 1) * bytes))
            place--;
        if (place == at) continue;
        cprim_copy_span(job, spare, part_of(job, items, at, at + 1));
        cprim_copy_span(job, part_of(job, items, place + 1, 0), part_of(job, items, place, at));
        cprim_copy_span(job, part_of(job, items, place, 0), part_of(job, spare, 0, 1));
    }
}

/* Leaves the input's items in `sorted`. Either of the other two may be the input. */
static void sort_span(const struct merge_job *job, struct span input, struct span sorted, struct span spare,
                      int threads) {
    const i64 count = input.count, half = count / 2;
    if (count <= MERGE_CPU_INSERTION) {
        cprim_copy_span(job, sorted, input);
        insert_items(job, part_of(job, sorted, 0, count), spare);
        return;
    }
    const struct span a = part_of(job, spare, 0, half), b = part_of(job, spare, half, count);
    if (threads == 1 || half < MERGE_CPU_PART) {
        sort_span(job, part_of(job, input, 0, half), a, sorted, 1);
        sort_span(job, part_of(job, input, half, count), b, part_of(job, sorted, half, count), 1);
        cprim_merge_serially(job, a, b, sorted);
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
        TRY(cprim_allocate_spare(bytes, CPRIM_MAX_STRUCT_BYTES, &spare.keys)); /* for any comparison's type */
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
