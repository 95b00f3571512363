/* The checks on each copy, for lists that the host can read. */
#include "copy/copy.h"

#include "core/error.h"
#include "cuda/gpu.h"

#include <stdio.h>
#include <stdlib.h>

struct span {
    u64 begin, end;
    i64 copy;
    bool written;
};

static const char *side_of(const struct span *span) { return span->written ? "destination" : "source"; }

static cprim_status check_reach(const struct gpu *gpu, const struct span *span, const char *name, void *stream) {
    struct buffers buffers;
    buffers.count = 0;
    TRY(cprim_add_buffer(&buffers, name, (const void *)span->begin, 1,
                         &(struct extent){(i64)(span->end - span->begin), 1}, 1, READ));
    return gpu ? cprim_gpu_check_reach(gpu, &buffers, stream) : CPRIM_OK;
}

/* A name costs more than the check, so only a failure is repeated with one. */
static cprim_status check_span(const struct gpu *gpu, const struct span *span, void *stream) {
    if (check_reach(gpu, span, "", stream) == CPRIM_OK) return CPRIM_OK;
    char name[64];
    snprintf(name, sizeof name, "the %s of copy %lld", side_of(span), span->copy);
    return check_reach(gpu, span, name, stream);
}

static int by_begin(const void *left, const void *right) {
    const u64 a = ((const struct span *)left)->begin, b = ((const struct span *)right)->begin;
    return (a > b) - (a < b);
}

static cprim_status check_apart(struct span *spans, size_t count) {
    qsort(spans, count, sizeof *spans, by_begin);
    struct span farthest = {}, farthest_written = {};
    for (const struct span *span = spans; span < spans + count; span++) {
        const struct span *const other = span->written ? &farthest : &farthest_written;
        if (span->begin < other->end)
            return INVALID("the %s of copy %lld overlaps the %s of copy %lld", side_of(span), span->copy,
                           side_of(other), other->copy);
        if (span->end > farthest.end) farthest = *span;
        if (span->written) farthest_written = *span;
    }
    return CPRIM_OK;
}

static cprim_status check_spans(const struct gpu *gpu, const struct batch *batch, struct span *spans, void *stream) {
    size_t count = 0;
    for (i64 index = 0; index < batch->count; index++) {
        const struct copy copy = copy_at(batch, index);
        if (copy.bytes == 0) continue;
        spans[count++] = (struct span){copy.destination, copy.destination + (u64)copy.bytes, index, true};
        if (copy.source != copy.destination)
            spans[count++] = (struct span){copy.source, copy.source + (u64)copy.bytes, index, false};
    }
    for (size_t at = 0; at < count; at++) TRY(check_span(gpu, &spans[at], stream));
    return check_apart(spans, count);
}

cprim_status cprim_check_copies(const struct gpu *gpu, const struct batch *batch, void *stream) {
    struct span *const spans = reallocarray(nullptr, (size_t)batch->count, 2 * sizeof *spans);
    if (!spans) return FAIL(CPRIM_OUT_OF_MEMORY, "no host memory to check %lld copies", batch->count);
    const cprim_status status = check_spans(gpu, batch, spans, stream);
    free(spans);
    return status;
}
