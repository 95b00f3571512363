#ifndef CPRIM_PYTHON_MAP_H
#define CPRIM_PYTHON_MAP_H

#include "context.h"

PyObject *python_transform(PyObject *module, PyObject *const *arguments, Py_ssize_t count);
PyObject *python_adjacent_difference(PyObject *module, PyObject *const *arguments, Py_ssize_t count);

#endif
