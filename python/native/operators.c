#include "operators.h"

#include "scalars.h"

bool read_values(struct loan *loan, const char *name, PyObject *object, PyObject *item_type, bool flat,
                 struct values *values) {
    return borrow_alike(loan, name, object, &values->array) &&
           read_borrowed_values(loan, name, item_type, flat, values);
}

bool read_borrowed_values(struct loan *loan, const char *name, PyObject *item_type, bool flat, struct values *values) {
    REQUIRE(read_items(loan, name, item_type, &values->array, &values->items));
    return !flat || values->items.shape.rank == 1 ||
           RAISE(PyExc_ValueError, "%s has %d dimensions of items, but must have 1", name, values->items.shape.rank);
}

static bool is_text(PyObject *object, const char *text) {
    return object != Py_None && PyUnicode_Check(object) && PyUnicode_CompareWithASCIIString(object, text) == 0;
}

bool read_operator(const struct loan *loan, PyObject *object, cprim_op last, cprim_op *op, cprim_function *function) {
    static const char *const names[] = {"sum", "product", "min", "max", "and", "or", "xor", "argmin", "argmax"};
    static PyObject *interned[CPRIM_ARGMAX + 1]; /* as names in the caller's source are */
    for (int at = 0; !interned[CPRIM_ARGMAX]; at++) REQUIRE(interned[at] = PyUnicode_InternFromString(names[at]));
    for (*op = CPRIM_SUM; *op <= last; ++*op)
        if (object == interned[*op]) return true;
    for (*op = CPRIM_SUM; *op <= last; ++*op)
        if (is_text(object, names[*op])) return true;
    *op = is_text(object, "prod") ? CPRIM_PRODUCT : CPRIM_SUM;
    if (*op == CPRIM_PRODUCT) return true;
    if (PyUnicode_Check(object) && PyUnicode_IsIdentifier(object) && !is_text(object, "a") && !is_text(object, "b"))
        return RAISE(
            PyExc_ValueError,
            "op is %R, but must be 'sum', 'product', 'min', 'max', 'and', 'or', 'xor', %sor a function of a and b",
            object, last == CPRIM_ARGMAX ? "'argmin', 'argmax' " : "");
    return read_function(loan, "op", object, function);
}

bool find_results(struct loan *loan, const char *name, PyObject *out, PyObject *dtype, const struct values *values,
                  struct shape shape, struct result *result, cprim_type *type) {
    int64_t sizes[2] = {shape.rank ? shape.sizes[0] : 0};
    const struct shape given = values->array.shape;
    cprim_type element = CPRIM_DEFAULT_TYPE;
    *type = is_text(dtype, "int128") ? CPRIM_I128 : is_text(dtype, "uint128") ? CPRIM_U128 : CPRIM_DEFAULT_TYPE;
    if (values->items.shape.rank < given.rank) {
        if (dtype != Py_None && *type != values->items.type)
            return RAISE(PyExc_TypeError, "dtype is %R, but the items of an item_type have no wider type", dtype);
        *type = values->items.type;
        element = values->array.type;
        sizes[shape.rank++] = given.sizes[given.rank - 1];
    } else if (*type != CPRIM_DEFAULT_TYPE) {
        element = *type == CPRIM_I128 ? CPRIM_I64 : CPRIM_U64;
        sizes[shape.rank++] = 2;
    } else if (dtype != Py_None) {
        REQUIRE(read_type("dtype", dtype, &element));
    } else if (out == Py_None) {
        element = values->array.type;
    }
    REQUIRE(find_result(loan, name, out, (struct shape){shape.rank, sizes}, element, result));
    if (element != CPRIM_DEFAULT_TYPE && result->array.type != element)
        return RAISE(PyExc_TypeError, "the results need dtype %s, but the input's framework made no such array",
                     name_of_type(element));
    if (*type == CPRIM_DEFAULT_TYPE) *type = result->array.type;
    return align_result(loan, &(struct items){.type = *type, .described = values->items.described}, result);
}

bool read_constant(struct loan *loan, const char *name, PyObject *object, cprim_type type, const struct values *values,
                   const void **constant) {
    if (object == Py_None) return true;
    const size_t size = type == CPRIM_STRUCT ? values->items.described.bytes : cprim_type_size(type);
    static PyObject *encode;
    REQUIRE(import_once("cprim._constants", "encode", &encode));
    PyObject *const bytes =
        hold(loan, PyObject_CallFunction(encode, "sOin", name, object, (int)type, (Py_ssize_t)size));
    *constant = bytes ? PyBytes_AsString(bytes) : nullptr;
    return *constant != nullptr;
}
