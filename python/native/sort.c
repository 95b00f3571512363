/* cprim.sort, cprim.argsort, cprim.merge and cprim.merge_sort. */
#include "sort.h"

#include "functions.h"
#include "results.h"
#include "scalars.h"

#include <cprim/merge.h>
#include <cprim/sort.h>

#include <string.h>

/* All calls start alike. */
/* clang-format off */
enum { FRAMEWORK, KEYS, VALUES, DESCENDING, OUT, PREPARE_ONLY, OWN };
enum { OFFSETS = OWN, BEGIN_BIT, END_BIT, WANTS_KEYS, WANTS_INDICES, INDEX_DTYPE, SORT_ARGUMENTS };
enum { LESS = OWN, ITEM_TYPE, MERGE_SORT_ARGUMENTS, SECOND_KEYS = MERGE_SORT_ARGUMENTS, SECOND_VALUES, MERGE_ARGUMENTS };
/* clang-format on */

struct input {
    struct array keys, values; /* the latter has no object if there are none */
    struct items items;
};

/* Values have the shape of the keys, and any further axes are within one value. */
static bool read_values(struct loan *loan, const char *name, PyObject *object, struct input *input) {
    struct array *const values = &input->values;
    const struct shape shape = input->items.shape;
    *values = (struct array){};
    if (object == Py_None) return true;
    REQUIRE(borrow_alike(loan, name, object, values));
    if (values->shape.rank < shape.rank || !same_shape((struct shape){shape.rank, values->shape.sizes}, shape))
        return wrong_shape(loan, name, values->shape, "a shape that starts with", shape);
    return is_contiguous(values) || replace_with_copy(loan, name, values);
}

static struct shape shape_after(struct shape shape, int axes) {
    return (struct shape){shape.rank - axes, shape.rank ? shape.sizes + axes : nullptr};
}

/* They are opaque, and move in words as wide as all their arrays allow. */
static cprim_type describe_values(const struct input *input, const void *other, const void *output,
                                  cprim_struct *described) {
    if (!input->values.object) return CPRIM_DEFAULT_TYPE;
    const size_t bytes = (size_t)size_of(shape_after(input->values.shape, input->items.shape.rank)) *
                         cprim_type_size(input->values.type);
    const uintptr_t all =
        bytes | (uintptr_t)input->values.data | (uintptr_t)other | (uintptr_t)output | sizeof(int64_t);
    *described = (cprim_struct){nullptr, bytes, all & -all};
    return CPRIM_STRUCT;
}

struct outs {
    PyObject *objects[2];
    const char *names[2];
};

/* `out` is one array for one result, and a pair for two. */
static bool read_outs(struct loan *loan, PyObject *out, int count, struct outs *outs) {
    *outs = (struct outs){{out}, {count == 1 ? "out" : "out[0]", "out[1]"}};
    return count == 1 || split_out(loan, out, outs->objects);
}

static int result_count(const struct input *input) { return input->values.object ? 2 : 1; }

/* Outputs are like the input's arrays. A `length` that is not negative replaces that of their first axis. */
static bool find_outputs(struct loan *loan, PyObject *out, const struct input *input, int64_t length,
                         struct result *results) {
    struct outs outs;
    REQUIRE(read_outs(loan, out, result_count(input), &outs));
    for (int which = 0; which < result_count(input); which++) {
        const struct array *const like = which ? &input->values : &input->keys;
        int64_t sizes[MAX_RANK];
        memcpy(sizes, like->shape.sizes, (size_t)like->shape.rank * sizeof *sizes);
        if (length >= 0) sizes[0] = length;
        REQUIRE(find_result(loan, outs.names[which], outs.objects[which], (struct shape){like->shape.rank, sizes},
                            like->type, &results[which]));
    }
    return align_result(loan, &input->items, results);
}

static bool read_bit(const char *name, PyObject *object, int *bit) {
    int64_t value = 0;
    REQUIRE(read_integer(name, object, &value));
    *bit = (int)value;
    return *bit == value || RAISE(PyExc_ValueError, "%s is %R, which is no bit of a key", name, object);
}

