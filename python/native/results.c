#include "results.h"

#include "scalars.h"

bool find_result(struct loan *loan, const char *name, PyObject *out, struct shape shape, cprim_type type,
                 struct result *result) {
    struct array *const array = &result->array;
    result->object = out;
    if (out != Py_None) {
        REQUIRE(borrow_output(loan, name, out, array));
        if (!same_shape(array->shape, shape)) return wrong_shape(loan, name, array->shape, "shape", shape);
        if (type != CPRIM_DEFAULT_TYPE && array->type != type)
            return RAISE(PyExc_TypeError, "%s has dtype %s, but must have %s", name, name_of_type(array->type),
                         name_of_type(type));
        if (is_contiguous(array)) return true;
        type = array->type;
    }
    struct layout layout;
    REQUIRE(make_layout(loan, shape, &layout) && allocate(loan, &layout, type, array));
    if (out == Py_None) result->object = array->object;
    return true;
}

PyObject *finish_result(const struct result *result) {
    REQUIRE(result->object == result->array.object || assign(result->object, result->array.object));
    return Py_NewRef(result->object);
}

bool assign(PyObject *destination, PyObject *source) { return PyObject_SetItem(destination, Py_Ellipsis, source) == 0; }
