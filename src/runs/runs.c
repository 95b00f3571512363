/* The public calls for runs. All three become a runs_problem. */
#include "runs/runs.h"

#include "core/error.h"
#include "core/primitive.h"
#include <cprim/runs.h>

struct job {
    union {
        cprim_reduce_by_key_args by_key;
        cprim_run_length_encode_args encode;
        cprim_non_trivial_runs_args non_trivial;
    };
    struct runs_problem problem;
    struct tiled_plan plan;
};

/* Room for more runs than there can be is never touched, so it need not exist. */
static cprim_status check_sizes(struct runs_problem *problem) {
    struct runs_params *const params = &problem->params;
    TRY(cprim_check_count("count", params->count));
    if (params->max_runs < 0) return INVALID("max_runs is %lld, but must not be negative", params->max_runs);
    const i64 possible = problem->kind == NON_TRIVIAL_RUNS ? params->count / 2 : params->count;
    params->max_runs = params->max_runs ? min_i64(params->max_runs, possible) : possible;
    return CPRIM_OK;
}

static cprim_status check_by_key(const cprim_context *context, void *own, bool *has_work) {
    struct job *const job = own;
    const cprim_reduce_by_key_args *const args = &job->by_key;
    struct runs_problem *const problem = &job->problem;
    *has_work = true; /* even no items have a count of runs */
    problem->kind = REDUCE_BY_KEY;
    problem->params = (struct runs_params){{0},
                                           args->keys,
                                           args->values,
                                           args->count,
                                           args->run_keys,
                                           args->aggregates,
                                           args->max_runs,
                                           (i64 *)args->run_count};
    TRY(cprim_read_item_type("key_type", args->key_type, nullptr, &problem->key));
    TRY(cprim_read_operation((struct operation_args){"value_type", "aggregate_type", args->value_type,
                                                     args->aggregate_type, &args->value_struct, args->op, CPRIM_XOR,
                                                     &args->function},
                             context->gpu != nullptr, &problem->operation));
    problem->start = problem->key;
    problem->result = problem->operation.out;
    return check_sizes(problem);
}

static cprim_status check_lengths(struct runs_problem *problem, cprim_type type, cprim_type index_type) {
    TRY(cprim_read_item_type("type", type, nullptr, &problem->key));
    TRY(check_sizes(problem));
    TRY(cprim_read_index_type(index_type, problem->params.count, &problem->result));
    problem->start = problem->kind == RUN_LENGTHS ? problem->key : problem->result;
    return CPRIM_OK;
}

static cprim_status check_encode(const cprim_context *, void *own, bool *has_work) {
    struct job *const job = own;
    const cprim_run_length_encode_args *const args = &job->encode;
    *has_work = true;
    job->problem.kind = RUN_LENGTHS;
    job->problem.params = (struct runs_params){{0},          args->in,      nullptr,        args->count,
                                               args->values, args->lengths, args->max_runs, (i64 *)args->run_count};
    return check_lengths(&job->problem, args->type, args->index_type);
}

static cprim_status check_non_trivial(const cprim_context *, void *own, bool *has_work) {
    struct job *const job = own;
    const cprim_non_trivial_runs_args *const args = &job->non_trivial;
    *has_work = true;
    job->problem.kind = NON_TRIVIAL_RUNS;
    job->problem.params = (struct runs_params){{0},           args->in,      nullptr,        args->count,
                                               args->offsets, args->lengths, args->max_runs, (i64 *)args->run_count};
    return check_lengths(&job->problem, args->type, args->index_type);
}

static cprim_status list_buffers(const void *job, struct buffers *buffers) {
    static const struct {
        const char *keys, *starts, *results;
    } names[] = {{"keys", "run_keys", "aggregates"}, {"in", "values", "lengths"}, {"in", "offsets", "lengths"}};
    const struct runs_problem *const problem = &((const struct job *)job)->problem;
    const struct runs_params *const params = &problem->params;
    const struct item_type count_type = cprim_built_in_type(CPRIM_I64);
    TRY(cprim_add_items(buffers, names[problem->kind].keys, params->keys, &problem->key, params->count, READ));
    if (problem->kind == REDUCE_BY_KEY)
        TRY(cprim_add_items(buffers, "values", params->values, &problem->operation.in, params->count, READ));
    TRY(cprim_add_items(buffers, names[problem->kind].starts, params->starts, &problem->start, params->max_runs,
                        WRITTEN));
    TRY(cprim_add_items(buffers, names[problem->kind].results, params->results, &problem->result, params->max_runs,
                        WRITTEN));
    return cprim_add_items(buffers, "run_count", params->run_count, &count_type, 1, WRITTEN);
}

static cprim_status run_on_cpu(const cprim_context *, void *job) {
    return cprim_runs_cpu(&((struct job *)job)->problem);
}

static cprim_status plan(const cprim_context *context, void *own, size_t *scratch_bytes) {
    struct job *const job = own;
    TRY(cprim_runs_plan(context, &job->problem, &job->plan));
    *scratch_bytes = job->plan.state_bytes;
    return CPRIM_OK;
}

static cprim_status launch(const cprim_context *context, void *own, char *scratch, void *stream) {
    struct job *const job = own;
    return cprim_launch_tiles(context->gpu, &job->plan, &job->problem.params.tiles, scratch, stream);
}

static const struct primitive by_key = {sizeof(cprim_reduce_by_key_args),
                                        offsetof(cprim_reduce_by_key_args, stream),
                                        check_by_key,
                                        list_buffers,
                                        run_on_cpu,
                                        plan,
                                        launch};
static const struct primitive encode = {sizeof(cprim_run_length_encode_args),
                                        offsetof(cprim_run_length_encode_args, stream),
                                        check_encode,
                                        list_buffers,
                                        run_on_cpu,
                                        plan,
                                        launch};
static const struct primitive non_trivial = {sizeof(cprim_non_trivial_runs_args),
                                             offsetof(cprim_non_trivial_runs_args, stream),
                                             check_non_trivial,
                                             list_buffers,
                                             run_on_cpu,
                                             plan,
                                             launch};

cprim_status cprim_reduce_by_key_sized(cprim_context *context, const cprim_reduce_by_key_args *args, size_t args_size) {
    struct job job;
    return cprim_run(&by_key, &job, context, args, args_size);
}

cprim_status cprim_reduce_by_key_scratch_size_sized(cprim_context *context, const cprim_reduce_by_key_args *args,
                                                    size_t args_size, size_t *bytes) {
    struct job job;
    return cprim_prepare(&by_key, &job, context, args, args_size, bytes);
}

cprim_status cprim_run_length_encode_sized(cprim_context *context, const cprim_run_length_encode_args *args,
                                           size_t args_size) {
    struct job job;
    return cprim_run(&encode, &job, context, args, args_size);
}

cprim_status cprim_run_length_encode_scratch_size_sized(cprim_context *context,
                                                        const cprim_run_length_encode_args *args, size_t args_size,
                                                        size_t *bytes) {
    struct job job;
    return cprim_prepare(&encode, &job, context, args, args_size, bytes);
}

cprim_status cprim_non_trivial_runs_sized(cprim_context *context, const cprim_non_trivial_runs_args *args,
                                          size_t args_size) {
    struct job job;
    return cprim_run(&non_trivial, &job, context, args, args_size);
}

cprim_status cprim_non_trivial_runs_scratch_size_sized(cprim_context *context, const cprim_non_trivial_runs_args *args,
                                                       size_t args_size, size_t *bytes) {
    struct job job;
    return cprim_prepare(&non_trivial, &job, context, args, args_size, bytes);
}
