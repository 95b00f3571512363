/* The two forms of cprim.batch_copy: between lists of arrays, and between ranges of two arrays. */
#include "copy.h"

#include "results.h"
#include "run.h"
#include "scalars.h"

#include <cprim/copy.h>

enum { FRAMEWORK, DESTINATIONS, SOURCES, PREPARE_ONLY, SHARED_ARGUMENTS };
enum { VOUCHED = SHARED_ARGUMENTS, ARRAYS_ARGUMENTS };
enum { SIZES = SHARED_ARGUMENTS, DESTINATION_OFFSETS, SOURCE_OFFSETS, RANGES_ARGUMENTS };

static cprim_status copy_now(cprim_context *context, void *args) { return cprim_batch_copy(context, args); }
static cprim_status prepare(cprim_context *context, void *args) { return cprim_batch_copy_prepare(context, args); }

static bool run_copies(struct loan *loan, cprim_batch_copy_args *args, bool prepare_only, int64_t items,
                       const struct array *output) {
    return run(loan, (struct work){prepare_only ? prepare : copy_now, args, &args->stream, items,
                                   prepare_only ? nullptr : output});
}

static struct shape without_axes(struct shape shape, int axes) {
    return (struct shape){shape.rank - axes, shape.sizes + axes};
}

/* The first `free_axes` may differ. */
static bool check_alike(struct loan *loan, const char *name, const struct array *destination,
                        const struct array *source, int free_axes) {
    if (destination->type != source->type)
        return RAISE(PyExc_TypeError, "%s has dtype %s, but its source has %s", name, name_of_type(destination->type),
                     name_of_type(source->type));
    const struct shape shape = without_axes(source->shape, free_axes);
    return same_shape(without_axes(destination->shape, free_axes), shape) ||
           wrong_shape(loan, name, destination->shape, free_axes ? "its source's rows, of shape" : "its source's shape",
                       shape);
}

struct pair {
    struct array destination, source;
};

static bool borrow_pair(struct loan *loan, PyObject *const *arguments, Py_ssize_t at, struct pair *pair) {
    PyObject *const source = PyTuple_GetItem(arguments[SOURCES], at);
    PyObject *const destination = PyTuple_GetItem(arguments[DESTINATIONS], at);
    const bool vouched = arguments[VOUCHED] == Py_True;
    return (vouched ? borrow_vouched : borrow_alike)(loan, "a source", source, &pair->source) &&
           (vouched ? borrow_vouched : borrow_output)(loan, "a destination", destination, &pair->destination) &&
           check_alike(loan, "a destination", &pair->destination, &pair->source, 0);
}

/* A loan holds few objects, so those after the first `kept` move to a list. */
static bool move_held(struct loan *loan, int kept, PyObject *list) {
    for (; loan->held_count > kept; Py_DECREF(loan->held[loan->held_count])) {
        REQUIRE(PyList_Append(list, loan->held[loan->held_count - 1]) == 0);
        loan->held_count--;
    }
    return true;
}

/* `lists` has room for the sizes, the sources and the destinations. Pairs with gaps are left to the framework. */
static bool copy_pairs(struct loan *loan, PyObject *const *arguments, Py_ssize_t count, int64_t *lists) {
    bool prepare_only = false;
    PyObject *const borrowed = hold(loan, PyList_New(0)), *const strided = hold(loan, PyList_New(0));
    REQUIRE(borrowed && strided && read_flag("prepare_only", arguments[PREPARE_ONLY], &prepare_only));
    const int kept = loan->held_count;
    struct array written = {};
    int64_t items = 0;
    for (Py_ssize_t at = 0; at < count; at++) {
        struct pair pair;
        REQUIRE(borrow_pair(loan, arguments, at, &pair) && move_held(loan, kept, borrowed));
        const bool plain = is_contiguous(&pair.source) && is_contiguous(&pair.destination);
        const int64_t size = plain ? size_of(pair.source.shape) : 0;
        REQUIRE(plain || (PyList_Append(strided, pair.destination.object) == 0 &&
                          PyList_Append(strided, pair.source.object) == 0));
        lists[at] = size * (int64_t)cprim_type_size(pair.source.type);
        lists[count + at] = (intptr_t)pair.source.data;
        lists[2 * count + at] = (intptr_t)pair.destination.data;
        items += size;
        if (size) written = pair.destination;
    }
    cprim_batch_copy_args args = {count,
                                  {.i64 = lists},
                                  .sources = (const void *)(lists + count),
                                  .destinations = (const void *)(lists + 2 * count),
                                  .lists_on_host = true};
    REQUIRE(run_copies(loan, &args, prepare_only, items, written.object ? &written : nullptr));
    for (Py_ssize_t at = 0; !prepare_only && at < PyList_Size(strided); at += 2)
        REQUIRE(assign(PyList_GetItem(strided, at), PyList_GetItem(strided, at + 1)));
    return true;
}

