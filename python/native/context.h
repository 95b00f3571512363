/* The process's cprim contexts, and statuses as Python exceptions. */
#ifndef CPRIM_PYTHON_CONTEXT_H
#define CPRIM_PYTHON_CONTEXT_H

#include <Python.h>

#include <cprim/core.h>

/* Throughout the extension, false or null means that a Python exception is set. */
#define REQUIRE(success)                                                                                               \
    do {                                                                                                               \
        if (!(success)) return 0;                                                                                      \
    } while (0)
#define RAISE(...) (PyErr_Format(__VA_ARGS__), false)

bool status_ok(cprim_status status);

/* Sets `kept` to an attribute of a module, unless it is set. */
bool import_once(const char *module, const char *attribute, PyObject **kept);

/* Made at first use and kept until the process ends, because captured graphs may hold its kernels. */
cprim_context *context_of(int device);

PyObject *python_describe(PyObject *module, PyObject *device);
PyObject *python_gpu_count(PyObject *module, PyObject *unused);
PyObject *python_cache_directory(PyObject *module, PyObject *unused);

#endif
