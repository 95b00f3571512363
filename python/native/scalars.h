/* Arguments that are not arrays. Each error names the argument. */
#ifndef CPRIM_PYTHON_SCALARS_H
#define CPRIM_PYTHON_SCALARS_H

#include "context.h"

/* Whether an argument that may be one number or one per row is the latter. */
bool is_per_row(PyObject *object);

bool read_integer(const char *name, PyObject *object, int64_t *value);
bool read_real(const char *name, PyObject *object, double *value);
bool read_flag(const char *name, PyObject *object, bool *value);

/* For a type that arrays can have. */
const char *name_of_type(cprim_type type);

/* These take a dtype by name, or as any framework spells it. */
bool read_type(const char *name, PyObject *dtype, cprim_type *type);
bool read_index_type(const char *name, PyObject *dtype, cprim_type *type);

#endif