static bool read_segments(struct loan *loan, PyObject *given, struct shape shape, cprim_sort_args *args) {
    if (given == Py_None) {
        args->segments = args->count ? size_of((struct shape){shape.rank - 1, shape.sizes}) : 0;
        return true;
    }
    if (shape.rank != 1)
        return RAISE(PyExc_ValueError, "keys has %d dimensions, but must have 1 with offsets", shape.rank);
    struct array offsets;
    REQUIRE(borrow_offsets(loan, given, &offsets));
    args->offsets = ints_of(&offsets);
    args->segments = offsets.shape.sizes[0] - 1;
    return true;
}

static cprim_status sort_now(cprim_context *context, void *args) { return cprim_sort(context, args); }
static cprim_status prepare_sort(cprim_context *context, void *args) { return cprim_sort_prepare(context, args); }

static PyObject *sort(struct loan *loan, PyObject *const *arguments) {
    struct input input;
    struct result results[2] = {};
    bool wants_keys = true, wants_indices = false;
    REQUIRE(borrow_input(loan, "keys", arguments[KEYS], &input.keys) &&
            read_items(loan, "keys", Py_None, &input.keys, &input.items));
    const struct shape shape = input.keys.shape;
    if (shape.rank == 0) return PyErr_Format(PyExc_ValueError, "keys has no dimension to sort along");
    cprim_sort_args args = {input.keys.type, input.keys.data, .count = size_of(shape),
                            .has_end_bit = arguments[END_BIT] != Py_None};
    REQUIRE(read_values(loan, "values", arguments[VALUES], &input) &&
            read_segments(loan, arguments[OFFSETS], shape, &args));
    REQUIRE(read_flag("descending", arguments[DESCENDING], &args.descending) &&
            read_flag("return_keys", arguments[WANTS_KEYS], &wants_keys) &&
            read_flag("return_indices", arguments[WANTS_INDICES], &wants_indices));
    REQUIRE(read_bit("begin_bit", arguments[BEGIN_BIT], &args.begin_bit) &&
            (!args.has_end_bit || read_bit("end_bit", arguments[END_BIT], &args.end_bit)));

    const int count = wants_indices ? 1 + wants_keys : result_count(&input);
    if (wants_indices) {
        struct outs outs;
        REQUIRE(read_outs(loan, arguments[OUT], count, &outs));
        REQUIRE(!wants_keys || find_result(loan, outs.names[0], outs.objects[0], shape, input.keys.type, results));
        REQUIRE(find_indices(loan, outs.names[count - 1], outs.objects[count - 1], arguments[INDEX_DTYPE], shape,
                             &results[count - 1]));
        args.indices = results[count - 1].array.data;
        args.index_type = results[count - 1].array.type;
    } else {
        REQUIRE(find_outputs(loan, arguments[OUT], &input, -1, results));
        args.values = input.values.data;
        args.sorted_values = results[1].array.data;
        args.value_type = describe_values(&input, nullptr, args.sorted_values, &args.value_struct);
    }
    if (wants_keys) args.sorted_keys = results[0].array.data;
    const struct work work = {sort_now, &args, &args.stream, args.count, &results[0].array};
    return run_for_results(loan, work, prepare_sort, arguments[PREPARE_ONLY], results, count);
}

static bool read_sequence(struct loan *loan, const char *name, PyObject *item_type, struct input *input) {
    REQUIRE(read_items(loan, name, item_type, &input->keys, &input->items));
    return input->items.shape.rank == 1 ||
           RAISE(PyExc_ValueError, "%s has %d dimensions of items, but must have 1", name, input->items.shape.rank);
}

static bool read_order(struct loan *loan, PyObject *const *arguments, cprim_function *less, bool *descending) {
    return (arguments[LESS] == Py_None || read_function(loan, "less", arguments[LESS], less)) &&
           read_flag("descending", arguments[DESCENDING], descending);
}

static cprim_status merge_sort_now(cprim_context *context, void *args) { return cprim_merge_sort(context, args); }
static cprim_status prepare_merge_sort(cprim_context *context, void *args) {
    return cprim_merge_sort_prepare(context, args);
}

