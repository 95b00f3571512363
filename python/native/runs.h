#ifndef CPRIM_PYTHON_RUNS_H
#define CPRIM_PYTHON_RUNS_H

#include "context.h"

PyObject *python_reduce_by_key(PyObject *module, PyObject *const *arguments, Py_ssize_t count);
PyObject *python_run_lengths(PyObject *module, PyObject *const *arguments, Py_ssize_t count);

#endif
