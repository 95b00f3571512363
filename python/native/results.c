#include "results.h"

#include "scalars.h"

#include <stdlib.h>

static bool allocate_shaped(struct loan *loan, struct shape shape, cprim_type type, struct array *array) {
    struct layout layout;
    return make_layout(loan, shape, &layout) && allocate(loan, &layout, type, array);
}

static bool is_broadcast(const struct array *array) {
    for (int axis = 0; array->strides && axis < array->shape.rank; axis++)
        if (array->shape.sizes[axis] > 1 && array->strides[axis] == 0) return size_of(array->shape) > 0;
    return false;
}

bool split_out(struct loan *loan, PyObject *out, PyObject *outs[2]) {
    outs[0] = outs[1] = Py_None;
    if (out == Py_None) return true;
    if (!(PyTuple_Check(out) || PyList_Check(out)) || PySequence_Size(out) != 2)
        return RAISE(PyExc_TypeError, "out must be a pair, of which either may be None");
    return (outs[0] = hold(loan, PySequence_GetItem(out, 0))) && (outs[1] = hold(loan, PySequence_GetItem(out, 1)));
}

bool find_result(struct loan *loan, const char *name, PyObject *out, struct shape shape, cprim_type type,
                 struct result *result) {
    struct array *const array = &result->array;
    result->object = out;
    if (out != Py_None) {
        REQUIRE(borrow_output(loan, name, out, array));
        if (!same_shape(array->shape, shape)) return wrong_shape(loan, name, array->shape, "shape", shape);
        result->given = *array;
        if (is_broadcast(array)) return RAISE(PyExc_ValueError, "%s overlaps itself: it has a stride of 0", name);
        if (type != CPRIM_DEFAULT_TYPE && array->type != type)
            return RAISE(PyExc_TypeError, "%s has dtype %s, but must have %s", name, name_of_type(array->type),
                         name_of_type(type));
        return align_result(loan, &(struct items){.type = array->type}, result);
    }
    REQUIRE(allocate_shaped(loan, shape, type, array));
    result->object = array->object;
    result->given = *array;
    return true;
}

bool find_indices(struct loan *loan, const char *name, PyObject *out, PyObject *index_dtype, struct shape shape,
                  struct result *result) {
    cprim_type type = out == Py_None ? CPRIM_I64 : CPRIM_DEFAULT_TYPE;
    REQUIRE(index_dtype == Py_None || read_index_type("index_dtype", index_dtype, &type));
    REQUIRE(find_result(loan, name, out, shape, type, result));
    return result->array.type == CPRIM_I32 || result->array.type == CPRIM_I64 ||
           RAISE(PyExc_TypeError, "%s has dtype %s, but must have int32 or int64", name,
                 name_of_type(result->array.type));
}

bool align_result(struct loan *loan, const struct items *items, struct result *result) {
    struct array *const array = &result->array;
    return is_usable(array, items) || allocate_shaped(loan, array->shape, array->type, array);
}

static bool has_stand_in(const struct result *result) { return result->object != result->array.object; }

PyObject *finish_result(const struct result *result) {
    REQUIRE(!has_stand_in(result) || assign(result->object, result->array.object));
    return Py_NewRef(result->object);
}

/* The bytes that an array may touch: `width` at every multiple of `step` from `begin` on. */
struct footprint {
    int64_t begin, end, step, width;
};

static int64_t common_divisor(int64_t a, int64_t b) {
    for (int64_t rest = 0; b; a = b, b = rest) rest = a % b;
    return a;
}

static struct footprint footprint_of(const struct array *array) {
    const int64_t width = (int64_t)cprim_type_size(array->type);
    struct footprint print = {(intptr_t)array->data, (intptr_t)array->data + width, 0, width};
    for (int axis = 0; axis < array->shape.rank; axis++) {
        const int64_t stride = stride_of(array, axis) * width, reach = (array->shape.sizes[axis] - 1) * stride;
        *(reach < 0 ? &print.begin : &print.end) += reach;
        if (reach) print.step = common_divisor(print.step, llabs(stride));
    }
    return print;
}

/* Columns of one matrix are told apart. */
static bool may_overlap(const struct array *one, const struct array *other) {
    if (!size_of(one->shape) || !size_of(other->shape)) return false;
    const struct footprint a = footprint_of(one), b = footprint_of(other);
    if (a.end <= b.begin || b.end <= a.begin) return false;
    const int64_t step = common_divisor(a.step, b.step), gap = step ? ((b.begin - a.begin) % step + step) % step : 0;
    return gap < a.width || step - gap < b.width;
}

/* The library checks the rest. */
static bool check_apart(const struct result *results, int count) {
    for (int later = 1; later < count; later++)
        for (int at = 0; at < later; at++)
            if ((has_stand_in(&results[at]) || has_stand_in(&results[later])) &&
                may_overlap(&results[at].given, &results[later].given))
                return RAISE(PyExc_ValueError, "out[%d] overlaps out[%d]", later, at);
    return true;
}

PyObject *run_for_results(struct loan *loan, struct work work, cprim_status (*prepare)(cprim_context *, void *),
                          PyObject *prepare_only, const struct result *results, int count) {
    bool only_prepares = false;
    REQUIRE(read_flag("prepare_only", prepare_only, &only_prepares) && check_apart(results, count));
    REQUIRE(run(loan, only_prepares ? (struct work){prepare, work.args, work.stream, 0, nullptr} : work));
    if (only_prepares) return Py_NewRef(Py_None);
    if (count == 1) return finish_result(results);
    PyObject *const tuple = hold(loan, PyTuple_New(count));
    for (int at = 0; tuple && at < count; at++) {
        PyObject *const result = finish_result(&results[at]);
        REQUIRE(result && PyTuple_SetItem(tuple, at, result) == 0);
    }
    return Py_XNewRef(tuple);
}

bool assign(PyObject *destination, PyObject *source) { return PyObject_SetItem(destination, Py_Ellipsis, source) == 0; }
