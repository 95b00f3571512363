/* cprim.transform and cprim.adjacent_difference. */
#include "map.h"

#include "functions.h"
#include "results.h"
#include "run.h"
#include "scalars.h"

#include <cprim/map.h>

enum { FRAMEWORK, FIRST, OP, INPUTS, DTYPE, OUT, ITEM_TYPE, OUT_ITEM_TYPE, PREPARE_ONLY, TRANSFORM_ARGUMENTS };

struct transform {
    struct loan *loan;
    PyObject *const *arguments;
    cprim_transform_args args;
    struct input {
        struct array array; /* its object is null for a number */
        struct items items;
        union {
            int64_t integer;
            float single;
            double real;
        } number;
    } inputs[CPRIM_MAX_INPUTS];
    const struct input *leader; /* the first array that has the result's shape */
    cprim_type common_type;     /* of the arrays that have no item type */
    bool has_doubles;
};

static const char *const input_names[] = {"input a", "input b", "input c", "input d",
                                          "input e", "input f", "input g", "input h"};

static bool is_float(cprim_type type) { return type >= CPRIM_F16 && type <= CPRIM_F64; }
static bool is_signed(cprim_type type) { return type >= CPRIM_I8 && type <= CPRIM_I64; }

/* Floats win over integers. Otherwise it is the narrowest type that holds both, or int64 where none does. */
static cprim_type common_type(cprim_type a, cprim_type b) {
    if (a == CPRIM_DEFAULT_TYPE || a == b) return b;
    const cprim_type low = a < b ? a : b, high = a < b ? b : a;
    if (is_float(low) != is_float(high)) return low;
    if (high == CPRIM_BF16) return CPRIM_F32;
    if (is_signed(low) == is_signed(high)) return high;
    const cprim_type holds_unsigned = high >= CPRIM_U32 ? CPRIM_I64 : high == CPRIM_U16 ? CPRIM_I32 : CPRIM_I16;
    return low > holds_unsigned ? low : holds_unsigned;
}

static bool is_number(const struct loan *loan, PyObject *object) {
    if (Py_TYPE(object) == Py_TYPE(loan->first)) return false;
    return PyLong_Check(object) || PyFloat_Check(object) ||
           (PyNumber_Check(object) && !PyObject_HasAttrString(object, "__dlpack__"));
}

/* A float is a double for now. */
static bool read_number(struct loan *loan, const char *name, PyObject *object, struct input *input) {
    const bool is_plain = PyIndex_Check(object) || PyFloat_Check(object);
    if (!is_plain && PyObject_HasAttrString(object, "item")) /* NumPy's bool and complex would pass for floats */
        REQUIRE(object = hold(loan, PyObject_CallMethod(object, "item", nullptr)));
    input->array.object = nullptr;
    input->items = (struct items){.type = PyIndex_Check(object) ? CPRIM_I64 : CPRIM_F64};
    if (input->items.type == CPRIM_F64) {
        input->number.real = PyFloat_AsDouble(object);
        return !PyErr_Occurred();
    }
    PyObject *const whole = PyNumber_Index(object);
    REQUIRE(whole);
    int overflow = 0;
    input->number.integer = PyLong_AsLongLongAndOverflow(whole, &overflow);
    if (overflow) {
        input->items.type = CPRIM_U64;
        input->number.integer = (int64_t)PyLong_AsUnsignedLongLong(whole);
    }
    Py_DECREF(whole);
    if (!PyErr_Occurred()) return true;
    PyErr_Clear();
    return RAISE(PyExc_ValueError, "%s is %R, which does not fit in 64 bits", name, object);
}

static PyObject *item_type_of(const struct transform *call, int at) {
    PyObject *const given = call->arguments[ITEM_TYPE];
    return PyTuple_Check(given) ? PyTuple_GetItem(given, at) : given;
}

