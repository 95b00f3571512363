#include "core/chunks.h"

#include "core/threads.h"
#include "tuning/fold_cpu.h"

#include <stdlib.h>

int cprim_threads_for(i64 items) {
    const i64 worthwhile = items / FOLD_CHUNK_ITEMS / FOLD_CHUNKS_PER_THREAD;
    return worthwhile > 1 ? (int)min_i64(worthwhile, cprim_cpu_threads()) : 1;
}

/* Threads meet twice in a round of many chunks. If they met at each, as under `omp ordered`, a thread without a
 * core of its own would cost a time slice for each. */
static void run_rounds(const struct chunk_steps *steps, void *job, i64 chunks, int threads, char *notes) {
    for (i64 first = 0; first < chunks; first += FOLD_MAX_CHUNKS) {
        const i64 count = min_i64(chunks - first, FOLD_MAX_CHUNKS);
#pragma omp parallel for schedule(static) num_threads(threads)
        for (i64 at = 0; at < count; at++) steps->survey(job, first + at, notes + at * steps->notes_bytes);
        for (i64 at = 0; at < count; at++) steps->take_turn(job, notes + at * steps->notes_bytes);
#pragma omp parallel for schedule(static) num_threads(threads)
        for (i64 at = 0; at < count; at++) steps->finish(job, first + at, notes + at * steps->notes_bytes);
    }
}

void cprim_run_chunks(const struct chunk_steps *steps, void *job, i64 chunks, int threads, void *notes) {
    char *const all_notes =
        threads > 1 ? aligned_alloc(steps->notes_alignment, min_i64(chunks, FOLD_MAX_CHUNKS) * steps->notes_bytes)
                    : nullptr;
    if (all_notes) {
        run_rounds(steps, job, chunks, threads, all_notes);
        free(all_notes);
        return;
    }
    for (i64 chunk = 0; chunk < chunks; chunk++) {
        steps->survey(job, chunk, notes);
        steps->take_turn(job, notes);
        steps->finish(job, chunk, notes);
    }
}
