/* Finding out which kernels a call needs, and compiling many at once. */
#ifndef CPRIM_TUNE_KERNELS_H
#define CPRIM_TUNE_KERNELS_H

#include "algorithm.h"
#include "cuda/kernel.h"

enum { MAX_REHEARSED = 64 };

/* Calls that are prepared with `context` load nothing, and leave their kernels here. It must not move. */
struct rehearsal {
    struct gpu gpu;
    cprim_context context;
    int count;
    u64 names[MAX_REHEARSED]; /* hashes of the specifications */
    struct kernel kernels[MAX_REHEARSED];
    bool orders; /* them for compile_orders */
};

void start_rehearsal(struct rehearsal *rehearsal, const cprim_context *context, bool orders);

struct needs {
    bool fit;    /* the GPU, as far as that is known without compiling */
    u64 kernels; /* a hash of them */
    size_t scratch_bytes;
};

/* Any number of threads may ask at once. */
struct needs needs_of(const cprim_context *context, const struct algorithm *algorithm, const struct workload *workload);

static inline bool same_needs(struct needs one, struct needs other) {
    return one.fit == other.fit && one.kernels == other.kernels && one.scratch_bytes == other.scratch_bytes;
}

/* Notes a workload's kernels for compile_orders. Returns false if one does not fit, or has failed to compile. */
bool order_kernels(const cprim_context *context, const struct algorithm *algorithm, const struct workload *workload);

int pending_orders();
void compile_orders(const cprim_context *context);

cprim_status prepare(cprim_context *context, const struct algorithm *algorithm, const struct workload *workload,
                     size_t *scratch_bytes);

#endif
