#include "functions.h"

#include <string.h>

enum { WIDEST_ALIGNMENT = 16 };

static bool read_text(const char *name, PyObject *object, const char **text) {
    if (!PyUnicode_Check(object)) return RAISE(PyExc_TypeError, "%s must be a str, not %R", name, Py_TYPE(object));
    Py_ssize_t size = 0;
    *text = PyUnicode_AsUTF8AndSize(object, &size);
    REQUIRE(*text);
    return strlen(*text) == (size_t)size || RAISE(PyExc_ValueError, "%s has a null character", name);
}

/* A ctypes function is a buffer of one pointer. */
static bool is_pointer(PyObject *object, cprim_function *function) {
    Py_buffer view;
    if (PyObject_GetBuffer(object, &view, PyBUF_RECORDS_RO) < 0) {
        PyErr_Clear();
        return false;
    }
    const bool found = view.format && strcmp(view.format, "X{}") == 0;
    if (found) {
        memcpy(&function->combine, view.buf, sizeof function->combine);
        memcpy(&function->less, view.buf, sizeof function->less);
        memcpy(&function->map, view.buf, sizeof function->map);
    }
    PyBuffer_Release(&view);
    return found;
}

bool read_function(const struct loan *loan, const char *name, PyObject *object, cprim_function *function) {
    *function = (cprim_function){};
    const bool is_pair = PyTuple_Check(object) && PyTuple_Size(object) == 2;
    if (!is_pair && !PyUnicode_Check(object)) {
        if (loan->device == CPRIM_CPU && is_pointer(object, function)) return true;
        return RAISE(PyExc_TypeError,
                     "%s has type %R, but must be C source (a str or a cprim.Source) for a GPU, or a ctypes function "
                     "pointer for the CPU",
                     name, Py_TYPE(object));
    }
    if (loan->device == CPRIM_CPU)
        return RAISE(PyExc_ValueError,
                     "%s is C source, which runs only on a GPU, but the input is on the CPU: move it to a GPU, or "
                     "write the function with NumPy",
                     name);
    if (!is_pair) return read_text(name, object, &function->source);
    return read_text("code", PyTuple_GetItem(object, 0), &function->source) &&
           read_text("declarations", PyTuple_GetItem(object, 1), &function->declarations);
}

bool view_items(const char *name, PyObject *item_type, const struct array *array, struct items *items) {
    *items = (struct items){.type = array->type, .shape = array->shape};
    if (item_type == Py_None) return true;
    const char *text = nullptr;
    REQUIRE(read_text("an item type", item_type, &text));
    if (array->shape.rank == 0) return RAISE(PyExc_ValueError, "%s has no last axis to hold a %s", name, text);
    items->shape.rank--;
    const size_t bytes = (size_t)array->shape.sizes[items->shape.rank] * cprim_type_size(array->type);
    items->type = !strcmp(text, "int128") ? CPRIM_I128 : !strcmp(text, "uint128") ? CPRIM_U128 : CPRIM_STRUCT;
    if (items->type == CPRIM_STRUCT)
        items->described = (cprim_struct){.name = text, .bytes = bytes};
    else if (bytes != cprim_type_size(items->type))
        return RAISE(PyExc_ValueError, "the last axis of %s has %zu bytes, but an %s has 16", name, bytes, text);
    return true;
}

bool is_usable(const struct array *array, const struct items *items) {
    const size_t bytes = items->type == CPRIM_STRUCT ? items->described.bytes : cprim_type_size(items->type);
    const size_t low_bits = (bytes - 1) & ~bytes & (WIDEST_ALIGNMENT - 1);
    return size_of(array->shape) == 0 || (is_contiguous(array) && !((uintptr_t)array->data & low_bits));
}

bool read_items(struct loan *loan, const char *name, PyObject *item_type, struct array *array, struct items *items) {
    REQUIRE(view_items(name, item_type, array, items));
    return is_usable(array, items) ||
           (replace_with_copy(loan, name, array) && view_items(name, item_type, array, items));
}
