/* Scans on the CPU. A thread reduces a chunk, takes the total so far in its turn, and scans the chunk from its cache.
 */
#include "scan/scan.h"

#include "core/fold.h"
#include "core/types.h"
#include "tuning/fold_cpu.h"

#include <string.h>

cprim_status cprim_scan_cpu(const struct operation *operation, const struct scan_params *params, bool exclusive) {
    struct partial total = {.filled = params->has_initial};
    memcpy(total.value, &params->first, sizeof params->first);
    const int threads = cprim_threads_for(params->count / FOLD_CHUNK_ITEMS);
    const bool is_exact =
        operation->op != OP_USER && (operation->op > OP_PRODUCT || !cprim_element_type(operation->in.type)->infinity);
    if (threads == 1 && is_exact) { /* chunks would change nothing */
        cprim_scan_items(operation, params->in, params->out, params->count, exclusive, &total);
        return CPRIM_OK;
    }
#pragma omp parallel for ordered schedule(static, 1) num_threads(threads)
    for (i64 first = 0; first < params->count; first += FOLD_CHUNK_ITEMS) {
        const i64 end = min_i64(first + FOLD_CHUNK_ITEMS, params->count);
        struct partial chunk, before;
        cprim_fold(operation, params->in, first, end < params->count ? end : first, &chunk); /* none follows the last */
#pragma omp ordered
        {
            before = total;
            cprim_append(operation, &total, &chunk);
        }
        cprim_scan_items(operation, (const char *)params->in + first * operation->in.bytes,
                         (char *)params->out + first * operation->out.bytes, end - first, exclusive, &before);
    }
    return CPRIM_OK;
}
