/* cprim.reduce and cprim.scan. */
#include "scan.h"

#include "operators.h"
#include "run.h"
#include "scalars.h"

#include <cprim/scan.h>

enum { FRAMEWORK, X, OP, DTYPE, CONSTANT, OUT, ITEM_TYPE, PREPARE_ONLY, SHARED_ARGUMENTS };
enum { OFFSETS = SHARED_ARGUMENTS, INDEX_DTYPE, INDICES_OUT, REDUCE_ARGUMENTS };
enum { EXCLUSIVE = SHARED_ARGUMENTS, SCAN_ARGUMENTS };

static cprim_status reduce_now(cprim_context *context, void *args) { return cprim_reduce(context, args); }
static cprim_status prepare_reduce(cprim_context *context, void *args) { return cprim_reduce_prepare(context, args); }

static bool read_offsets(struct loan *loan, PyObject *object, cprim_reduce_args *args) {
    struct array offsets;
    if (object == Py_None) return true;
    REQUIRE(borrow_offsets(loan, object, &offsets));
    args->offsets = ints_of(&offsets);
    args->segments = offsets.shape.sizes[0] - 1;
    return true;
}

/* For argmin and argmax, a pair of the values and the indices. */
static PyObject *reduce(struct loan *loan, PyObject *const *arguments) {
    const bool segmented = arguments[OFFSETS] != Py_None;
    struct values x;
    struct result results[2];
    REQUIRE(read_values(loan, "x", arguments[X], arguments[ITEM_TYPE], segmented, &x));
    cprim_reduce_args args = {x.items.type, x.items.described, x.array.data, .count = size_of(x.items.shape)};
    REQUIRE(read_offsets(loan, arguments[OFFSETS], &args));
    REQUIRE(read_operator(loan, arguments[OP], CPRIM_ARGMAX, &args.op, &args.function));

    const struct shape shape = {segmented, &args.segments};
    const bool has_indices = args.op >= CPRIM_ARGMIN;
    REQUIRE(find_results(loan, "out", arguments[OUT], arguments[DTYPE], &x, shape, &results[0], &args.out_type));
    REQUIRE(read_constant(loan, arguments[CONSTANT], args.out_type, &x, &args.identity));
    args.out = results[0].array.data;
    if (has_indices) {
        REQUIRE(find_indices(loan, "out", arguments[INDICES_OUT], arguments[INDEX_DTYPE], shape, &results[1]));
        args.indices = results[1].array.data;
        args.index_type = results[1].array.type;
    }
    const struct work work = {reduce_now, &args, &args.stream, args.count + args.segments, &results[0].array};
    return run_for_results(loan, work, prepare_reduce, arguments[PREPARE_ONLY], results, 1 + has_indices);
}

static cprim_status scan_now(cprim_context *context, void *args) { return cprim_scan(context, args); }
static cprim_status prepare_scan(cprim_context *context, void *args) { return cprim_scan_prepare(context, args); }

static PyObject *scan(struct loan *loan, PyObject *const *arguments) {
    struct values x;
    struct result result;
    REQUIRE(read_values(loan, "x", arguments[X], arguments[ITEM_TYPE], true, &x));
    cprim_scan_args args = {x.items.type, x.items.described, x.array.data, .count = size_of(x.items.shape)};
    REQUIRE(read_operator(loan, arguments[OP], CPRIM_XOR, &args.op, &args.function));
    REQUIRE(read_flag("exclusive", arguments[EXCLUSIVE], &args.exclusive));
    REQUIRE(find_results(loan, "out", arguments[OUT], arguments[DTYPE], &x, x.items.shape, &result, &args.out_type));
    REQUIRE(read_constant(loan, arguments[CONSTANT], args.out_type, &x, &args.initial));
    args.out = result.array.data;
    const struct work work = {scan_now, &args, &args.stream, args.count, &result.array};
    return run_for_results(loan, work, prepare_scan, arguments[PREPARE_ONLY], &result, 1);
}

PyObject *python_reduce(PyObject *module, PyObject *const *arguments, Py_ssize_t count) {
    (void)module;
    if (count != REDUCE_ARGUMENTS) return PyErr_Format(PyExc_TypeError, "reduce takes %d arguments", REDUCE_ARGUMENTS);
    return with_loan(reduce, arguments, arguments[X]);
}

PyObject *python_scan(PyObject *module, PyObject *const *arguments, Py_ssize_t count) {
    (void)module;
    if (count != SCAN_ARGUMENTS) return PyErr_Format(PyExc_TypeError, "scan takes %d arguments", SCAN_ARGUMENTS);
    return with_loan(scan, arguments, arguments[X]);
}
