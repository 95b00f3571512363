#include "scalars.h"

#include <string.h>

bool is_per_row(PyObject *object) {
    if (PyLong_CheckExact(object) || PyFloat_CheckExact(object) || PyUnicode_Check(object)) return false;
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

bool read_real(const char *name, PyObject *object, double *value) {
    *value = PyFloat_AsDouble(object);
    if (*value != -1 || !PyErr_Occurred()) return true;
    PyErr_Clear();
    return RAISE(PyExc_TypeError, "%s is %R, but must be a real number", name, object);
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

const char *name_of_type(cprim_type type) {
    static const char *const names[] = {"float16", "bfloat16", "float32", "float64", "int8",   "int16",
                                        "int32",   "int64",    "uint8",   "uint16",  "uint32", "uint64"};
    return names[type - CPRIM_F16];
}

/* CPRIM_DEFAULT_TYPE if it is none of ours. */
static bool spell_type(PyObject *dtype, cprim_type *type) {
    PyObject *const spelling = PyType_Check(dtype) ? PyType_GetName((PyTypeObject *)dtype) : PyObject_Str(dtype);
    REQUIRE(spelling);
    const char *const text = PyUnicode_AsUTF8AndSize(spelling, nullptr), *const dot =
                                                                             text ? strrchr(text, '.') : nullptr;
    *type = text ? CPRIM_U64 : CPRIM_DEFAULT_TYPE;
    while (*type != CPRIM_DEFAULT_TYPE && strcmp(dot ? dot + 1 : text, name_of_type(*type)) != 0) --*type;
    Py_DECREF(spelling);
    return text != nullptr;
}

/* Remembers how each type was last given, since NumPy takes microseconds to spell one. */
static bool find_type(PyObject *dtype, cprim_type *type) {
    static PyObject *known[CPRIM_U64 + 1];
    for (*type = CPRIM_F16; *type <= CPRIM_U64; ++*type)
        if (known[*type] == dtype) return true;
    REQUIRE(spell_type(dtype, type));
    PyObject *const forgotten = known[*type];
    known[*type] = Py_NewRef(dtype);
    Py_XDECREF(forgotten);
    return true;
}

bool read_type(const char *name, PyObject *dtype, cprim_type *type) {
    REQUIRE(find_type(dtype, type));
    return *type != CPRIM_DEFAULT_TYPE ||
           RAISE(PyExc_TypeError, "%s is %R, but must name integers of 8 to 64 bits or floats of 16 to 64 bits", name,
                 dtype);
}

bool read_index_type(const char *name, PyObject *dtype, cprim_type *type) {
    REQUIRE(find_type(dtype, type));
    return *type == CPRIM_I32 || *type == CPRIM_I64 ||
           RAISE(PyExc_TypeError, "%s is %R, but must be int32 or int64", name, dtype);
}
