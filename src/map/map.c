/* The public calls of transform and adjacent difference. */
#include "map/map.h"

#include "core/error.h"
#include "core/function.h"
#include "core/primitive.h"

struct job {
    union {
        cprim_transform_args transform;
        cprim_adjacent_difference_args difference;
    } args;
    struct map_problem problem;
    struct map_plan plan;
};

/* clang-format off */
static const struct {
    const char *data, *type;
} input_names[CPRIM_MAX_INPUTS] = {
    {"inputs[0]", "inputs[0].type"}, {"inputs[1]", "inputs[1].type"}, {"inputs[2]", "inputs[2].type"},
    {"inputs[3]", "inputs[3].type"}, {"inputs[4]", "inputs[4].type"}, {"inputs[5]", "inputs[5].type"},
    {"inputs[6]", "inputs[6].type"}, {"inputs[7]", "inputs[7].type"}};
/* clang-format on */

static cprim_status read_count(i64 count, struct map_problem *problem, bool *has_work) {
    problem->count = count;
    *has_work = count > 0;
    return count < 0 ? INVALID("count is %lld, but must be at least 0", count) : CPRIM_OK;
}

static cprim_status read_input(const cprim_input *given, int number, struct map_operand *input) {
    const char *const name = input_names[number].data;
    if ((unsigned)given->kind > CPRIM_CONSTANT)
        return INVALID("%s.kind is %d, but must be a cprim_input_kind from 0 to %d", name, (int)given->kind,
                       CPRIM_CONSTANT);
    input->data = given->data;
    input->kind = given->kind;
    TRY(cprim_read_item_type(input_names[number].type, given->type, &given->item_struct, &input->item));
    if (input->kind == CPRIM_CONSTANT && input->item.bytes > CPRIM_MAX_CONSTANT_BYTES)
        return FAIL(CPRIM_UNSUPPORTED, "%s is a constant of %u bytes, but the limit is %d: use CPRIM_SINGLE", name,
                    input->item.bytes, CPRIM_MAX_CONSTANT_BYTES);
    return CPRIM_OK;
}

static cprim_status check_transform(const cprim_context *context, void *job, bool *has_work) {
    const cprim_transform_args *const args = &((struct job *)job)->args.transform;
    struct map_problem *const problem = &((struct job *)job)->problem;
    if (args->input_count < 1 || args->input_count > CPRIM_MAX_INPUTS)
        return INVALID("input_count is %lld, but must be from 1 to %d", (i64)args->input_count, CPRIM_MAX_INPUTS);
    TRY(cprim_check_function("op", &args->op, MAP_FUNCTION, context->gpu));
    problem->op = args->op;
    problem->neighbour = NO_NEIGHBOUR;
    problem->input_count = (int)args->input_count;
    for (int at = 0; at < problem->input_count; at++) TRY(read_input(&args->inputs[at], at, &problem->inputs[at]));
    problem->out = args->out;
    problem->out_item = problem->inputs[0].item;
    if (args->out_type != CPRIM_DEFAULT_TYPE || args->out_struct.bytes)
        TRY(cprim_read_item_type("out_type", args->out_type, &args->out_struct, &problem->out_item));
    return read_count(args->count, problem, has_work);
}

static cprim_status check_difference(const cprim_context *context, void *job, bool *has_work) {
    const cprim_adjacent_difference_args *const args = &((struct job *)job)->args.difference;
    struct map_problem *const problem = &((struct job *)job)->problem;
    TRY(cprim_read_item_type("type", args->type, &args->item_struct, &problem->out_item));
    if (function_given(&args->op))
        TRY(cprim_check_function("op", &args->op, COMBINE_FUNCTION, context->gpu));
    else if (args->type == CPRIM_STRUCT)
        return INVALID("op is not given, but structs cannot be subtracted");
    problem->op = args->op;
    problem->neighbour = args->right ? RIGHT_NEIGHBOUR : LEFT_NEIGHBOUR;
    problem->input_count = 1;
    problem->inputs[0] = (struct map_operand){args->in, problem->out_item, CPRIM_ARRAY};
    problem->out = args->out;
    return read_count(args->count, problem, has_work);
}

static cprim_status list_buffers(const void *job, struct buffers *buffers) {
    const struct map_problem *const problem = &((const struct job *)job)->problem;
    TRY(cprim_add_items(buffers, "out", problem->out, &problem->out_item, problem->count, WRITTEN));
    for (int at = 0; at < problem->input_count; at++) {
        const struct map_operand *const input = &problem->inputs[at];
        const char *const name = problem->neighbour ? "in" : input_names[at].data;
        const bool in_place =
            input->kind == CPRIM_ARRAY && input->data == problem->out && input->item.bytes == problem->out_item.bytes;
        struct buffers apart; /* for what is only checked by itself */
        apart.count = 0;
        TRY(cprim_add_items(in_place || input->kind == CPRIM_CONSTANT ? &apart : buffers, name, input->data,
                            &input->item, input->kind == CPRIM_ARRAY ? problem->count : 1, READ));
    }
    return CPRIM_OK;
}

static cprim_status run_on_cpu(const cprim_context *, void *job) {
    const struct map_problem *const problem = &((struct job *)job)->problem;
    (problem->neighbour ? cprim_adjacent_difference_cpu : cprim_transform_cpu)(problem);
    return CPRIM_OK;
}

static cprim_status plan(const cprim_context *context, void *own, size_t *scratch_bytes) {
    struct job *const job = own;
    return cprim_map_plan(context, &job->problem, &job->plan, scratch_bytes);
}

static cprim_status launch(const cprim_context *context, void *own, char *scratch, void *stream) {
    const struct job *const job = own;
    return cprim_map_launch(context->gpu, &job->problem, &job->plan, scratch, stream);
}

static const struct primitive transform = {sizeof(cprim_transform_args),
                                           offsetof(cprim_transform_args, stream),
                                           check_transform,
                                           list_buffers,
                                           run_on_cpu,
                                           plan,
                                           launch};

static const struct primitive difference = {sizeof(cprim_adjacent_difference_args),
                                            offsetof(cprim_adjacent_difference_args, stream),
                                            check_difference,
                                            list_buffers,
                                            run_on_cpu,
                                            plan,
                                            launch};

cprim_status cprim_transform_sized(cprim_context *context, const cprim_transform_args *args, size_t args_size) {
    struct job job;
    return cprim_run(&transform, &job, context, args, args_size);
}

cprim_status cprim_transform_scratch_size_sized(cprim_context *context, const cprim_transform_args *args,
                                                size_t args_size, size_t *bytes) {
    struct job job;
    return cprim_prepare(&transform, &job, context, args, args_size, bytes);
}

cprim_status cprim_adjacent_difference_sized(cprim_context *context, const cprim_adjacent_difference_args *args,
                                             size_t args_size) {
    struct job job;
    return cprim_run(&difference, &job, context, args, args_size);
}

cprim_status cprim_adjacent_difference_scratch_size_sized(cprim_context *context,
                                                          const cprim_adjacent_difference_args *args, size_t args_size,
                                                          size_t *bytes) {
    struct job job;
    return cprim_prepare(&difference, &job, context, args, args_size, bytes);
}
