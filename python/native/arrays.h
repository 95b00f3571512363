/* Borrows and allocates one call's arrays, through DLPack and a cprim._frameworks.Framework. */
#ifndef CPRIM_PYTHON_ARRAYS_H
#define CPRIM_PYTHON_ARRAYS_H

#include "context.h"
#include "core/gather.h"

#include <dlpack/dlpack.h>

enum { MAX_RANK = 64, MAX_HELD = 64 };
enum { BRIEF_ITEMS = 1024 }; /* a few microseconds on the CPU: less than another thread would take to wake */

/* What a call has borrowed. The first input sets the device; `release` ends the loan. */
struct loan {
    PyObject *framework;
    PyObject *first;
    PyObject *shortcuts;               /* the framework's, unless that is NumPy */
    const DLPackExchangeAPI *exchange; /* shortcuts give either this, */
    bool is_numpy;                     /* or this, or neither */
    int device;                        /* CPRIM_CPU or an ordinal */
    int held_count;
    PyObject *held[MAX_HELD];
};

struct shape {
    int rank;
    const int64_t *sizes;
};

struct array {
    PyObject *object;
    void *data; /* never null for an empty array, since null means "not given" to the library */
    cprim_type type;
    struct shape shape;
    const int64_t *strides; /* null for C order; see stride_of */
};

bool arrays_init();

/* Call `release` afterwards even if this fails. */
bool begin_loan(struct loan *loan, PyObject *framework, PyObject *first);
void release(struct loan *loan);

/* Runs `call` between those two. The first of `arguments` is the framework. */
PyObject *with_loan(PyObject *(*call)(struct loan *, PyObject *const *), PyObject *const *arguments, PyObject *first);

/* The same for a call with `wanted` arguments, of which the second is its first input. */
PyObject *call_with(PyObject *(*call)(struct loan *, PyObject *const *), PyObject *const *arguments, Py_ssize_t count,
                    int wanted);

/* Takes over a new reference, or null, and keeps it until `release`. */
PyObject *hold(struct loan *loan, PyObject *object);

/* A misaligned input is copied. */
bool borrow_input(struct loan *loan, const char *name, PyObject *object, struct array *array);

/* The same for a later input, which must be of the first one's kind. A list or a NumPy array is brought to that. */
bool borrow_alike(struct loan *loan, const char *name, PyObject *object, struct array *array);

/* The same for an array or list of integers, which comes back with 32 or 64 bits. From 2^63 on, unsigned ones
 * are negative. */
bool borrow_integers(struct loan *loan, const char *name, PyObject *object, struct array *array);

/* The same for positions or sizes that the library clamps, which become 2^63 - 1 instead. */
bool borrow_bounds(struct loan *loan, const char *name, PyObject *object, struct array *array);

/* The same for an array or list of any numbers, which comes back in C order with this type. */
bool borrow_as(struct loan *loan, const char *name, PyObject *object, cprim_type type, struct array *array);

/* The same for the bounds of rows or segments, which come back flat, in a row and at least one. */
bool borrow_offsets(struct loan *loan, PyObject *object, struct array *array);

bool borrow_output(struct loan *loan, const char *name, PyObject *object, struct array *array);

/* For an array that needs neither the framework's checks nor a copy. */
bool borrow_vouched(struct loan *loan, const char *name, PyObject *object, struct array *array);

/* Replaces an input with a copy in C order. */
bool replace_with_copy(struct loan *loan, const char *name, struct array *array);

/* A shape, and what a framework needs to allocate it, found once for all outputs. */
struct layout {
    struct shape shape;
    PyObject *sizes, *strides, *allocator; /* two tuples and what takes them; null without an exchange interface */
};

bool make_layout(struct loan *loan, struct shape shape, struct layout *layout);

/* The array's type may be narrower than the one asked for: JAX has no int64 by default. */
bool allocate(struct loan *loan, const struct layout *layout, cprim_type type, struct array *array);

/* `must_wait` is set for a framework that has no current stream, whose work must be finished on return. */
bool current_stream(struct loan *loan, void **stream, bool *must_wait);

int64_t stride_of(const struct array *array, int axis);
int64_t size_of(struct shape shape);
bool same_shape(struct shape one, struct shape other);
bool is_contiguous(const struct array *array);
cprim_ints ints_of(const struct array *array);

/* For an array in host memory that is not empty. The axes come out merged. */
void describe_strides(const struct array *array, struct strided *items);

/* Raises "`name` has shape ..., but must have `wanted` ...". */
bool wrong_shape(struct loan *loan, const char *name, struct shape given, const char *wanted, struct shape shape);

PyObject *python_mark_bfloat16(PyObject *module, PyObject *capsule);

#endif
