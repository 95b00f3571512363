/* Batched copy on the CPU. Threads take small copies by the handful, and a part each of every large one. */
#include "copy/copy.h"

#include "core/error.h"
#include "core/threads.h"
#include "tuning/batch_copy.h"

#include <omp.h>
#include <string.h>

static int threads_for(double bytes) {
    const double useful = bytes / COPY_BYTES_PER_THREAD;
    return useful < 1 ? 1 : useful < cprim_cpu_threads() ? (int)useful : cprim_cpu_threads();
}

static i64 handful_of(i64 count, double bytes) { return (i64)((double)count * COPY_BYTES_PER_THREAD / bytes) + 1; }

static void copy_part(struct copy copy, i64 begin, i64 end) {
    if (begin < end)
        memmove((char *)copy.destination + begin, (const char *)copy.source + begin, (size_t)(end - begin));
}

static void copy_own_parts(const struct batch *batch, i64 first, i64 last) {
    for (i64 index = first; index <= last; index++) {
        const struct copy copy = copy_at(batch, index);
        if (copy.bytes <= COPY_SHARED_BYTES) continue;
        const i64 part = divide_up(copy.bytes, omp_get_num_threads()), begin = part * omp_get_thread_num();
        copy_part(copy, begin, min_i64(begin + part, copy.bytes));
    }
}

cprim_status cprim_batch_copy_cpu(const struct batch *batch) {
    const i64 count = batch->count;
    const double overhead = (double)count * COPY_OVERHEAD_BYTES;
    double bytes = overhead;
    i64 first_null = count, first_large = count, last_large = -1;
#pragma omp parallel for num_threads(threads_for(overhead)) reduction(+ : bytes)                                       \
    reduction(min : first_null, first_large) reduction(max : last_large)
    for (i64 index = 0; index < count; index++) {
        const struct copy copy = copy_at(batch, index);
        bytes += (double)copy.bytes;
        if (copy.bytes && (!copy.source || !copy.destination)) first_null = min_i64(first_null, index);
        if (copy.bytes <= COPY_SHARED_BYTES) continue;
        first_large = min_i64(first_large, index);
        last_large = index;
    }
    if (first_null < count)
        return INVALID("the %s of copy %lld is null", copy_at(batch, first_null).source ? "destination" : "source",
                       first_null);

#pragma omp parallel num_threads(threads_for(bytes))
    {
        copy_own_parts(batch, first_large, last_large);
#pragma omp for schedule(dynamic, handful_of(count, bytes)) nowait
        for (i64 index = 0; index < count; index++) {
            const struct copy copy = copy_at(batch, index);
            if (copy.bytes <= COPY_SHARED_BYTES) copy_part(copy, 0, copy.bytes);
        }
    }
    return CPRIM_OK;
}
