#ifndef CPRIM_PYTHON_SCAN_H
#define CPRIM_PYTHON_SCAN_H

#include "context.h"

PyObject *python_reduce(PyObject *module, PyObject *const *arguments, Py_ssize_t count);
PyObject *python_scan(PyObject *module, PyObject *const *arguments, Py_ssize_t count);

#endif
