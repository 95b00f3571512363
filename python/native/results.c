#include "results.h"

#include "scalars.h"

static bool allocate_shaped(struct loan *loan, struct shape shape, cprim_type type, struct array *array) {
    struct layout layout;
    return make_layout(loan, shape, &layout) && allocate(loan, &layout, type, array);
}

static bool is_broadcast(const struct array *array) {
    for (int axis = 0; array->strides && axis < array->shape.rank; axis++)
        if (array->shape.sizes[axis] > 1 && array->strides[axis] == 0) return size_of(array->shape) > 0;
    return false;
}

bool find_result(struct loan *loan, const char *name, PyObject *out, struct shape shape, cprim_type type,
                 struct result *result) {
    struct array *const array = &result->array;
    result->object = out;
    if (out != Py_None) {
        REQUIRE(borrow_output(loan, name, out, array));
        if (!same_shape(array->shape, shape)) return wrong_shape(loan, name, array->shape, "shape", shape);
        if (is_broadcast(array)) return RAISE(PyExc_ValueError, "%s overlaps itself: it has a stride of 0", name);
        if (type != CPRIM_DEFAULT_TYPE && array->type != type)
            return RAISE(PyExc_TypeError, "%s has dtype %s, but must have %s", name, name_of_type(array->type),
                         name_of_type(type));
        return align_result(loan, &(struct items){.type = array->type}, result);
    }
    REQUIRE(allocate_shaped(loan, shape, type, array));
    result->object = array->object;
    return true;
}

bool align_result(struct loan *loan, const struct items *items, struct result *result) {
    struct array *const array = &result->array;
    return is_usable(array, items) || allocate_shaped(loan, array->shape, array->type, array);
}

PyObject *finish_result(const struct result *result) {
    REQUIRE(result->object == result->array.object || assign(result->object, result->array.object));
    return Py_NewRef(result->object);
}

PyObject *run_for_results(struct loan *loan, struct work work, cprim_status (*prepare)(cprim_context *, void *),
                          PyObject *prepare_only, const struct result *results, int count) {
    bool only_prepares = false;
    REQUIRE(read_flag("prepare_only", prepare_only, &only_prepares));
    REQUIRE(run(loan, only_prepares ? (struct work){prepare, work.args, work.stream, 0, NULL} : work));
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
