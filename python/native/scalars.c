#include "scalars.h"

#include <string.h>

bool is_per_row(PyObject *object) {
    if (PyLong_CheckExact(object) || PyUnicode_Check(object)) return false;
    if (PyObject_Length(object) >= 0) return true;
    PyErr_Clear();
    return false;
}

bool read_integer(const char *name, PyObject *object, int64_t *value) {
    int overflow = 0;
    *value = PyLong_AsLongLongAndOverflow(object, &overflow);
    if (overflow) return RAISE(PyExc_ValueError, "%s is %R, which does not fit in 64 bits", name, object);
    if (!PyBool_Check(object) && (*value != -1 || !PyErr_Occurred())) return true;
    PyErr_Clear();
    return RAISE(PyExc_TypeError, "%s is %R, but must be an integer", name, object);
}

bool read_flag(const char *name, PyObject *object, bool *value) {
    *value = object == Py_True;
    if (PyBool_Check(object)) return true;
    if (!PyNumber_Check(object) || is_per_row(object))
        return RAISE(PyExc_TypeError, "%s is %R, but must be True or False", name, object);
    const int truth = PyObject_IsTrue(object);
    *value = truth > 0;
    return truth >= 0;
}

static cprim_type index_type_named(const char *text) {
    const char *const dot = strrchr(text, '.');
    const char *const name = dot ? dot + 1 : text;
    if (strcmp(name, "int32") == 0) return CPRIM_I32;
    return strcmp(name, "int64") == 0 ? CPRIM_I64 : CPRIM_DEFAULT_TYPE;
}

bool read_index_type(const char *name, PyObject *dtype, cprim_type *type) {
    PyObject *const spelling = PyType_Check(dtype) ? PyType_GetName((PyTypeObject *)dtype) : PyObject_Str(dtype);
    REQUIRE(spelling);
    const char *const text = PyUnicode_AsUTF8AndSize(spelling, NULL);
    if (text) *type = index_type_named(text);
    Py_DECREF(spelling);
    REQUIRE(text);
    return *type != CPRIM_DEFAULT_TYPE || RAISE(PyExc_TypeError, "%s is %R, but must be int32 or int64", name, dtype);
}
