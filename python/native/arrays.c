#include "arrays.h"

#include "ndarray.h"

#include <stdckdint.h>

/* The attributes of a Framework and of an array, interned once. */
enum name { SHORTCUTS, EXPORT, EXPORT_INPUT, EXPORT_OUTPUT, ADOPT, COPY, SATURATE, EMPTY, STREAM, DTYPE, NAME_COUNT };
static PyObject *names[NAME_COUNT];

bool arrays_init() {
    static const char *const texts[NAME_COUNT] = {"shortcuts", "export",   "export_input", "export_output", "adopt",
                                                  "copy",      "saturate", "empty",        "stream",        "dtype"};
    for (int at = 0; at < NAME_COUNT; at++) {
        names[at] = PyUnicode_InternFromString(texts[at]);
        REQUIRE(names[at]);
    }
    return true;
}

/* The fields of a Shortcuts tuple. */
enum shortcut { EXCHANGE, DTYPES, HOST_EMPTY, GPU_EMPTY, CURRENT_GPU };

static bool read_exchange(struct loan *loan) {
    loan->exchange = PyCapsule_GetPointer(PyTuple_GetItem(loan->shortcuts, EXCHANGE), "dlpack_exchange_api");
    REQUIRE(loan->exchange);
    if (loan->exchange->header.version.major != DLPACK_MAJOR_VERSION ||
        !loan->exchange->dltensor_from_py_object_no_sync)
        return RAISE(PyExc_TypeError, "%R offers no DLPack %d exchange", Py_TYPE(loan->first), DLPACK_MAJOR_VERSION);
    return true;
}

bool begin_loan(struct loan *loan, PyObject *framework, PyObject *first) {
    loan->framework = framework;
    loan->first = first;
    loan->exchange = nullptr;
    loan->device = CPRIM_CPU;
    loan->held_count = 0;
    static PyObject *numpy; /* its calls are so brief that asking again would show */
    loan->is_numpy = framework == numpy;
    if (loan->is_numpy) return true;
    loan->shortcuts = hold(loan, PyObject_GetAttr(framework, names[SHORTCUTS]));
    REQUIRE(loan->shortcuts);
    if (!PyUnicode_CheckExact(loan->shortcuts)) return loan->shortcuts == Py_None || read_exchange(loan);
    REQUIRE(load_numpy());
    numpy = Py_NewRef(framework);
    loan->is_numpy = true;
    return true;
}

void release(struct loan *loan) {
    while (loan->held_count > 0) Py_DECREF(loan->held[--loan->held_count]);
}

PyObject *with_loan(PyObject *(*call)(struct loan *, PyObject *const *), PyObject *const *arguments, PyObject *first) {
    struct loan loan;
    PyObject *const result = begin_loan(&loan, arguments[0], first) ? call(&loan, arguments) : nullptr;
    release(&loan);
    return result;
}

PyObject *call_with(PyObject *(*call)(struct loan *, PyObject *const *), PyObject *const *arguments, Py_ssize_t count,
                    int wanted) {
    if (count != wanted) return PyErr_Format(PyExc_TypeError, "the call takes %d arguments", wanted);
    return with_loan(call, arguments, arguments[1]);
}

PyObject *hold(struct loan *loan, PyObject *object) {
    REQUIRE(object);
    if (loan->held_count < MAX_HELD) return loan->held[loan->held_count++] = object;
    Py_DECREF(object);
    PyErr_SetString(PyExc_SystemError, "a cprim call holds more objects than it has room for");
    return nullptr;
}

/* Calls a method of the framework with up to three arguments, ended by the first null. */
static PyObject *ask(struct loan *loan, enum name method, PyObject *const arguments[3]) {
    return hold(loan, PyObject_CallMethodObjArgs(loan->framework, names[method], arguments[0], arguments[1],
                                                 arguments[2], nullptr));
}

/* Replaces the exception that is set with a TypeError that names the argument and repeats its first line. */
static bool cannot_borrow(struct loan *loan, const char *name, PyObject *kind) {
    REQUIRE(PyErr_ExceptionMatches(kind));
    PyObject *type = nullptr, *error = nullptr, *traceback = nullptr;
    PyErr_Fetch(&type, &error, &traceback);
    Py_XDECREF(type);
    Py_XDECREF(traceback);
    PyObject *const text = hold(loan, error) ? hold(loan, PyObject_Str(error)) : nullptr;
    PyObject *const lines = text ? hold(loan, PyObject_CallMethod(text, "partition", "s", "\n")) : nullptr;
    REQUIRE(lines);
    return RAISE(PyExc_TypeError, "%s is not a dense array that DLPack can describe: %U", name,
                 PyTuple_GetItem(lines, 0));
}

