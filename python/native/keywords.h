/* Matches the arguments of a call from Python to a function's parameters, several times as fast as PyArg_Parse. */
#ifndef CPRIM_PYTHON_KEYWORDS_H
#define CPRIM_PYTHON_KEYWORDS_H

#include "context.h"

struct parameter {
    const char *name; /* null ends a list */
    int place;        /* among the bound arguments */
    PyObject *interned;
};

struct signature {
    const char *function;
    int positional; /* so many of the first parameters need no keyword, and the very first is required */
    struct parameter *parameters;
};

/* Takes the arguments of METH_FASTCALL | METH_KEYWORDS. `bound` comes with the defaults, or null for none. */
bool bind_arguments(struct signature signature, PyObject *const *given, Py_ssize_t count, PyObject *keywords,
                    PyObject **bound);

#endif
