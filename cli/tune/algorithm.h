/* What the tuner needs to know of an algorithm. Each has a file in algorithms/. */
#ifndef CPRIM_TUNE_ALGORITHM_H
#define CPRIM_TUNE_ALGORITHM_H

#include "core/arguments.h"
#include "core/context.h"
#include "cuda/gpu.h"
#include "inputs.h"
#include "items.h"
#include "tuning/form.h"

enum { MAX_INPUTS = 4, MAX_OUTPUTS = 3, MAX_WORKLOADS = 2048, MAX_LABEL = 64 };

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

static inline size_t max_size(size_t a, size_t b) { return a > b ? a : b; }

enum comparison { SAME_BITS, SAME_IN_ANY_ORDER, CLOSE_F32, CLOSE_F64 };

/* One call to time. A row of a table is judged by all the workloads that it changes. */
struct workload {
    char type[MAX_LABEL], name[MAX_LABEL]; /* its column and its line in reports */
    struct input inputs[MAX_INPUTS];
    i64 output_bytes[MAX_OUTPUTS];
    enum comparison comparison;

    /* For the algorithm's own use. */
    const struct item *item, *value;
    i64 count, rows, width, k;
    int variant;
};

struct workloads {
    int count;
    struct workload list[MAX_WORKLOADS];
};

/* Labels a workload and appends it, unless one has those labels. */
void add_workload(struct workloads *workloads, struct workload workload, const char *type, const char *name_format, ...)
    __attribute__((format(printf, 4, 5)));

struct invocation {
    cprim_context *context;
    const struct workload *workload;
    void *in[MAX_INPUTS], *out[MAX_OUTPUTS];
    struct queue queue;
    size_t *scratch_needed; /* if this is set, the call is only prepared */
};

/* Runs or prepares the public call `function` with these arguments. */
#define MAKE_CALL(call, function, args)                                                                                \
    ((args).stream = (call)->queue.stream, (args).scratch = (call)->queue.scratch,                                     \
     (args).scratch_bytes = (call)->queue.scratch_bytes,                                                               \
     (call)->scratch_needed ? function##_scratch_size((call)->context, &(args), (call)->scratch_needed)                \
                            : function((call)->context, &(args)))

struct algorithm {
    const char *name, *other_name;
    int weight; /* its share of the time */

    const char *header, *header_text; /* in src/tuning; the text as it was compiled */
    const char *list_name;
    const struct tuned_gpu *list;
    const struct parameter *parameters;
    size_t tuning_bytes;
    size_t forced_at; /* the offset of the context's pointer that forces a tuning */

    void (*list_workloads)(struct workloads *workloads); /* the most usual first */
    cprim_status (*call)(const struct invocation *call);

    /* Optional. What the kernels do not assert themselves, and a slower test that only winners take. */
    bool (*is_valid)(const void *tuning);
    bool (*keeps_promises)(const cprim_context *forced);
};

#define TUNINGS(tunings, members, type)                                                                                \
    .list_name = #tunings, .list = (tunings), .parameters = (members), .tuning_bytes = sizeof(struct type),            \
    .forced_at = offsetof(cprim_context, type)

extern const struct algorithm topk_algorithm, reduce_algorithm, segmented_reduce_algorithm, scan_algorithm,
    reduce_by_key_algorithm, run_lengths_algorithm, structs_algorithm, sort_algorithm, merge_algorithm,
    transform_algorithm, adjacent_difference_algorithm, batch_copy_algorithm, lu_algorithm;

/* It ends with null. */
extern const struct algorithm *const all_algorithms[];

/* Fails if there is none. */
const struct algorithm *algorithm_named(const char *name);

/* A context that shares the GPU of `context`, and runs `tuning`. */
cprim_context forcing(const cprim_context *context, const struct algorithm *algorithm, const void *tuning);

#endif