static bool read_input(struct transform *call, int at) {
    PyObject *const object = PyTuple_GetItem(call->arguments[INPUTS], at);
    struct input *const input = &call->inputs[at];
    if (is_number(call->loan, object)) return read_number(call->loan, input_names[at], object, input);
    REQUIRE(borrow_alike(call->loan, input_names[at], object, &input->array));
    REQUIRE(read_items(call->loan, input_names[at], item_type_of(call, at), &input->array, &input->items));
    if (input->items.type == input->array.type) call->common_type = common_type(call->common_type, input->array.type);
    call->has_doubles |= input->array.type == CPRIM_F64;
    const struct input *const leader = call->leader;
    const struct shape shape = input->items.shape;
    if (!leader ||
        (size_of(leader->items.shape) == 1 && (size_of(shape) != 1 || shape.rank > leader->items.shape.rank)))
        call->leader = input;
    return true;
}

static bool read_inputs(struct transform *call) {
    const Py_ssize_t count = PyTuple_Size(call->arguments[INPUTS]);
    if (count > CPRIM_MAX_INPUTS)
        return RAISE(PyExc_ValueError, "there are %zd inputs, but at most %d are taken", count, CPRIM_MAX_INPUTS);
    PyObject *const item_types = call->arguments[ITEM_TYPE];
    if (PyTuple_Check(item_types) && PyTuple_Size(item_types) != count)
        return RAISE(PyExc_ValueError, "item_type has %zd entries, but there are %zd inputs", PyTuple_Size(item_types),
                     count);
    struct array first; /* sets the device, even if a list comes before it */
    REQUIRE(PyTuple_GetItem(call->arguments[INPUTS], 0) == call->loan->first ||
            borrow_input(call->loan, "an input", call->loan->first, &first));
    call->args.input_count = count;
    for (int at = 0; at < count; at++) REQUIRE(read_input(call, at));
    return call->leader || RAISE(PyExc_TypeError, "no input is an array");
}

static bool describe_input(struct transform *call, int at, bool needs_doubles) {
    struct input *const input = &call->inputs[at];
    cprim_input *const described = &call->args.inputs[at];
    *described = (cprim_input){&input->number, input->items.type, CPRIM_CONSTANT, input->items.described};
    if (!input->array.object) {
        if (described->type != CPRIM_F64 || needs_doubles) return true;
        described->type = CPRIM_F32;
        input->number.single = (float)input->number.real;
        return true;
    }
    const struct shape own = input->items.shape, shape = call->leader->items.shape;
    described->data = input->array.data;
    described->kind = same_shape(own, shape) ? CPRIM_ARRAY : CPRIM_SINGLE;
    return described->kind == CPRIM_ARRAY || size_of(own) == 1 ||
           wrong_shape(call->loan, input_names[at], own, "one item, or shape", shape);
}

/* For an `out` of structs, which gives their size. */
static bool find_struct_result(struct transform *call, struct result *result, struct items *items) {
    PyObject *const out = call->arguments[OUT];
    if (out == Py_None)
        return RAISE(PyExc_ValueError, "out_item_type needs out, whose last axis gives the size of an item");
    struct array given;
    REQUIRE(borrow_output(call->loan, "out", out, &given) &&
            view_items("out", call->arguments[OUT_ITEM_TYPE], &given, items));
    const struct shape shape = call->leader->items.shape;
    if (!same_shape(items->shape, shape))
        return wrong_shape(call->loan, "out", given.shape, "a last axis after", shape);
    return find_result(call->loan, "out", out, given.shape, given.type, result);
}

