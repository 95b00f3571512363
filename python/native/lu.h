#ifndef CPRIM_PYTHON_LU_H
#define CPRIM_PYTHON_LU_H

#include "context.h"

PyObject *python_lu_analyse(PyObject *module, PyObject *arguments);
PyObject *python_lu_run(PyObject *module, PyObject *const *arguments, Py_ssize_t count);

#endif
