/* Work on the CPU in chunks, each of which needs a summary of those before it. */
#ifndef CPRIM_CORE_CHUNKS_H
#define CPRIM_CORE_CHUNKS_H

#include "simt/base.h"

#include <stddef.h>

/* Each chunk goes through these, with `notes` of its own. */
struct chunk_steps {
    size_t notes_bytes, notes_alignment;
    void (*survey)(const void *job, i64 chunk, void *notes);
    void (*take_turn)(void *job, void *notes); /* for one chunk at a time, in their order */
    void (*finish)(const void *job, i64 chunk, void *notes);
};

/* How many threads are worth using for so many items. */
int cprim_threads_for(i64 items);

/* `notes` has room for those of one chunk. */
void cprim_run_chunks(const struct chunk_steps *steps, void *job, i64 chunks, int threads, void *notes);

#endif