static bool find_transformed(struct transform *call, struct result *result, struct items *items) {
    PyObject *const out = call->arguments[OUT], *const dtype = call->arguments[DTYPE];
    const struct input *const leader = call->leader;
    if (call->arguments[OUT_ITEM_TYPE] != Py_None) return find_struct_result(call, result, items);
    if (dtype == Py_None && leader->items.type != leader->array.type) {
        *items = leader->items;
        return find_result(call->loan, "out", out, leader->array.shape, leader->array.type, result);
    }
    cprim_type type = out == Py_None ? call->common_type : CPRIM_DEFAULT_TYPE;
    for (int at = 0; out == Py_None && at < call->args.input_count; at++)
        if (!call->inputs[at].array.object && call->inputs[at].items.type == CPRIM_F64 && !is_float(type))
            type = CPRIM_F32;
    REQUIRE(dtype == Py_None || read_type("dtype", dtype, &type));
    REQUIRE(find_result(call->loan, "out", out, leader->items.shape, type, result));
    if (dtype != Py_None && result->array.type != type)
        return RAISE(PyExc_TypeError, "dtype is %R, but the input's framework made no such array", dtype);
    return view_items("out", Py_None, &result->array, items);
}

static cprim_status transform_now(cprim_context *context, void *args) { return cprim_transform(context, args); }
static cprim_status prepare_transform(cprim_context *context, void *args) {
    return cprim_transform_prepare(context, args);
}

static PyObject *transform(struct loan *loan, PyObject *const *arguments) {
    struct transform call = {.loan = loan, .arguments = arguments};
    struct result result = {};
    struct items items = {};
    REQUIRE(read_inputs(&call) && read_function(loan, "op", arguments[OP], &call.args.op));
    REQUIRE(find_transformed(&call, &result, &items) && align_result(loan, &items, &result));
    for (int at = 0; at < call.args.input_count; at++)
        REQUIRE(describe_input(&call, at, call.has_doubles || result.array.type == CPRIM_F64));
    call.args.count = size_of(items.shape);
    call.args.out = result.array.data;
    call.args.out_type = items.type;
    call.args.out_struct = items.described;
    const struct work work = {transform_now, &call.args, &call.args.stream, call.args.count, &result.array};
    return run_for_results(loan, work, prepare_transform, arguments[PREPARE_ONLY], &result, 1);
}

enum {
    DIFFERENCE_OP = FIRST + 1,
    RIGHT,
    DIFFERENCE_OUT,
    DIFFERENCE_ITEM_TYPE,
    DIFFERENCE_PREPARE_ONLY,
    DIFFERENCE_ARGUMENTS
};

static cprim_status subtract_now(cprim_context *context, void *args) {
    return cprim_adjacent_difference(context, args);
}
static cprim_status prepare_difference(cprim_context *context, void *args) {
    return cprim_adjacent_difference_prepare(context, args);
}

static PyObject *adjacent_difference(struct loan *loan, PyObject *const *arguments) {
    struct array x;
    struct items items;
    struct result result;
    REQUIRE(borrow_input(loan, "x", arguments[FIRST], &x) &&
            read_items(loan, "x", arguments[DIFFERENCE_ITEM_TYPE], &x, &items));
    if (items.shape.rank != 1)
        return PyErr_Format(PyExc_ValueError, "x has %d dimensions of items, but must have 1", items.shape.rank);
    cprim_adjacent_difference_args args = {items.type, items.described, .in = x.data, .count = size_of(items.shape)};
    REQUIRE(arguments[DIFFERENCE_OP] == Py_None || read_function(loan, "op", arguments[DIFFERENCE_OP], &args.op));
    REQUIRE(read_flag("right", arguments[RIGHT], &args.right));
    REQUIRE(find_result(loan, "out", arguments[DIFFERENCE_OUT], x.shape, x.type, &result) &&
            align_result(loan, &items, &result));
    args.out = result.array.data;
    const struct work work = {subtract_now, &args, &args.stream, args.count, &result.array};
    return run_for_results(loan, work, prepare_difference, arguments[DIFFERENCE_PREPARE_ONLY], &result, 1);
}

PyObject *python_transform(PyObject *, PyObject *const *arguments, Py_ssize_t count) {
    return call_with(transform, arguments, count, TRANSFORM_ARGUMENTS);
}

PyObject *python_adjacent_difference(PyObject *, PyObject *const *arguments, Py_ssize_t count) {
    return call_with(adjacent_difference, arguments, count, DIFFERENCE_ARGUMENTS);
}