/* The capsule keeps its name, and so its duty to call the producer's deleter when it is released. */
static DLTensor *open_capsule(PyObject *capsule, bool *read_only) {
    if (!PyCapsule_IsValid(capsule, "dltensor_versioned")) {
        DLManagedTensor *const managed = PyCapsule_GetPointer(capsule, "dltensor");
        return managed ? &managed->dl_tensor : nullptr;
    }
    DLManagedTensorVersioned *const managed = PyCapsule_GetPointer(capsule, "dltensor_versioned");
    if (managed->version.major != DLPACK_MAJOR_VERSION) {
        PyErr_Format(PyExc_TypeError, "the array speaks DLPack %u, but cprim speaks %d", managed->version.major,
                     DLPACK_MAJOR_VERSION);
        return nullptr;
    }
    *read_only = managed->flags & DLPACK_FLAG_BITMASK_READ_ONLY;
    return &managed->dl_tensor;
}

/* `exported` is the array itself where there is an exchange interface, and else a DLPack capsule. */
static bool read_export(struct loan *loan, const char *name, PyObject *exported, DLTensor *tensor, bool *read_only) {
    if (!exported) return cannot_borrow(loan, name, PyExc_BufferError);
    if (loan->exchange)
        return loan->exchange->dltensor_from_py_object_no_sync(exported, tensor) == 0 ||
               cannot_borrow(loan, name, PyExc_RuntimeError);
    const DLTensor *const found = open_capsule(exported, read_only);
    if (found) *tensor = *found;
    return found != nullptr;
}

static cprim_type type_of(DLDataType dtype) {
    static const cprim_type types[][sizeof(int64_t) + 1] = {
        [kDLInt] = {[1] = CPRIM_I8, [2] = CPRIM_I16, [4] = CPRIM_I32, [8] = CPRIM_I64},
        [kDLUInt] = {[1] = CPRIM_U8, [2] = CPRIM_U16, [4] = CPRIM_U32, [8] = CPRIM_U64},
        [kDLFloat] = {[2] = CPRIM_F16, [4] = CPRIM_F32, [8] = CPRIM_F64},
        [kDLBfloat] = {[2] = CPRIM_BF16},
    };
    const bool listed = dtype.code <= kDLBfloat && dtype.lanes == 1 && dtype.bits % 8 == 0 && dtype.bits <= 64;
    return listed ? types[dtype.code][dtype.bits / 8] : CPRIM_DEFAULT_TYPE;
}

static bool wrong_type(struct loan *loan, const char *name, PyObject *object, const char *wanted) {
    PyObject *const dtype = hold(loan, PyObject_GetAttr(object, names[DTYPE]));
    return dtype && RAISE(PyExc_TypeError, "%s has dtype %S, but must hold %s", name, dtype, wanted);
}

static const char *device_text(int device, char *text, size_t size) {
    PyOS_snprintf(text, size, "GPU %d", device);
    return device == CPRIM_CPU ? "the CPU" : text;
}

/* Pinned memory counts as the CPU's, as it does in the frameworks. */
static bool check_device(struct loan *loan, const char *name, PyObject *object, DLDevice place) {
    const bool on_gpu = place.device_type == kDLCUDA || place.device_type == kDLCUDAManaged;
    if (!on_gpu && place.device_type != kDLCPU && place.device_type != kDLCUDAHost)
        return RAISE(PyExc_TypeError, "%s is on DLPack device type %d, but must be on the CPU or a CUDA GPU", name,
                     (int)place.device_type);
    const int device = on_gpu ? place.device_id : CPRIM_CPU;
    if (object == loan->first) loan->device = device;
    if (device == loan->device) return true;
    char given[16], wanted[16];
    return RAISE(PyExc_ValueError, "%s is on %s, but the input is on %s", name,
                 device_text(device, given, sizeof given), device_text(loan->device, wanted, sizeof wanted));
}

static PyObject *export_of(struct loan *loan, const char *name, PyObject *object, enum name how) {
    if (how != EXPORT_OUTPUT) return how == EXPORT && loan->exchange ? object : ask(loan, how, (PyObject *[3]){object});
    PyObject *const text = hold(loan, PyUnicode_FromString(name));
    return text ? ask(loan, how, (PyObject *[3]){object, text}) : nullptr;
}

