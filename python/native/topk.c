/* From the arguments of cprim.topk to a cprim_topk call. */
#include "topk.h"

#include "results.h"
#include "scalars.h"

#include <cprim/topk.h>

#include <stdckdint.h>

/* clang-format off */
enum argument {
    RESULT_TYPE, FRAMEWORK, X, K, DIM, LARGEST, SORTED, REQUIRED_ARGUMENTS,
    LENGTHS = REQUIRED_ARGUMENTS, STARTS, ENDS, OFFSETS, IDS, MAX_K, BASE, PAGE_TABLE, PAGE_SIZE, PAGE_ROWS,
    MAGNITUDE, INDEX_DTYPE, RETURN_VALUES, RETURN_INDICES, OUT, PREPARE_ONLY, KTH_KEEPDIM, ALL_ARGUMENTS
};
/* clang-format on */

struct call {
    PyObject *const *arguments;
    Py_ssize_t count;
    struct loan loan;
    cprim_topk_args args;

    /* With offsets, x is seen as a matrix whose rows are all the same flat array. */
    struct array x, ids, values, indices;
    int dim;
    bool drops_dim; /* the outputs have the batch's shape */
    int64_t flat_sizes[2], flat_strides[2], batch_sizes[MAX_RANK];
    cprim_topk_axis axes[MAX_RANK];
};

/* Null for an optional argument that is absent or None. */
static PyObject *given(const struct call *call, enum argument which) {
    return which < call->count && call->arguments[which] != Py_None ? call->arguments[which] : nullptr;
}

static bool read_option(const struct call *call, const char *name, enum argument which, bool *value) {
    return which >= call->count || read_flag(name, call->arguments[which], value);
}

static int64_t width_of(const struct call *call) { return call->x.shape.sizes[call->dim]; }

static struct shape batch_of(const struct call *call) {
    return (struct shape){call->x.shape.rank - 1, call->batch_sizes};
}

static bool read_order(struct call *call) {
    cprim_topk_args *const args = &call->args;
    bool largest = true, sorted = true, keepdim = true;
    REQUIRE(read_flag("largest", call->arguments[LARGEST], &largest));
    REQUIRE(read_option(call, "magnitude", MAGNITUDE, &args->magnitude));
    args->smallest = !largest;
    args->kth_only = given(call, KTH_KEEPDIM) != nullptr;
    REQUIRE(!args->kth_only || read_flag("keepdim", call->arguments[KTH_KEEPDIM], &keepdim));
    call->drops_dim = !keepdim;

    PyObject *const order = call->arguments[SORTED];
    if (!PyUnicode_Check(order)) {
        REQUIRE(read_flag("sorted", order, &sorted));
        args->order = sorted ? CPRIM_BY_VALUE : CPRIM_ANY_ORDER;
    } else if (PyUnicode_CompareWithASCIIString(order, "index") == 0) {
        args->order = CPRIM_BY_INDEX;
    } else {
        return RAISE(PyExc_ValueError, "sorted is %R, but must be True, False or 'index'", order);
    }
    return true;
}

/* A copy in C order always leaves few enough axes, since its neighbours nest. */
static bool has_too_many_axes(const struct array *array) {
    int axes = 0;
    for (int axis = 0; axis < array->shape.rank; axis++) axes += array->shape.sizes[axis] > 1;
    return axes >= CPRIM_TOPK_MAX_AXES && !is_contiguous(array);
}

static bool read_input(struct call *call) {
    int64_t dim = 0;
    REQUIRE(borrow_input(&call->loan, "x", call->arguments[X], &call->x));
    REQUIRE(!has_too_many_axes(&call->x) || replace_with_copy(&call->loan, "x", &call->x));
    REQUIRE(read_integer("dim", call->arguments[DIM], &dim));
    const int rank = call->x.shape.rank;
    if (dim < -rank || dim >= rank)
        return RAISE(PyExc_ValueError, "dim is %lld, but x has %d dimensions", (long long)dim, rank);
    call->dim = (int)(dim < 0 ? dim + rank : dim);
    call->args.type = call->x.type;
    call->args.in = call->x.data;
    for (int axis = 0; axis + 1 < rank; axis++)
        call->batch_sizes[axis] = call->x.shape.sizes[axis + (axis >= call->dim)];
    return true;
}

