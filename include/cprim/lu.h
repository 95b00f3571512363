/* LU factors, without pivoting, of many sparse systems that share one pattern. docs/lu.md is the manual. */
#ifndef CPRIM_LU_H
#define CPRIM_LU_H

#include <cprim/core.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A pattern past either of the first two is refused as CPRIM_UNSUPPORTED. */
#define CPRIM_LU_MAX_FACTOR_SIZE (1 << 22)   /* entries of L + U in one system */
#define CPRIM_LU_MAX_MULTIPLY_ADDS (1 << 26) /* to factor one system */
#define CPRIM_LU_MAX_WIDTH (1 << 28)         /* systems in an interleaved group */

/* A square pattern in CSR form, always in host memory. Columns need not be sorted, and the diagonal may have gaps. */
typedef struct cprim_lu_pattern {
    int64_t rows;
    cprim_ints indptr;  /* rows + 1 offsets into `indices` */
    cprim_ints indices; /* the column of each entry */
    int64_t base;       /* 0 or 1: what both arrays count from */
} cprim_lu_pattern;

/* An analysed pattern. It never changes, so any number of threads and streams may use it at once. */
typedef struct cprim_lu cprim_lu;

CPRIM_API cprim_status cprim_lu_analyse_sized(cprim_context *context, const cprim_lu_pattern *pattern,
                                              size_t pattern_size, cprim_lu **lu);

/* Orders the pattern, finds its fill-in and schedules the work for this context. Keeps no pointer into `pattern`. */
static inline cprim_status cprim_lu_analyse(cprim_context *context, const cprim_lu_pattern *pattern, cprim_lu **lu) {
    return cprim_lu_analyse_sized(context, pattern, sizeof *pattern, lu);
}

/* Call this before the context is destroyed. It waits for the device. Null is fine. */
CPRIM_API void cprim_lu_destroy(cprim_lu *lu);

/* The values in one system's factors: a few more than L and U have entries. Like the slots, it depends on the pattern
 * alone. 0 for null. */
CPRIM_API int64_t cprim_lu_factor_size(const cprim_lu *lu);

/* Where each entry of `indices` lies in a system's factors, counted from the pattern's base. `slots` is on the host. */
CPRIM_API cprim_status cprim_lu_slots(const cprim_lu *lu, int64_t *slots);

/* The arguments of all three calls; each ignores what it does not need. Zero is the default in every field.
 *
 * Where a system has `size` values in an array, its value i is at (system / width * size + i) * width + system % width.
 * A last group that is not full is padded; the padding is neither read nor written. */
typedef struct cprim_lu_args {
    const cprim_lu *lu;
    cprim_type type; /* of all arrays but `info`: CPRIM_F64, or CPRIM_F32, the default */
    int64_t systems;
    int64_t width; /* of `values`, `factors`, `b` and `x`; default: 1, which is system by system */

    const void *values; /* A, in the order of `indices` */
    bool assembled;     /* `values` is laid out as factors, each entry in its slot, and may be `factors` itself */
    void *factors;      /* cprim_lu_factor_size values per system; cprim_lu_factor_solve can do without */

    /* What is factored is alpha * diag(mass) + beta * A. */
    double alpha;
    const void *alphas; /* instead of alpha: one per system, never interleaved */
    const void *mass;   /* one per row, for all systems; default: 1 */
    double beta;        /* needs has_beta; default: 1 */
    bool has_beta;

    /* One per system, or null: 0, or the row whose pivot failed, counted from 1. That system's `x` is all NaN.
     * A solve sets it only where it gives a solution up: to a row that this misses. */
    int32_t *info;
    double growth_limit; /* that a small pivot may cause before it fails; default: 2^26 for f64, 2^12 for f32 */

    int64_t sides; /* right-hand sides per system, one after the other; default: 1 */
    const void *b; /* sides * rows values per system */
    void *x;       /* the same; may be `b` itself */

    void *stream;  /* a CUstream or cudaStream_t */
    void *scratch; /* default: the context's own pool */
    size_t scratch_bytes;
} cprim_lu_args;

CPRIM_API cprim_status cprim_lu_factor_sized(cprim_context *context, const cprim_lu_args *args, size_t args_size);
CPRIM_API cprim_status cprim_lu_factor_scratch_size_sized(cprim_context *context, const cprim_lu_args *args,
                                                          size_t args_size, size_t *bytes);
CPRIM_API cprim_status cprim_lu_solve_sized(cprim_context *context, const cprim_lu_args *args, size_t args_size);
CPRIM_API cprim_status cprim_lu_solve_scratch_size_sized(cprim_context *context, const cprim_lu_args *args,
                                                         size_t args_size, size_t *bytes);
CPRIM_API cprim_status cprim_lu_factor_solve_sized(cprim_context *context, const cprim_lu_args *args, size_t args_size);
CPRIM_API cprim_status cprim_lu_factor_solve_scratch_size_sized(cprim_context *context, const cprim_lu_args *args,
                                                                size_t args_size, size_t *bytes);

/* Writes `factors` and `info` from `values`. */
static inline cprim_status cprim_lu_factor(cprim_context *context, const cprim_lu_args *args) {
    return cprim_lu_factor_sized(context, args, sizeof *args);
}

/* Writes `x` from `factors` and `b`. Where growth leaves a system in doubt, `x` is checked and refined.
 * If that fails, it is NaN, and `info` says so. */
static inline cprim_status cprim_lu_solve(cprim_context *context, const cprim_lu_args *args) {
    return cprim_lu_solve_sized(context, args, sizeof *args);
}

/* Both in one pass. It writes `factors` only if they are given. */
static inline cprim_status cprim_lu_factor_solve(cprim_context *context, const cprim_lu_args *args) {
    return cprim_lu_factor_solve_sized(context, args, sizeof *args);
}

/* These load a call's kernel and report its scratch memory: 0 unless a system outgrows shared memory. The arrays
 * may be null. */
static inline cprim_status cprim_lu_factor_scratch_size(cprim_context *context, const cprim_lu_args *args,
                                                        size_t *bytes) {
    return cprim_lu_factor_scratch_size_sized(context, args, sizeof *args, bytes);
}

static inline cprim_status cprim_lu_solve_scratch_size(cprim_context *context, const cprim_lu_args *args,
                                                       size_t *bytes) {
    return cprim_lu_solve_scratch_size_sized(context, args, sizeof *args, bytes);
}

static inline cprim_status cprim_lu_factor_solve_scratch_size(cprim_context *context, const cprim_lu_args *args,
                                                              size_t *bytes) {
    return cprim_lu_factor_solve_scratch_size_sized(context, args, sizeof *args, bytes);
}

/* These only load it. */
static inline cprim_status cprim_lu_factor_prepare(cprim_context *context, const cprim_lu_args *args) {
    size_t unused = 0;
    return cprim_lu_factor_scratch_size(context, args, &unused);
}

static inline cprim_status cprim_lu_solve_prepare(cprim_context *context, const cprim_lu_args *args) {
    size_t unused = 0;
    return cprim_lu_solve_scratch_size(context, args, &unused);
}

static inline cprim_status cprim_lu_factor_solve_prepare(cprim_context *context, const cprim_lu_args *args) {
    size_t unused = 0;
    return cprim_lu_factor_solve_scratch_size(context, args, &unused);
}

#ifdef __cplusplus
}
#endif
#endif
