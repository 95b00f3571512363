/* cprim.reduce and cprim.scan. */
#include "scan.h"

#include "operators.h"
#include "reduce/strided.h"
#include "run.h"
#include "scalars.h"

#include <cprim/scan.h>

enum { FRAMEWORK, X, OP, DTYPE, CONSTANT, OUT, ITEM_TYPE, PREPARE_ONLY, SHARED_ARGUMENTS };
enum { OFFSETS = SHARED_ARGUMENTS, INDEX_DTYPE, RETURN_VALUES, REDUCE_ARGUMENTS };
enum { EXCLUSIVE = SHARED_ARGUMENTS, SCAN_ARGUMENTS };

struct reduction {
    cprim_reduce_args args;
    const struct array *strided; /* the input, if it is not in C order and was not copied */
};

static cprim_status reduce_now(cprim_context *context, void *own) {
    const struct reduction *const reduction = own;
    const struct array *const x = reduction->strided;
    if (!x) return cprim_reduce(context, &reduction->args);
    struct strided items;
    describe_strides(x, &items);
    return cprim_reduce_strided(context, &reduction->args, &items);
}

static cprim_status prepare_reduce(cprim_context *context, void *args) { return cprim_reduce_prepare(context, args); }

static bool read_offsets(struct loan *loan, PyObject *object, cprim_reduce_args *args) {
    struct array offsets;
    if (object == Py_None) return true;
    REQUIRE(borrow_offsets(loan, object, &offsets));
    args->offsets = ints_of(&offsets);
    args->segments = offsets.shape.sizes[0] - 1;
    return true;
}

enum { VALUES, INDICES, OUTPUTS };

/* Sets `outs` to what `out` gives for each output, and `first` to the first that the caller gets. */
static bool read_outs(struct loan *loan, PyObject *const *arguments, bool has_indices, PyObject *outs[OUTPUTS],
                      int *first) {
    bool both = false;
    PyObject *const out = arguments[OUT];
    REQUIRE(read_flag("return_values", arguments[RETURN_VALUES], &both));
    if (!has_indices && (both || arguments[INDEX_DTYPE] != Py_None))
        return RAISE(PyExc_ValueError, "return_values and index_dtype are for 'argmin' and 'argmax', but op is %R",
                     arguments[OP]);
    *first = has_indices && !both ? INDICES : VALUES;
    outs[VALUES] = outs[INDICES] = Py_None;
    outs[*first] = out;
    return !both || split_out(loan, out, outs);
}

/* Whether the items fill a block of memory that starts at `data`, in any order of the axes. */
static bool is_dense(const struct array *array) {
    int64_t filled = 1;
    for (int turn = 0; turn < array->shape.rank; turn++)
        for (int axis = 0; axis < array->shape.rank; axis++)
            if (stride_of(array, axis) == filled) filled *= array->shape.sizes[axis];
    return filled == size_of(array->shape);
}

/* Built-in operators on integers give the same result in any order, which spares a transposed array its copy. The
 * CPU needs no copy of any numbers that it reduces whole. */
static bool read_input(struct loan *loan, PyObject *const *arguments, struct reduction *reduction, struct values *x) {
    cprim_reduce_args *const args = &reduction->args;
    const bool segmented = arguments[OFFSETS] != Py_None, is_plain = !segmented && arguments[ITEM_TYPE] == Py_None;
    REQUIRE(borrow_alike(loan, "x", arguments[X], &x->array));
    REQUIRE(read_operator(loan, arguments[OP], CPRIM_ARGMAX, &args->op, &args->function));
    const bool commutes =
        x->array.type >= CPRIM_I8 && args->op < CPRIM_ARGMIN && !args->function.source && !args->function.combine;
    if (x->array.strides && commutes && is_plain && is_dense(&x->array)) x->array.strides = nullptr;
    if (is_plain && loan->device == CPRIM_CPU && !is_contiguous(&x->array)) {
        reduction->strided = &x->array;
        REQUIRE(view_items("x", Py_None, &x->array, &x->items));
    } else {
        REQUIRE(read_borrowed_values(loan, "x", arguments[ITEM_TYPE], segmented, x));
    }
    args->type = x->items.type;
    args->item_struct = x->items.described;
    args->in = x->array.data;
    args->count = size_of(x->items.shape);
    return read_offsets(loan, arguments[OFFSETS], args);
}

static PyObject *reduce(struct loan *loan, PyObject *const *arguments) {
    struct values x;
    struct reduction reduction = {};
    cprim_reduce_args *const args = &reduction.args;
    REQUIRE(read_input(loan, arguments, &reduction, &x));

    const struct shape shape = {arguments[OFFSETS] != Py_None, &args->segments};
    const bool has_indices = args->op >= CPRIM_ARGMIN;
    struct result results[OUTPUTS];
    PyObject *outs[OUTPUTS];
    int first = VALUES;
    REQUIRE(read_outs(loan, arguments, has_indices, outs, &first));
    if (first == VALUES || arguments[DTYPE] != Py_None || arguments[CONSTANT] != Py_None) { /* those are checked */
        REQUIRE(
            find_results(loan, "out", outs[VALUES], arguments[DTYPE], &x, shape, &results[VALUES], &args->out_type));
        REQUIRE(read_constant(loan, "identity", arguments[CONSTANT], args->out_type, &x, &args->identity));
        args->out = results[VALUES].array.data;
    }
    if (has_indices) {
        REQUIRE(find_indices(loan, "out", outs[INDICES], arguments[INDEX_DTYPE], shape, &results[INDICES]));
        args->indices = results[INDICES].array.data;
        args->index_type = results[INDICES].array.type;
    }
    const struct work work = {reduce_now, &reduction, &args->stream, args->count + args->segments,
                              &results[first].array};
    return run_for_results(loan, work, prepare_reduce, arguments[PREPARE_ONLY], results + first,
                           1 + has_indices - first);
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
    const bool is_own_copy = loan->is_numpy && x.array.object != arguments[X];
    if (is_own_copy && arguments[OUT] == Py_None && arguments[DTYPE] == Py_None) { /* which is scanned in place */
        result = (struct result){.object = x.array.object, .array = x.array, .given = x.array};
        args.out_type = args.type;
    } else {
        REQUIRE(
            find_results(loan, "out", arguments[OUT], arguments[DTYPE], &x, x.items.shape, &result, &args.out_type));
    }
    REQUIRE(read_constant(loan, "initial", arguments[CONSTANT], args.out_type, &x, &args.initial));
    args.out = result.array.data;
    const struct work work = {scan_now, &args, &args.stream, args.count, &result.array};
    return run_for_results(loan, work, prepare_scan, arguments[PREPARE_ONLY], &result, 1);
}

PyObject *python_reduce(PyObject *, PyObject *const *arguments, Py_ssize_t count) {
    return call_with(reduce, arguments, count, REDUCE_ARGUMENTS);
}

PyObject *python_scan(PyObject *, PyObject *const *arguments, Py_ssize_t count) {
    return call_with(scan, arguments, count, SCAN_ARGUMENTS);
}
