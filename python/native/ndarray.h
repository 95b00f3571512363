/* NumPy's arrays through its C interface, which costs a fraction of DLPack or the buffer protocol. */
#ifndef CPRIM_PYTHON_NDARRAY_H
#define CPRIM_PYTHON_NDARRAY_H

#include "arrays.h"

/* Call this before the others. It imports NumPy. */
bool load_numpy();

/* Takes an ndarray of aligned items in the machine's byte order, if it has any. One that is written must be in C order.
 * For any other object it returns false, and sets no exception. */
bool view_ndarray(struct loan *loan, PyObject *object, bool writes, struct array *array);

bool numpy_has(cprim_type type);

/* These return a new reference to an ndarray in C order. */
PyObject *new_ndarray(struct shape shape, cprim_type type);
PyObject *copy_ndarray(PyObject *object, cprim_type type);

#endif