static PyObject *merge_sort(struct loan *loan, PyObject *const *arguments) {
    struct input input;
    struct result results[2] = {};
    REQUIRE(borrow_input(loan, "keys", arguments[KEYS], &input.keys) &&
            read_sequence(loan, "keys", arguments[ITEM_TYPE], &input) &&
            read_values(loan, "values", arguments[VALUES], &input));
    cprim_merge_sort_args args = {input.items.type, input.items.described, input.keys.data,
                                  .count = size_of(input.items.shape), .values = input.values.data};
    REQUIRE(read_order(loan, arguments, &args.less, &args.descending) &&
            find_outputs(loan, arguments[OUT], &input, -1, results));
    args.sorted_keys = results[0].array.data;
    args.sorted_values = results[1].array.data;
    args.value_type = describe_values(&input, nullptr, args.sorted_values, &args.value_struct);
    const struct work work = {merge_sort_now, &args, &args.stream, args.count, &results[0].array};
    return run_for_results(loan, work, prepare_merge_sort, arguments[PREPARE_ONLY], results, result_count(&input));
}

static bool check_alike(struct loan *loan, const char *name, const struct array *second, const struct array *first) {
    if (second->type != first->type)
        return RAISE(PyExc_TypeError, "%s has dtype %s, but must have %s as its partner has", name,
                     name_of_type(second->type), name_of_type(first->type));
    const struct shape item = shape_after(first->shape, 1);
    return same_shape(shape_after(second->shape, 1), item) ||
           wrong_shape(loan, name, second->shape, "a shape that ends with", item);
}

static cprim_status merge_now(cprim_context *context, void *args) { return cprim_merge(context, args); }
static cprim_status prepare_merge(cprim_context *context, void *args) { return cprim_merge_prepare(context, args); }

static PyObject *merge(struct loan *loan, PyObject *const *arguments) {
    struct input a, b;
    struct result results[2] = {};
    if ((arguments[VALUES] == Py_None) != (arguments[SECOND_VALUES] == Py_None))
        return PyErr_Format(PyExc_ValueError, "only one of a_values and b_values is given");
    REQUIRE(borrow_input(loan, "a", arguments[KEYS], &a.keys) && read_sequence(loan, "a", arguments[ITEM_TYPE], &a));
    REQUIRE(borrow_alike(loan, "b", arguments[SECOND_KEYS], &b.keys) &&
            read_sequence(loan, "b", arguments[ITEM_TYPE], &b));
    REQUIRE(read_values(loan, "a_values", arguments[VALUES], &a) &&
            read_values(loan, "b_values", arguments[SECOND_VALUES], &b));
    REQUIRE(check_alike(loan, "b", &b.keys, &a.keys) &&
            (!a.values.object || check_alike(loan, "b_values", &b.values, &a.values)));
    cprim_merge_args args = {a.items.type,
                             a.items.described,
                             a.keys.data,
                             b.keys.data,
                             size_of(a.items.shape),
                             size_of(b.items.shape),
                             .a_values = a.values.data,
                             .b_values = b.values.data};
    const int64_t count = args.a_count + args.b_count;
    REQUIRE(read_order(loan, arguments, &args.less, &args.descending) &&
            find_outputs(loan, arguments[OUT], &a, count, results));
    args.merged_keys = results[0].array.data;
    args.merged_values = results[1].array.data;
    args.value_type = describe_values(&a, args.b_values, args.merged_values, &args.value_struct);
    const struct work work = {merge_now, &args, &args.stream, count, &results[0].array};
    return run_for_results(loan, work, prepare_merge, arguments[PREPARE_ONLY], results, result_count(&a));
}

PyObject *python_sort(PyObject *, PyObject *const *arguments, Py_ssize_t count) {
    return call_with(sort, arguments, count, SORT_ARGUMENTS);
}

PyObject *python_merge(PyObject *, PyObject *const *arguments, Py_ssize_t count) {
    return call_with(merge, arguments, count, MERGE_ARGUMENTS);
}

PyObject *python_merge_sort(PyObject *, PyObject *const *arguments, Py_ssize_t count) {
    return call_with(merge_sort, arguments, count, MERGE_SORT_ARGUMENTS);
}