static bool read_ids(struct call *call) {
    struct array *const ids = &call->ids;
    if (!given(call, IDS)) return true;
    REQUIRE(borrow_integers(&call->loan, "ids", call->arguments[IDS], ids));
    const bool shared = same_shape(ids->shape, (struct shape){1, &call->x.shape.sizes[call->dim]});
    if (!shared && !same_shape(ids->shape, call->x.shape))
        return wrong_shape(&call->loan, "ids", ids->shape, "one id per item of a row, or x's shape", call->x.shape);
    REQUIRE(!has_too_many_axes(ids) || replace_with_copy(&call->loan, "ids", ids));
    call->args.ids = ints_of(ids);
    return true;
}

static bool read_offsets(struct call *call) {
    struct array offsets;
    if (!given(call, OFFSETS)) return true;
    if (call->x.shape.rank != 1)
        return RAISE(PyExc_ValueError, "x has %d dimensions, but must have 1 with offsets", call->x.shape.rank);
    REQUIRE(borrow_offsets(&call->loan, call->arguments[OFFSETS], &offsets));
    call->args.offsets = ints_of(&offsets);

    call->batch_sizes[0] = call->flat_sizes[0] = offsets.shape.sizes[0] - 1;
    call->flat_sizes[1] = width_of(call);
    call->flat_strides[0] = 0;
    call->flat_strides[1] = stride_of(&call->x, 0);
    call->x.shape = (struct shape){2, call->flat_sizes};
    call->x.strides = call->flat_strides;
    call->dim = 1;
    return true;
}

static bool read_per_row(struct call *call, const char *name, enum argument which, cprim_ints *ints) {
    struct array array;
    if (!given(call, which)) return true;
    REQUIRE((which == BASE ? borrow_integers : borrow_bounds)(&call->loan, name, call->arguments[which], &array));
    const struct shape batch = batch_of(call);
    if (!same_shape(array.shape, batch) && !same_shape(array.shape, (struct shape){1, &(int64_t){size_of(batch)}}))
        return wrong_shape(&call->loan, name, array.shape, "one entry per row, flat or in the shape", batch);
    REQUIRE(is_contiguous(&array) || replace_with_copy(&call->loan, name, &array));
    *ints = ints_of(&array);
    return true;
}

static bool read_base(struct call *call) {
    PyObject *const base = given(call, BASE);
    if (!base) return true;
    return is_per_row(base) ? read_per_row(call, "base", BASE, &call->args.bases)
                            : read_integer("base", base, &call->args.base);
}

static bool read_pages(struct call *call) {
    cprim_page_table *const pages = &call->args.pages;
    struct array table;
    if (!given(call, PAGE_TABLE) && !given(call, PAGE_SIZE) && !given(call, PAGE_ROWS)) return true;
    if (!given(call, PAGE_TABLE) || !given(call, PAGE_SIZE))
        return RAISE(PyExc_ValueError, "a paged cache needs both page_table and page_size");
    REQUIRE(read_integer("page_size", call->arguments[PAGE_SIZE], &pages->page_size));
    REQUIRE(read_per_row(call, "page_rows", PAGE_ROWS, &pages->row_map));
    REQUIRE(borrow_integers(&call->loan, "page_table", call->arguments[PAGE_TABLE], &table));
    if (table.shape.rank != 2)
        return RAISE(PyExc_ValueError, "page_table has %d dimensions, but must have 2", table.shape.rank);
    pages->table_rows = table.shape.sizes[0];
    pages->pages = table.shape.sizes[1];
    if (!given(call, PAGE_ROWS) && pages->table_rows < size_of(batch_of(call)))
        return RAISE(PyExc_ValueError, "page_table has %lld rows, but x has %lld and page_rows is not given",
                     (long long)pages->table_rows, (long long)size_of(batch_of(call)));
    /* The library reads a row stride of 0 as "the default". */
    REQUIRE((stride_of(&table, 0) != 0 && stride_of(&table, 1) == 1) ||
            replace_with_copy(&call->loan, "page_table", &table));
    pages->row_stride = stride_of(&table, 0);
    pages->table = ints_of(&table);
    return true;
}

static bool read_row_options(struct call *call) {
    return read_ids(call) && read_offsets(call) && read_per_row(call, "lengths", LENGTHS, &call->args.lengths) &&
           read_per_row(call, "starts", STARTS, &call->args.starts) &&
           read_per_row(call, "ends", ENDS, &call->args.ends) && read_base(call) && read_pages(call);
}

