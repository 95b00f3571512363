#ifndef CPRIM_PYTHON_SCAN_H
#define CPRIM_PYTHON_SCAN_H

#include "context.h"

extern const char reduce_help[], scan_help[];

PyObject *python_reduce(PyObject *module, PyObject *const *given, Py_ssize_t count, PyObject *keywords);
PyObject *python_scan(PyObject *module, PyObject *const *given, Py_ssize_t count, PyObject *keywords);

#endif
