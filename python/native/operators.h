/* What reduce, scan and reduce_by_key share: the values, their operator, and the results. */
#ifndef CPRIM_PYTHON_OPERATORS_H
#define CPRIM_PYTHON_OPERATORS_H

#include "functions.h"
#include "results.h"

#include <cprim/reduce.h>

struct values {
    struct array array;
    struct items items;
};

/* Any shape, unless they must be `flat`. */
bool read_values(struct loan *loan, const char *name, PyObject *object, PyObject *item_type, bool flat,
                 struct values *values);

/* The same once `values` has its array. */
bool read_borrowed_values(struct loan *loan, const char *name, PyObject *item_type, bool flat, struct values *values);

/* A name up to that of `last`, or the user's function. */
bool read_operator(const struct loan *loan, PyObject *object, cprim_op last, cprim_op *op, cprim_function *function);

/* Finds `out`, or a new array, for results in `shape`, which has at most one axis. Their `type` is `dtype`, or else
 * that of `out`, or else that of the values. */
bool find_results(struct loan *loan, const char *name, PyObject *out, PyObject *dtype, const struct values *values,
                  struct shape shape, struct result *result, cprim_type *type);

/* One result that the caller gives, or None. */
bool read_constant(struct loan *loan, const char *name, PyObject *object, cprim_type type, const struct values *values,
                   const void **constant);

#endif