/* The library checks k too, but only after outputs of that size would have been allocated. */
static bool read_k(struct call *call) {
    int64_t *const k = &call->args.k;
    const bool per_row = is_per_row(call->arguments[K]);
    const char *const name = per_row ? "max_k" : "k";
    if (!per_row && given(call, MAX_K)) return RAISE(PyExc_ValueError, "max_k is given, but k is not an array");
    if (per_row && !given(call, MAX_K) && !call->args.kth_only)
        return RAISE(PyExc_ValueError, "k is an array, so max_k must give the number of output slots per row");
    REQUIRE(!per_row || read_per_row(call, "k", K, &call->args.row_k));
    const bool bounded = given(call, LENGTHS) || given(call, STARTS) || given(call, ENDS) || given(call, OFFSETS);
    if (per_row && !given(call, MAX_K)) /* a k past a bounded row's end stays past it, however wide the buffer is */
        *k = width_of(call) + (bounded || !width_of(call));
    else
        REQUIRE(read_integer(name, call->arguments[per_row ? MAX_K : K], k));

    if (*k < call->args.kth_only)
        return RAISE(PyExc_ValueError, "%s is %lld, but must be at least %d", name, (long long)*k, call->args.kth_only);
    if (*k > width_of(call) && !bounded)
        return RAISE(PyExc_ValueError, "%s is %lld, but a row has only %lld items", name, (long long)*k,
                     (long long)width_of(call));
    return true;
}

static bool read_out(struct call *call, int which, PyObject *object, bool wanted, struct shape shape,
                     struct array *array) {
    const char *const name = which ? "out[1]" : "out[0]";
    if (object == Py_None) return true;
    if (!wanted)
        return RAISE(PyExc_ValueError, "%s is given, but return_%s is False", name, which ? "indices" : "values");
    REQUIRE(borrow_output(&call->loan, name, object, array));
    return same_shape(array->shape, shape) || wrong_shape(&call->loan, name, array->shape, "shape", shape);
}

static bool check_out_types(const struct call *call, cprim_type index_type) {
    if (call->values.object && call->values.type != call->x.type)
        return RAISE(PyExc_TypeError, "out[0] must have the dtype of x");
    if (!call->indices.object) return true;
    if (call->indices.type != CPRIM_I32 && call->indices.type != CPRIM_I64)
        return RAISE(PyExc_TypeError, "out[1] must have dtype int32 or int64");
    return !given(call, INDEX_DTYPE) || call->indices.type == index_type ||
           RAISE(PyExc_TypeError, "out[1] must have the dtype %S of index_dtype", call->arguments[INDEX_DTYPE]);
}

static bool find_outputs(struct call *call) {
    bool want_values = true, want_indices = true;
    cprim_type index_type = CPRIM_I64;
    REQUIRE(read_option(call, "return_values", RETURN_VALUES, &want_values));
    REQUIRE(read_option(call, "return_indices", RETURN_INDICES, &want_indices));
    if (!want_values && !want_indices)
        return RAISE(PyExc_ValueError, "return_values and return_indices are both False");
    REQUIRE(!given(call, INDEX_DTYPE) || read_index_type("index_dtype", call->arguments[INDEX_DTYPE], &index_type));

    int64_t sizes[MAX_RANK];
    const struct shape shape = call->drops_dim ? batch_of(call) : (struct shape){call->x.shape.rank, sizes};
    const int64_t slots = call->args.kth_only ? 1 : call->args.k;
    for (int axis = 0; axis < shape.rank; axis++) sizes[axis] = axis == call->dim ? slots : call->x.shape.sizes[axis];
    PyObject *outs[2];
    if (given(call, OUT))
        REQUIRE(split_out(&call->loan, call->arguments[OUT], outs) &&
                read_out(call, 0, outs[0], want_values, shape, &call->values) &&
                read_out(call, 1, outs[1], want_indices, shape, &call->indices) && check_out_types(call, index_type));

    const bool new_values = want_values && !call->values.object, new_indices = want_indices && !call->indices.object;
    struct layout layout;
    if (new_values || new_indices) REQUIRE(make_layout(&call->loan, shape, &layout));
    if (new_values) REQUIRE(allocate(&call->loan, &layout, call->x.type, &call->values));
    if (new_indices) REQUIRE(allocate(&call->loan, &layout, index_type, &call->indices));
    call->args.values = call->values.data;
    call->args.indices = call->indices.data;
    call->args.index_type = call->indices.type;
    return true;
}