static bool borrow(struct loan *loan, const char *name, PyObject *object, enum name how, struct array *array) {
    static int64_t nothing;
    if (loan->is_numpy && view_ndarray(loan, object, how != EXPORT_INPUT, array)) return true;
    DLTensor tensor = {};
    bool read_only = false;
    REQUIRE(read_export(loan, name, export_of(loan, name, object, how), &tensor, &read_only));
    if (read_only && how != EXPORT_INPUT) return RAISE(PyExc_ValueError, "%s is read-only", name);
    REQUIRE(check_device(loan, name, object, tensor.device));
    if (tensor.ndim > MAX_RANK)
        return RAISE(PyExc_ValueError, "%s has %d dimensions, but may have %d at most", name, tensor.ndim, MAX_RANK);
    *array = (struct array){object, &nothing, type_of(tensor.dtype), {tensor.ndim, tensor.shape}, tensor.strides};
    if (array->type == CPRIM_DEFAULT_TYPE)
        return wrong_type(loan, name, object, "integers of 8 to 64 bits or floats of 16 to 64 bits");
    if (size_of(array->shape) == 0) return true;
    if (!tensor.data) return RAISE(PyExc_TypeError, "%s has no memory of its own", name);
    array->data = (char *)tensor.data + tensor.byte_offset;
    return true;
}

static PyObject *copy_of(struct loan *loan, PyObject *object, cprim_type type) {
    if (loan->is_numpy && numpy_has(type)) return hold(loan, copy_ndarray(object, type));
    PyObject *const code = hold(loan, PyLong_FromLong(type));
    return code ? ask(loan, COPY, (PyObject *[3]){object, code}) : nullptr;
}

static bool convert(struct loan *loan, const char *name, cprim_type type, struct array *array) {
    PyObject *const copy = copy_of(loan, array->object, type);
    REQUIRE(copy && borrow(loan, name, copy, EXPORT_INPUT, array));
    return is_contiguous(array) || RAISE(PyExc_TypeError, "%s must be in C order, and its copy is not", name);
}

/* NumPy takes longer to set up its copy than to make a brief one. */
bool replace_with_copy(struct loan *loan, const char *name, struct array *array) {
    const int64_t count = size_of(array->shape);
    if (!loan->is_numpy || count == 0 || count > BRIEF_ITEMS) return convert(loan, name, array->type, array);
    struct strided items;
    describe_strides(array, &items);
    REQUIRE(allocate(loan, &(struct layout){.shape = array->shape}, array->type, array));
    cprim_gather(&items, 0, count, array->data);
    return true;
}

bool borrow_input(struct loan *loan, const char *name, PyObject *object, struct array *array) {
    REQUIRE(borrow(loan, name, object, EXPORT_INPUT, array));
    return ((uintptr_t)array->data & (cprim_type_size(array->type) - 1)) == 0 || replace_with_copy(loan, name, array);
}

bool borrow_alike(struct loan *loan, const char *name, PyObject *object, struct array *array) {
    if (Py_TYPE(object) != Py_TYPE(loan->first)) {
        PyObject *const text = hold(loan, PyUnicode_FromString(name));
        object = text ? ask(loan, ADOPT, (PyObject *[3]){loan->first, object, text}) : nullptr;
    }
    return object && borrow_input(loan, name, object, array);
}

bool borrow_as(struct loan *loan, const char *name, PyObject *object, cprim_type type, struct array *array) {
    REQUIRE(borrow_alike(loan, name, object, array));
    return (array->type == type && is_contiguous(array)) || convert(loan, name, type, array);
}

static bool make_signed(struct loan *loan, const char *name, struct array *array) {
    switch (array->type) {
    case CPRIM_I32:
    case CPRIM_I64: return true;
    case CPRIM_I8:
    case CPRIM_I16:
    case CPRIM_U8:
    case CPRIM_U16: return convert(loan, name, CPRIM_I32, array);
    case CPRIM_U32:
    case CPRIM_U64: return convert(loan, name, CPRIM_I64, array);
    default: /* an empty list becomes an array of floats */
        return size_of(array->shape) ? wrong_type(loan, name, array->object, "integers")
                                     : convert(loan, name, CPRIM_I32, array);
    }
}

bool borrow_integers(struct loan *loan, const char *name, PyObject *object, struct array *array) {
    return borrow_alike(loan, name, object, array) && make_signed(loan, name, array);
}

bool borrow_bounds(struct loan *loan, const char *name, PyObject *object, struct array *array) {
    REQUIRE(borrow_alike(loan, name, object, array));
    if (array->type != CPRIM_U64) return make_signed(loan, name, array);
    PyObject *const saturated = ask(loan, SATURATE, (PyObject *[3]){array->object});
    return saturated && borrow_input(loan, name, saturated, array);
}

bool borrow_offsets(struct loan *loan, PyObject *object, struct array *array) {
    REQUIRE(borrow_bounds(loan, "offsets", object, array));
    if (array->shape.rank != 1 || array->shape.sizes[0] == 0)
        return RAISE(PyExc_ValueError,
                     "offsets must be a flat array with one entry more than there are rows or segments");
    return is_contiguous(array) || replace_with_copy(loan, "offsets", array);
}