static PyObject *copy_arrays(struct loan *loan, PyObject *const *arguments) {
    const Py_ssize_t count = PyTuple_Size(arguments[SOURCES]);
    int64_t *const lists = PyMem_New(int64_t, 3 * (size_t)count);
    if (!lists) return PyErr_NoMemory();
    const bool copied = copy_pairs(loan, arguments, count, lists);
    PyMem_Free(lists);
    return copied ? Py_NewRef(Py_None) : nullptr;
}

static bool borrow_in_order(struct loan *loan, const char *name, struct array *array) {
    return is_contiguous(array) || replace_with_copy(loan, name, array);
}

static bool borrow_list(struct loan *loan, const char *name, PyObject *object, struct array *list) {
    return borrow_bounds(loan, name, object, list) && borrow_in_order(loan, name, list);
}

static bool borrow_beside_sizes(struct loan *loan, const char *name, PyObject *object, const struct array *sizes,
                                struct array *list) {
    REQUIRE(borrow_list(loan, name, object, list));
    return same_shape(list->shape, sizes->shape) ||
           wrong_shape(loan, name, list->shape, "the shape of sizes,", sizes->shape);
}

static PyObject *copy_ranges(struct loan *loan, PyObject *const *arguments) {
    bool prepare_only = false;
    struct array source, sizes, from, to;
    struct result result = {.object = arguments[DESTINATIONS]};
    struct array *const destination = &result.array;
    REQUIRE(read_flag("prepare_only", arguments[PREPARE_ONLY], &prepare_only));
    REQUIRE(borrow_input(loan, "sources", arguments[SOURCES], &source) &&
            borrow_output(loan, "destinations", result.object, destination));
    if (source.shape.rank == 0 || destination->shape.rank == 0)
        return PyErr_Format(PyExc_ValueError, "sources and destinations need an axis for the offsets to count along");
    REQUIRE(check_alike(loan, "destinations", destination, &source, 1));
    REQUIRE(borrow_list(loan, "sizes", arguments[SIZES], &sizes));
    REQUIRE(borrow_beside_sizes(loan, "source_offsets", arguments[SOURCE_OFFSETS], &sizes, &from));
    REQUIRE(borrow_beside_sizes(loan, "destination_offsets", arguments[DESTINATION_OFFSETS], &sizes, &to));
    REQUIRE(borrow_in_order(loan, "sources", &source) && borrow_in_order(loan, "destinations", destination));

    const int64_t row_bytes = size_of(without_axes(source.shape, 1)) * (int64_t)cprim_type_size(source.type);
    cprim_batch_copy_args args = {row_bytes ? size_of(sizes.shape) : 0,
                                  ints_of(&sizes),
                                  row_bytes,
                                  .source = source.data,
                                  .source_length = source.shape.sizes[0],
                                  .source_offsets = ints_of(&from),
                                  .destination = destination->data,
                                  .destination_length = destination->shape.sizes[0],
                                  .destination_offsets = ints_of(&to)};
    REQUIRE(run_copies(loan, &args, prepare_only, size_of(destination->shape) + args.count, destination));
    REQUIRE(prepare_only || hold(loan, finish_result(&result)));
    return Py_NewRef(Py_None);
}

PyObject *python_copy_arrays(PyObject *, PyObject *const *arguments, Py_ssize_t count) {
    if (count != ARRAYS_ARGUMENTS)
        return PyErr_Format(PyExc_TypeError, "copy_arrays takes %d arguments", ARRAYS_ARGUMENTS);
    PyObject *const first = PyTuple_GetItem(arguments[SOURCES], 0);
    return first ? with_loan(copy_arrays, arguments, first) : nullptr;
}

PyObject *python_copy_ranges(PyObject *, PyObject *const *arguments, Py_ssize_t count) {
    if (count != RANGES_ARGUMENTS)
        return PyErr_Format(PyExc_TypeError, "copy_ranges takes %d arguments", RANGES_ARGUMENTS);
    return with_loan(copy_ranges, arguments, arguments[SOURCES]);
}