static int64_t output_stride(const struct call *call, const struct array *output, int axis) {
    if (!output->object || (call->drops_dim && axis == call->dim)) return 0;
    return stride_of(output, axis - (call->drops_dim && axis > call->dim));
}

static cprim_topk_axis axis_of(const struct call *call, int axis) {
    cprim_topk_axis result = {call->x.shape.sizes[axis], stride_of(&call->x, axis),
                              output_stride(call, &call->values, axis), output_stride(call, &call->indices, axis), 0};
    if (call->ids.shape.rank > 1) result.ids_stride = stride_of(&call->ids, axis);
    if (call->ids.shape.rank == 1 && axis == call->dim) result.ids_stride = stride_of(&call->ids, 0);
    return result;
}

static void list_axes(struct call *call) {
    const int last = call->x.shape.rank - 1;
    for (int axis = 0; axis < last; axis++) call->axes[axis] = axis_of(call, axis + (axis >= call->dim));
    call->axes[last] = axis_of(call, call->dim);
    call->args.axes = call->axes;
    call->args.rank = last + 1;
}

static cprim_status select_now(cprim_context *context, void *args) { return cprim_topk(context, args); }
static cprim_status prepare(cprim_context *context, void *args) { return cprim_topk_prepare(context, args); }

static struct work work_of(struct call *call, bool prepare_only) {
    struct work work = {prepare, &call->args, &call->args.stream, 0, nullptr};
    if (prepare_only) return work;
    work.call = select_now;
    work.output = call->values.object ? &call->values : &call->indices;
    const int64_t per_row = call->args.k > width_of(call) ? call->args.k : width_of(call);
    if (ckd_mul(&work.items, size_of(batch_of(call)), per_row)) work.items = INT64_MAX;
    return work;
}

static PyObject *pair_of(struct loan *loan, PyObject *type, PyObject *first, PyObject *second) {
    const bool is_struct = type != Py_None && !PyType_HasFeature((PyTypeObject *)type, Py_TPFLAGS_BASETYPE);
    PyObject *const pair = hold(loan, is_struct ? PyStructSequence_New((PyTypeObject *)type) : PyTuple_New(2));
    REQUIRE(pair);
    PyTuple_SetItem(pair, 0, Py_NewRef(first ? first : Py_None));
    PyTuple_SetItem(pair, 1, Py_NewRef(second ? second : Py_None));
    if (is_struct || type == Py_None) return Py_NewRef(pair);

    /* A named tuple's own constructor is Python code. */
    const newfunc new_tuple = PyType_GetSlot(&PyTuple_Type, Py_tp_new);
    PyObject *const arguments = hold(loan, PyTuple_Pack(1, pair));
    return arguments ? new_tuple((PyTypeObject *)type, arguments, nullptr) : nullptr;
}

static PyObject *select_rows(struct call *call) {
    bool prepare_only = false;
    REQUIRE(read_option(call, "prepare_only", PREPARE_ONLY, &prepare_only));
    REQUIRE(read_order(call) && read_input(call) && read_row_options(call) && read_k(call) && find_outputs(call));
    list_axes(call);
    REQUIRE(run(&call->loan, work_of(call, prepare_only)));
    if (prepare_only) return pair_of(&call->loan, call->arguments[RESULT_TYPE], nullptr, nullptr);
    return pair_of(&call->loan, call->arguments[RESULT_TYPE], call->values.object, call->indices.object);
}

PyObject *python_topk(PyObject *, PyObject *const *arguments, Py_ssize_t count) {
    if (count != REQUIRED_ARGUMENTS && count != ALL_ARGUMENTS)
        return PyErr_Format(PyExc_TypeError, "topk takes %d or %d arguments", REQUIRED_ARGUMENTS, ALL_ARGUMENTS);
    struct call call; /* its tables are several kilobytes, too many to clear on every call */
    call.arguments = arguments;
    call.count = count;
    call.args = (cprim_topk_args){};
    call.ids = call.values = call.indices = (struct array){};
    PyObject *const result = begin_loan(&call.loan, arguments[FRAMEWORK], arguments[X]) ? select_rows(&call) : nullptr;
    release(&call.loan);
    return result;
}
