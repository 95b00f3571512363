#include "keywords.h"

static const struct parameter *parameter_named(struct signature signature, PyObject *keyword) {
    for (struct parameter *parameter = signature.parameters; parameter->name; parameter++) {
        if (!parameter->interned) REQUIRE(parameter->interned = PyUnicode_InternFromString(parameter->name));
        if (keyword == parameter->interned) return parameter;
    }
    for (const struct parameter *parameter = signature.parameters; parameter->name; parameter++)
        if (PyUnicode_CompareWithASCIIString(keyword, parameter->name) == 0) return parameter;
    PyErr_Format(PyExc_TypeError, "%s() got an unexpected keyword argument %R", signature.function, keyword);
    return nullptr;
}

bool bind_arguments(struct signature signature, PyObject *const *given, Py_ssize_t count, PyObject *keywords,
                    PyObject **bound) {
    const struct parameter *const first = signature.parameters;
    if (count > signature.positional)
        return RAISE(PyExc_TypeError, "%s() takes at most %d positional arguments, but %zd were given",
                     signature.function, signature.positional, count);
    for (Py_ssize_t at = 0; at < count; at++) bound[first[at].place] = given[at];
    for (Py_ssize_t at = keywords ? PyTuple_Size(keywords) : 0; at-- > 0;) {
        const struct parameter *const parameter = parameter_named(signature, PyTuple_GetItem(keywords, at));
        REQUIRE(parameter);
        if (parameter < first + count)
            return RAISE(PyExc_TypeError, "%s() got multiple values for argument '%s'", signature.function,
                         parameter->name);
        bound[parameter->place] = given[count + at];
    }
    return bound[first->place] ||
           RAISE(PyExc_TypeError, "%s() is missing its argument '%s'", signature.function, first->name);
}
