/* cprim.reduce_by_key, cprim.run_length_encode and cprim.non_trivial_runs. Each returns two outputs at full length, and
 * the count of runs. */
#include "runs.h"

#include "operators.h"
#include "run.h"
#include "scalars.h"

#include <cprim/runs.h>

enum { STARTS, RESULTS, COUNT, OUTPUTS };
enum { FRAMEWORK, KEYS, KEY_TYPE, MAX_RUNS, PREPARE_ONLY, DTYPE, OUT, SHARED_ARGUMENTS = OUT + OUTPUTS };
enum { VALUES = SHARED_ARGUMENTS, OP, ITEM_TYPE, BY_KEY_ARGUMENTS };
enum { NON_TRIVIAL = SHARED_ARGUMENTS, LENGTHS_ARGUMENTS };

struct call {
    struct values keys;
    int64_t count, room;
    struct result outputs[OUTPUTS];
};

static bool read_keys(struct loan *loan, const char *name, PyObject *const *arguments, struct call *call) {
    REQUIRE(read_values(loan, name, arguments[KEYS], arguments[KEY_TYPE], true, &call->keys));
    call->count = size_of(call->keys.items.shape);
    return call->keys.items.type != CPRIM_STRUCT ||
           RAISE(PyExc_ValueError, "the type of %s is %R, but must be None, 'int128' or 'uint128'", name,
                 arguments[KEY_TYPE]);
}

/* To the library, no room means enough for all. */
static bool read_room(struct loan *loan, PyObject *const *arguments, int64_t possible, struct call *call) {
    PyObject *const out = arguments[OUT + (arguments[OUT + STARTS] == Py_None ? RESULTS : STARTS)];
    struct array given;
    call->room = possible;
    if (arguments[MAX_RUNS] != Py_None) {
        REQUIRE(read_integer("max_runs", arguments[MAX_RUNS], &call->room));
    } else if (out != Py_None) {
        REQUIRE(borrow_output(loan, "out", out, &given));
        if (given.shape.rank > 0) call->room = given.shape.sizes[0];
    }
    return call->room >= (possible > 0) ||
           RAISE(PyExc_ValueError, "max_runs, or the length of out, is %lld, but must be at least %d",
                 (long long)call->room, possible > 0);
}

/* A framework without int64 gets two halves. */
static bool find_count(struct loan *loan, PyObject *out, struct result *count) {
    REQUIRE(find_result(loan, "out[2]", out, (struct shape){0, nullptr}, CPRIM_I64, count));
    return count->array.type == CPRIM_I64 ||
           find_result(loan, "out[2]", out, (struct shape){1, &(int64_t){2}}, CPRIM_I32, count);
}

static bool find_run_keys(struct loan *loan, PyObject *out, struct call *call) {
    cprim_type type = CPRIM_DEFAULT_TYPE;
    REQUIRE(find_results(loan, "out[0]", out, Py_None, &call->keys, (struct shape){1, &call->room},
                         &call->outputs[STARTS], &type));
    return type == call->keys.items.type || RAISE(PyExc_TypeError, "out[0] has dtype %s, but must have %s",
                                                  name_of_type(type), name_of_type(call->keys.array.type));
}

/* Only the start of an output is written, so one that stands in for the caller's begins as its copy. */
static PyObject *run_for_runs(struct loan *loan, struct work work, cprim_status (*prepare)(cprim_context *, void *),
                              PyObject *const *arguments, const struct call *call) {
    for (const struct result *output = call->outputs; output < call->outputs + COUNT; output++)
        REQUIRE(output->object == output->array.object || assign(output->array.object, output->object));
    return run_for_results(loan, work, prepare, arguments[PREPARE_ONLY], call->outputs, OUTPUTS);
}

static void *data_of(const struct call *call, int output) { return call->outputs[output].array.data; }

static cprim_status reduce_now(cprim_context *context, void *args) { return cprim_reduce_by_key(context, args); }
static cprim_status prepare_reduce(cprim_context *context, void *args) {
    return cprim_reduce_by_key_prepare(context, args);
}

