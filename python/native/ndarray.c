#include "ndarray.h"

#include <numpy/arrayobject.h>

static_assert(sizeof(npy_intp) == sizeof(int64_t), "shapes are used as they are");

/* By cprim_type. */
static const int type_numbers[] = {NPY_NOTYPE, NPY_FLOAT16, NPY_NOTYPE, NPY_FLOAT32, NPY_FLOAT64, NPY_INT8,  NPY_INT16,
                                   NPY_INT32,  NPY_INT64,   NPY_UINT8,  NPY_UINT16,  NPY_UINT32,  NPY_UINT64};

bool load_numpy() { return PyArray_ImportNumPyAPI() == 0; }

bool numpy_has(cprim_type type) { return type_numbers[type] != NPY_NOTYPE; }

static const int64_t *strides_in_items(struct loan *loan, PyArrayObject *ndarray) {
    const int rank = PyArray_NDIM(ndarray);
    PyObject *const room = hold(loan, PyBytes_FromStringAndSize(nullptr, rank * (Py_ssize_t)sizeof(int64_t)));
    if (!room) {
        PyErr_Clear();
        return nullptr;
    }
    int64_t *const strides = (int64_t *)PyBytes_AsString(room);
    for (int axis = 0; axis < rank; axis++) strides[axis] = PyArray_STRIDE(ndarray, axis) / PyArray_ITEMSIZE(ndarray);
    return strides;
}

bool view_ndarray(struct loan *loan, PyObject *object, bool writes, struct array *array) {
    PyArrayObject *const ndarray = (PyArrayObject *)object;
    if (!PyArray_CheckExact(object) || !(writes ? PyArray_ISCARRAY(ndarray) : PyArray_ISBEHAVED_RO(ndarray)))
        return false;
    cprim_type type = CPRIM_U64;
    while (type != CPRIM_DEFAULT_TYPE && type_numbers[type] != PyArray_TYPE(ndarray)) type--;
    const struct shape shape = {PyArray_NDIM(ndarray), (const int64_t *)PyArray_DIMS(ndarray)};
    if (type == CPRIM_DEFAULT_TYPE || size_of(shape) == 0) return false;
    const int64_t *const strides = PyArray_IS_C_CONTIGUOUS(ndarray) ? nullptr : strides_in_items(loan, ndarray);
    if (!strides && !PyArray_IS_C_CONTIGUOUS(ndarray)) return false;
    *array = (struct array){object, PyArray_DATA(ndarray), type, shape, strides};
    return true;
}

PyObject *new_ndarray(struct shape shape, cprim_type type) {
    return PyArray_SimpleNew(shape.rank, (const npy_intp *)shape.sizes, type_numbers[type]);
}

PyObject *copy_ndarray(PyObject *object, cprim_type type) {
    return PyArray_FROM_OTF(object, type_numbers[type],
                            NPY_ARRAY_ENSURECOPY | NPY_ARRAY_ENSUREARRAY | NPY_ARRAY_FORCECAST);
}
