/* Scans on the CPU. Each chunk is reduced, takes the total so far in its turn, and is then scanned. */
#include "scan/scan.h"

#include "core/chunks.h"
#include "core/fold.h"
#include "tuning/fold_cpu.h"

#include <string.h>

struct scanning {
    struct partial total;
    const struct operation *operation;
    const struct scan_params *params;
    bool exclusive;
};

static void survey(const void *job, i64 chunk, void *partial) {
    const struct scanning *const scanning = job;
    const i64 first = chunk * FOLD_CHUNK_ITEMS, end = first + FOLD_CHUNK_ITEMS;
    const bool is_last = end >= scanning->params->count; /* and so nothing needs its total */
    cprim_fold(scanning->operation, scanning->params->in, first, is_last ? first : end, partial);
}

/* Replaces the chunk's total with that of all before it. */
static void take_turn(void *job, void *partial) {
    struct scanning *const scanning = job;
    const struct partial before = scanning->total;
    cprim_append(scanning->operation, &scanning->total, partial);
    *(struct partial *)partial = before;
}

static void finish(const void *job, i64 chunk, void *before) {
    const struct scanning *const scanning = job;
    const struct operation *const operation = scanning->operation;
    const struct scan_params *const params = scanning->params;
    const i64 first = chunk * FOLD_CHUNK_ITEMS;
    cprim_scan_items(operation, (const char *)params->in + first * operation->in.bytes,
                     (char *)params->out + first * operation->out.bytes,
                     min_i64(FOLD_CHUNK_ITEMS, params->count - first), scanning->exclusive, before);
}

/* A scan waits for its additions, and meanwhile for memory. The reduction after it finds the items in the cache. */
static void scan_then_survey(struct scanning *scanning, i64 chunks) {
    for (i64 chunk = 0; chunk < chunks; chunk++) {
        struct partial notes = scanning->total;
        finish(scanning, chunk, &notes);
        survey(scanning, chunk, &notes);
        take_turn(scanning, &notes);
    }
}

cprim_status cprim_scan_cpu(const struct operation *operation, const struct scan_params *params, bool exclusive) {
    static const struct chunk_steps steps = {sizeof(struct partial), alignof(struct partial), survey, take_turn,
                                             finish};
    struct scanning scanning = {{.filled = params->has_initial}, operation, params, exclusive};
    struct partial notes;
    memcpy(scanning.total.value, &params->first, sizeof params->first);
    const i64 chunks = divide_up(params->count, FOLD_CHUNK_ITEMS);
    const int threads = cprim_threads_for(params->count);
    if (chunks == 1 || (threads == 1 && cprim_is_exact(operation))) /* chunks would change nothing */
        cprim_scan_items(operation, params->in, params->out, params->count, exclusive, &scanning.total);
    else if (threads == 1 && params->in != params->out)
        scan_then_survey(&scanning, chunks);
    else
        cprim_run_chunks(&steps, &scanning, chunks, threads, &notes);
    return CPRIM_OK;
}
