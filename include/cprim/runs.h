/* Runs of equal neighbouring keys. docs/runs.md is the manual, and reduce.h explains the fields and calls they share.
 *
 * -0 equals +0, and all NaNs are equal. Each output has room for `max_runs` runs: by default for as many as there can
 * be. `run_count`, in the context's memory, gets the number of all runs, even of those that found no room. */
#ifndef CPRIM_RUNS_H
#define CPRIM_RUNS_H

#include <cprim/reduce.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Each run's first key, and the reduction of its values. */
typedef struct cprim_reduce_by_key_args {
    cprim_type key_type, value_type;
    cprim_struct value_struct;
    const void *keys, *values;
    int64_t count;

    cprim_op op;
    cprim_function function;

    void *run_keys, *aggregates;
    cprim_type aggregate_type; /* default: `value_type`; or a wider one */
    int64_t max_runs;          /* default: count */
    int64_t *run_count;

    void *stream;
    void *scratch;
    size_t scratch_bytes;
} cprim_reduce_by_key_args;

/* Each run's first item, and its length. */
typedef struct cprim_run_length_encode_args {
    cprim_type type;
    const void *in;
    int64_t count;

    void *values, *lengths;
    cprim_type index_type; /* of the lengths: CPRIM_I32 or CPRIM_I64 */
    int64_t max_runs;      /* default: count */
    int64_t *run_count;

    void *stream;
    void *scratch;
    size_t scratch_bytes;
} cprim_run_length_encode_args;

/* The offset and the length of each run of two or more. */
typedef struct cprim_non_trivial_runs_args {
    cprim_type type;
    const void *in;
    int64_t count;

    void *offsets, *lengths;
    cprim_type index_type; /* of both: CPRIM_I32 or CPRIM_I64 */
    int64_t max_runs;      /* default: count / 2 */
    int64_t *run_count;

    void *stream;
    void *scratch;
    size_t scratch_bytes;
} cprim_non_trivial_runs_args;

CPRIM_API cprim_status cprim_reduce_by_key_sized(cprim_context *context, const cprim_reduce_by_key_args *args,
                                                 size_t args_size);
CPRIM_API cprim_status cprim_reduce_by_key_scratch_size_sized(cprim_context *context,
                                                              const cprim_reduce_by_key_args *args, size_t args_size,
                                                              size_t *bytes);

static inline cprim_status cprim_reduce_by_key(cprim_context *context, const cprim_reduce_by_key_args *args) {
    return cprim_reduce_by_key_sized(context, args, sizeof *args);
}

static inline cprim_status cprim_reduce_by_key_scratch_size(cprim_context *context,
                                                            const cprim_reduce_by_key_args *args, size_t *bytes) {
    return cprim_reduce_by_key_scratch_size_sized(context, args, sizeof *args, bytes);
}

static inline cprim_status cprim_reduce_by_key_prepare(cprim_context *context, const cprim_reduce_by_key_args *args) {
    size_t bytes = 0;
    return cprim_reduce_by_key_scratch_size(context, args, &bytes);
}

CPRIM_API cprim_status cprim_run_length_encode_sized(cprim_context *context, const cprim_run_length_encode_args *args,
                                                     size_t args_size);
CPRIM_API cprim_status cprim_run_length_encode_scratch_size_sized(cprim_context *context,
                                                                  const cprim_run_length_encode_args *args,
                                                                  size_t args_size, size_t *bytes);

static inline cprim_status cprim_run_length_encode(cprim_context *context, const cprim_run_length_encode_args *args) {
    return cprim_run_length_encode_sized(context, args, sizeof *args);
}

static inline cprim_status
cprim_run_length_encode_scratch_size(cprim_context *context, const cprim_run_length_encode_args *args, size_t *bytes) {
    return cprim_run_length_encode_scratch_size_sized(context, args, sizeof *args, bytes);
}

static inline cprim_status cprim_run_length_encode_prepare(cprim_context *context,
                                                           const cprim_run_length_encode_args *args) {
    size_t bytes = 0;
    return cprim_run_length_encode_scratch_size(context, args, &bytes);
}

CPRIM_API cprim_status cprim_non_trivial_runs_sized(cprim_context *context, const cprim_non_trivial_runs_args *args,
                                                    size_t args_size);
CPRIM_API cprim_status cprim_non_trivial_runs_scratch_size_sized(cprim_context *context,
                                                                 const cprim_non_trivial_runs_args *args,
                                                                 size_t args_size, size_t *bytes);

static inline cprim_status cprim_non_trivial_runs(cprim_context *context, const cprim_non_trivial_runs_args *args) {
    return cprim_non_trivial_runs_sized(context, args, sizeof *args);
}

static inline cprim_status cprim_non_trivial_runs_scratch_size(cprim_context *context,
                                                               const cprim_non_trivial_runs_args *args, size_t *bytes) {
    return cprim_non_trivial_runs_scratch_size_sized(context, args, sizeof *args, bytes);
}

static inline cprim_status cprim_non_trivial_runs_prepare(cprim_context *context,
                                                          const cprim_non_trivial_runs_args *args) {
    size_t bytes = 0;
    return cprim_non_trivial_runs_scratch_size(context, args, &bytes);
}

#ifdef __cplusplus
}
#endif
#endif
