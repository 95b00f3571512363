#ifndef CPRIM_PYTHON_SORT_H
#define CPRIM_PYTHON_SORT_H

#include "context.h"

PyObject *python_sort(PyObject *module, PyObject *const *arguments, Py_ssize_t count);
PyObject *python_merge(PyObject *module, PyObject *const *arguments, Py_ssize_t count);
PyObject *python_merge_sort(PyObject *module, PyObject *const *arguments, Py_ssize_t count);

#endif
