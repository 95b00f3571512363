/* The type behind cprim._direct: a public function that reaches the extension without a Python frame. */
#ifndef CPRIM_PYTHON_DIRECT_H
#define CPRIM_PYTHON_DIRECT_H

#include "context.h"

bool add_direct_type(PyObject *module);

#endif