bool borrow_output(struct loan *loan, const char *name, PyObject *object, struct array *array) {
    return borrow(loan, name, object, EXPORT_OUTPUT, array);
}

bool borrow_vouched(struct loan *loan, const char *name, PyObject *object, struct array *array) {
    return borrow(loan, name, object, EXPORT, array);
}

static PyObject *tuple_of(struct loan *loan, struct shape shape) {
    PyObject *const tuple = hold(loan, PyTuple_New(shape.rank));
    for (int axis = 0; tuple && axis < shape.rank; axis++) {
        PyObject *const size = PyLong_FromLongLong(shape.sizes[axis]);
        REQUIRE(size && PyTuple_SetItem(tuple, axis, size) == 0);
    }
    return tuple;
}

/* None if no shortcut allocates on the call's device. */
static PyObject *quick_allocator(struct loan *loan) {
    if (loan->device == CPRIM_CPU) return PyTuple_GetItem(loan->shortcuts, HOST_EMPTY);
    PyObject *const current = hold(loan, PyObject_CallNoArgs(PyTuple_GetItem(loan->shortcuts, CURRENT_GPU)));
    REQUIRE(current);
    return PyLong_AsLong(current) == loan->device ? PyTuple_GetItem(loan->shortcuts, GPU_EMPTY) : Py_None;
}

bool make_layout(struct loan *loan, struct shape shape, struct layout *layout) {
    int64_t strides[MAX_RANK], size = 1, bytes = 0;
    for (int axis = shape.rank - 1; axis >= 0; axis--) {
        strides[axis] = size;
        if (ckd_mul(&size, size, shape.sizes[axis] ? shape.sizes[axis] : 1) ||
            ckd_mul(&bytes, size, (int64_t)sizeof(int64_t)))
            return RAISE(PyExc_ValueError, "the result would have more than 2^60 items");
    }
    *layout = (struct layout){.shape = shape};
    if (!loan->exchange) return true;
    layout->sizes = tuple_of(loan, shape);
    layout->strides = layout->sizes ? tuple_of(loan, (struct shape){shape.rank, strides}) : nullptr;
    layout->allocator = layout->strides ? quick_allocator(loan) : nullptr;
    return layout->allocator != nullptr;
}

static PyObject *new_array(struct loan *loan, const struct layout *layout, cprim_type type) {
    if (loan->is_numpy && numpy_has(type)) return hold(loan, new_ndarray(layout->shape, type));
    if (layout->allocator && layout->allocator != Py_None) {
        PyObject *const dtype = PyTuple_GetItem(PyTuple_GetItem(loan->shortcuts, DTYPES), type - CPRIM_F16);
        return hold(loan,
                    PyObject_CallFunctionObjArgs(layout->allocator, layout->sizes, layout->strides, dtype, nullptr));
    }
    PyObject *const sizes = tuple_of(loan, layout->shape), *const code =
                                                               sizes ? hold(loan, PyLong_FromLong(type)) : nullptr;
    return code ? ask(loan, EMPTY, (PyObject *[3]){loan->first, sizes, code}) : nullptr;
}

bool allocate(struct loan *loan, const struct layout *layout, cprim_type type, struct array *array) {
    PyObject *const made = new_array(loan, layout, type);
    return made && borrow_vouched(loan, "a new array", made, array);
}

bool current_stream(struct loan *loan, void **stream, bool *must_wait) {
    *stream = nullptr;
    *must_wait = false;
    if (loan->device == CPRIM_CPU) return true;
    if (loan->exchange) return loan->exchange->current_work_stream(kDLCUDA, loan->device, stream) == 0;
    PyObject *const handle = ask(loan, STREAM, (PyObject *[3]){loan->first});
    REQUIRE(handle);
    *must_wait = handle == Py_None;
    if (!*must_wait) *stream = PyLong_AsVoidPtr(handle);
    return !PyErr_Occurred();
}

cprim_ints ints_of(const struct array *array) {
    return array->type == CPRIM_I64 ? (cprim_ints){.i64 = array->data} : (cprim_ints){.i32 = array->data};
}

bool wrong_shape(struct loan *loan, const char *name, struct shape given, const char *wanted, struct shape shape) {
    PyObject *const given_tuple = tuple_of(loan, given);
    PyObject *const tuple = given_tuple ? tuple_of(loan, shape) : nullptr;
    return tuple && RAISE(PyExc_ValueError, "%s has shape %R, but must have %s %R", name, given_tuple, wanted, tuple);
}

PyObject *python_mark_bfloat16(PyObject *, PyObject *capsule) {
    bool read_only = false;
    DLTensor *const tensor = open_capsule(capsule, &read_only);
    REQUIRE(tensor);
    tensor->dtype.code = kDLBfloat;
    return Py_NewRef(capsule);
}
