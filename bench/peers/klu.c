/* SuiteSparse's KLU over a batch, with OpenMP: each system is refactored with the pivots of the first. */
#include <klu.h>
#include <omp.h>
#include <stdlib.h>

#define EXPORT __attribute__((visibility("default")))

/* KLU reads CSR arrays as those of the transpose. */
struct batch {
    int *indptr, *indices;
    int rows, count;
    klu_common common;
    klu_symbolic *symbolic;
    klu_numeric *numerics[];
};

/* `count` sets of factors: one per system to keep them, or else one per thread. */
EXPORT struct batch *klu_batch_create(int rows, int *indptr, int *indices, double *values, int count) {
    struct batch *const batch = malloc(sizeof *batch + (size_t)count * sizeof(klu_numeric *));
    if (!batch) abort();
    *batch = (struct batch){.indptr = indptr, .indices = indices, .rows = rows, .count = count};
    klu_defaults(&batch->common);
    batch->common.scale = -1; /* its fastest: no scaling, and no checks */
    batch->symbolic = klu_analyze(rows, indptr, indices, &batch->common);
#pragma omp parallel for
    for (int at = 0; at < count; at++) {
        klu_common common = batch->common;
        batch->numerics[at] = klu_factor(indptr, indices, values, batch->symbolic, &common);
    }
    return batch;
}

/* Refactors if there are values, and solves in place if there is an x. */
EXPORT void klu_batch_run(const struct batch *batch, int systems, double *values, double *x) {
#pragma omp parallel
    {
        klu_common common = batch->common;
#pragma omp for
        for (int system = 0; system < systems; system++) {
            klu_numeric *const numeric = batch->numerics[batch->count >= systems ? system : omp_get_thread_num()];
            const size_t first = (size_t)system * (size_t)batch->indptr[batch->rows];
            if (values) klu_refactor(batch->indptr, batch->indices, values + first, batch->symbolic, numeric, &common);
            if (x)
                klu_tsolve(batch->symbolic, numeric, batch->rows, 1, x + (size_t)system * (size_t)batch->rows, &common);
        }
    }
}

EXPORT void klu_batch_destroy(struct batch *batch) {
    for (int at = 0; at < batch->count; at++) klu_free_numeric(&batch->numerics[at], &batch->common);
    klu_free_symbolic(&batch->symbolic, &batch->common);
    free(batch);
}
