#ifndef CPRIM_PYTHON_COPY_H
#define CPRIM_PYTHON_COPY_H

#include "context.h"

PyObject *python_copy_arrays(PyObject *module, PyObject *const *arguments, Py_ssize_t count);
PyObject *python_copy_ranges(PyObject *module, PyObject *const *arguments, Py_ssize_t count);

#endif
