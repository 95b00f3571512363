#ifndef CPRIM_PYTHON_TOPK_H
#define CPRIM_PYTHON_TOPK_H

#include <Python.h>

/* Returns (values, indices). cprim/_native.pyi lists the arguments. */
PyObject *python_topk(PyObject *module, PyObject *const *arguments, Py_ssize_t count);

#endif