static PyObject *reduce_by_key(struct loan *loan, PyObject *const *arguments) {
    struct call call;
    struct values values;
    REQUIRE(read_keys(loan, "keys", arguments, &call) &&
            read_values(loan, "values", arguments[VALUES], arguments[ITEM_TYPE], true, &values));
    if (size_of(values.items.shape) != call.count)
        return PyErr_Format(PyExc_ValueError, "there are %lld keys, but %lld values", (long long)call.count,
                            (long long)size_of(values.items.shape));
    cprim_reduce_by_key_args args = {call.keys.items.type, values.items.type, values.items.described,
                                     call.keys.array.data, values.array.data, .count = call.count};
    REQUIRE(read_operator(loan, arguments[OP], CPRIM_XOR, &args.op, &args.function));
    REQUIRE(read_room(loan, arguments, call.count, &call) && find_run_keys(loan, arguments[OUT + STARTS], &call));
    REQUIRE(find_results(loan, "out[1]", arguments[OUT + RESULTS], arguments[DTYPE], &values,
                         (struct shape){1, &call.room}, &call.outputs[RESULTS], &args.aggregate_type));
    REQUIRE(find_count(loan, arguments[OUT + COUNT], &call.outputs[COUNT]));
    args.run_keys = data_of(&call, STARTS);
    args.aggregates = data_of(&call, RESULTS);
    args.max_runs = call.room;
    args.run_count = data_of(&call, COUNT);
    const struct work work = {reduce_now, &args, &args.stream, call.count, &call.outputs[COUNT].array};
    return run_for_runs(loan, work, prepare_reduce, arguments, &call);
}

static cprim_status encode_now(cprim_context *context, void *args) { return cprim_run_length_encode(context, args); }
static cprim_status prepare_encode(cprim_context *context, void *args) {
    return cprim_run_length_encode_prepare(context, args);
}

static PyObject *run_length_encode(struct loan *loan, PyObject *const *arguments) {
    struct call call;
    REQUIRE(read_keys(loan, "x", arguments, &call) && read_room(loan, arguments, call.count, &call));
    REQUIRE(find_run_keys(loan, arguments[OUT + STARTS], &call) &&
            find_count(loan, arguments[OUT + COUNT], &call.outputs[COUNT]));
    REQUIRE(find_indices(loan, "out[1]", arguments[OUT + RESULTS], arguments[DTYPE], (struct shape){1, &call.room},
                         &call.outputs[RESULTS]));
    cprim_run_length_encode_args args = {call.keys.items.type,
                                         call.keys.array.data,
                                         call.count,
                                         data_of(&call, STARTS),
                                         data_of(&call, RESULTS),
                                         call.outputs[RESULTS].array.type,
                                         call.room,
                                         .run_count = data_of(&call, COUNT)};
    const struct work work = {encode_now, &args, &args.stream, call.count, &call.outputs[COUNT].array};
    return run_for_runs(loan, work, prepare_encode, arguments, &call);
}

static cprim_status find_now(cprim_context *context, void *args) { return cprim_non_trivial_runs(context, args); }
static cprim_status prepare_find(cprim_context *context, void *args) {
    return cprim_non_trivial_runs_prepare(context, args);
}

static PyObject *non_trivial_runs(struct loan *loan, PyObject *const *arguments) {
    struct call call;
    REQUIRE(read_keys(loan, "x", arguments, &call) && read_room(loan, arguments, call.count / 2, &call));

    /* An output that is given sets the type of one that is not. */
    static const char *const names[] = {"out[0]", "out[1]"};
    const int first = arguments[OUT + STARTS] == Py_None ? RESULTS : STARTS, second = STARTS + RESULTS - first;
    const struct shape shape = {1, &call.room};
    REQUIRE(find_indices(loan, names[first], arguments[OUT + first], arguments[DTYPE], shape, &call.outputs[first]));
    const cprim_type type = call.outputs[first].array.type;
    REQUIRE(find_result(loan, names[second], arguments[OUT + second], shape, type, &call.outputs[second]));
    REQUIRE(find_count(loan, arguments[OUT + COUNT], &call.outputs[COUNT]));
    cprim_non_trivial_runs_args args = {call.keys.items.type,
                                        call.keys.array.data,
                                        call.count,
                                        data_of(&call, STARTS),
                                        data_of(&call, RESULTS),
                                        type,
                                        call.room,
                                        .run_count = data_of(&call, COUNT)};
    const struct work work = {find_now, &args, &args.stream, call.count, &call.outputs[COUNT].array};
    return run_for_runs(loan, work, prepare_find, arguments, &call);
}

PyObject *python_reduce_by_key(PyObject *, PyObject *const *arguments, Py_ssize_t count) {
    return call_with(reduce_by_key, arguments, count, BY_KEY_ARGUMENTS);
}

PyObject *python_run_lengths(PyObject *, PyObject *const *arguments, Py_ssize_t count) {
    const bool skips_trivial = count > NON_TRIVIAL && arguments[NON_TRIVIAL] == Py_True;
    return call_with(skips_trivial ? non_trivial_runs : run_length_encode, arguments, count, LENGTHS_ARGUMENTS);
}
