/* An output that the library writes in C order: a new array, or the caller's `out` with any strides. */
#ifndef CPRIM_PYTHON_RESULTS_H
#define CPRIM_PYTHON_RESULTS_H

#include "functions.h"
#include "run.h"

struct result {
    struct array array; /* for the call */
    PyObject *object;   /* for the caller */
    struct array given; /* the `out` that a new array stands in for, or the same as `array` */
};

/* The `out` of a call with two results: None, or a pair of which either may be None. */
bool split_out(struct loan *loan, PyObject *out, PyObject *outs[2]);

/* `out` is None, or must have this shape and type. With CPRIM_DEFAULT_TYPE it may have any type. */
bool find_result(struct loan *loan, const char *name, PyObject *out, struct shape shape, cprim_type type,
                 struct result *result);

/* The same for positions or lengths, which are int64 unless the caller or the framework has it otherwise. */
bool find_indices(struct loan *loan, const char *name, PyObject *out, PyObject *index_dtype, struct shape shape,
                  struct result *result);

/* After find_result, for items that need more alignment than the array's elements. */
bool align_result(struct loan *loan, const struct items *items, struct result *result);

/* After the call: fills an `out` that is misaligned or not in C order. Returns a new reference. */
PyObject *finish_result(const struct result *result);

/* Runs the work, and returns its result or a tuple of several. With `prepare_only` it calls `prepare` instead, and
 * returns None. */
PyObject *run_for_results(struct loan *loan, struct work work, cprim_status (*prepare)(cprim_context *, void *),
                          PyObject *prepare_only, const struct result *results, int count);

/* `destination[...] = source`, by the framework. */
bool assign(PyObject *destination, PyObject *source);

#endif
