/* Batched copy on the CPU. Threads take small copies by the handful, and a part each of every large one. */
#include "copy/copy.h"

#include "core/error.h"
#include "core/loops.h"
#include "core/threads.h"
#include "tuning/batch_copy.h"

#include <omp.h>
#include <string.h>

static int threads_for(double bytes) {
    const double useful = bytes / COPY_BYTES_PER_THREAD;
    return useful < 1 ? 1 : useful < cprim_cpu_threads() ? (int)useful : cprim_cpu_threads();
}

static i64 handful_of(i64 count, double bytes) { return (i64)((double)count * COPY_BYTES_PER_THREAD / bytes) + 1; }

enum { MOVES = 4, WIDEST_MOVE = MOVES * MOVES };

/* Any size from one `unit` to MOVES of them takes the same instructions, since the moves may overlap. */
HOT void move_units(char *to, const char *from, i64 bytes, i64 unit) {
    const i64 last = bytes - unit, places[MOVES] = {0, min_i64(unit, last), min_i64(2 * unit, last), last};
    char held[MOVES][WIDEST_MOVE];
    for (int at = 0; at < MOVES; at++) memcpy(held[at], from + places[at], unit);
    for (int at = 0; at < MOVES; at++) memcpy(to + places[at], held[at], unit);
}

/* memmove has a branch for each power of two, which mixed sizes mispredict. */
HOT void copy_part(struct copy copy, i64 begin, i64 end) {
    char *const to = (char *)(copy.destination + begin);
    const char *const from = (const char *)(copy.source + begin);
    const i64 bytes = end - begin;
    if (bytes > MOVES * WIDEST_MOVE)
        memmove(to, from, (size_t)bytes);
    else if (bytes > WIDEST_MOVE)
        move_units(to, from, bytes, WIDEST_MOVE);
    else if (bytes >= MOVES)
        move_units(to, from, bytes, MOVES);
    else if (bytes > 0)
        move_units(to, from, bytes, 1);
}

static void copy_own_parts(const struct batch *batch, i64 first, i64 last) {
    for (i64 index = first; index <= last; index++) {
        const struct copy copy = copy_at(batch, index);
        if (copy.bytes <= COPY_SHARED_BYTES) continue;
        const i64 part = divide_up(copy.bytes, omp_get_num_threads()), begin = part * omp_get_thread_num();
        copy_part(copy, begin, min_i64(begin + part, copy.bytes));
    }
}

/* What a stretch of the batch holds. */
struct survey {
    double bytes;
    i64 first_null, first_large, last_large;
};

static struct survey no_copies() { return (struct survey){0, INT64_MAX, INT64_MAX, -1}; }

static struct survey join(struct survey a, struct survey b) {
    return (struct survey){a.bytes + b.bytes, min_i64(a.first_null, b.first_null),
                           min_i64(a.first_large, b.first_large), max_i64(a.last_large, b.last_large)};
}
#pragma omp declare reduction(join : struct survey : omp_out = join(omp_out, omp_in))                                  \
    initializer(omp_priv = no_copies())

/* Offsets into buffers give no null address. */
static bool has_buffers(const struct batch *batch) { return batch->sources.buffer && batch->destinations.buffer; }

/* Sizes need only be bounded from above. */
static inline void add_copy(struct survey *survey, const struct batch *batch, i64 index) {
    const struct copy copy =
        has_buffers(batch) ? (struct copy){1, 1, size_at(batch, index) * batch->item_bytes} : copy_at(batch, index);
    survey->bytes += (double)(copy.bytes + COPY_OVERHEAD_BYTES);
    if (copy.bytes && (!copy.source || !copy.destination)) survey->first_null = min_i64(survey->first_null, index);
    if (copy.bytes <= COPY_SHARED_BYTES) return;
    survey->first_large = min_i64(survey->first_large, index);
    survey->last_large = index;
}

/* Here and below, even a parallel region of one thread would cost more than a small batch. */
static struct survey survey_of(const struct batch *batch) {
    const int threads = threads_for((double)batch->count * COPY_OVERHEAD_BYTES);
    struct survey survey = no_copies();
    if (threads == 1) {
        for (i64 index = 0; index < batch->count; index++) add_copy(&survey, batch, index);
        return survey;
    }
#pragma omp parallel for num_threads(threads) reduction(join : survey)
    for (i64 index = 0; index < batch->count; index++) add_copy(&survey, batch, index);
    return survey;
}

/* Its own copy of the batch stays in registers. The lists are read and clamped in a loop apart, which is vectorised. */
HOT void copy_each(struct batch batch, i64 first, i64 end, i64 most_bytes) {
    u64 sources[COPY_GROUP], destinations[COPY_GROUP];
    i64 bytes[COPY_GROUP];
    for (; first < end; first += COPY_GROUP) {
        const i64 count = min_i64(end - first, COPY_GROUP);
        for (i64 at = 0; at < count; at++) {
            const struct copy copy = copy_at(&batch, first + at);
            sources[at] = copy.source;
            destinations[at] = copy.destination;
            bytes[at] = copy.bytes <= most_bytes ? copy.bytes : 0;
        }
        for (i64 at = 0; at < count; at++) copy_part((struct copy){sources[at], destinations[at], 0}, 0, bytes[at]);
    }
}

static bool has_only(const struct batch *batch, bool wide) {
    return batch->sizes.wide == wide && batch->sources.places.wide == wide && batch->destinations.places.wide == wide;
}

/* NOLINTBEGIN(bugprone-branch-clone): each branch compiles to a loop without the tests that led to it */
VECTORISED static void copy_small(struct batch batch, i64 first, i64 end, i64 most_bytes) {
    if (has_buffers(&batch) && has_only(&batch, true))
        copy_each(batch, first, end, most_bytes);
    else if (has_buffers(&batch) && has_only(&batch, false))
        copy_each(batch, first, end, most_bytes);
    else
        copy_each(batch, first, end, most_bytes);
}
/* NOLINTEND(bugprone-branch-clone) */

/* Destinations do not overlap, so their buffer bounds the work. */
static bool needs_survey(const struct batch *batch) {
    const double bytes = (double)batch->destinations.length * (double)batch->item_bytes;
    return !has_buffers(batch) || threads_for(bytes + (double)batch->count * COPY_OVERHEAD_BYTES) > 1;
}

cprim_status cprim_batch_copy_cpu(const struct batch *batch) {
    const i64 count = batch->count;
    const struct survey survey = needs_survey(batch) ? survey_of(batch) : no_copies();
    if (survey.first_null < count)
        return INVALID("the %s of copy %lld is null",
                       copy_at(batch, survey.first_null).source ? "destination" : "source", survey.first_null);
    const int threads = threads_for(survey.bytes);
    if (threads == 1) {
        copy_small(*batch, 0, count, INT64_MAX);
        return CPRIM_OK;
    }
#pragma omp parallel num_threads(threads)
    {
        copy_own_parts(batch, survey.first_large, survey.last_large);
        const i64 handful = handful_of(count, survey.bytes);
#pragma omp for schedule(dynamic) nowait
        for (i64 first = 0; first < count; first += handful)
            copy_small(*batch, first, min_i64(first + handful, count), COPY_SHARED_BYTES);
    }
    return CPRIM_OK;
}
