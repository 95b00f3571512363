#include "context.h"

#include "run.h"

#include <pthread.h>
#include <stdatomic.h>

enum { MAX_GPUS = 256 };

static _Atomic(cprim_context *) contexts[1 + MAX_GPUS];
static pthread_mutex_t creating = PTHREAD_MUTEX_INITIALIZER;

bool status_ok(cprim_status status) {
    switch (status) {
    case CPRIM_OK: return true;
    case CPRIM_INVALID_ARGUMENT:
    case CPRIM_UNSUPPORTED: return RAISE(PyExc_ValueError, "%s", cprim_last_error());
    case CPRIM_OUT_OF_MEMORY: return RAISE(PyExc_MemoryError, "%s", cprim_last_error());
    default: return RAISE(PyExc_RuntimeError, "%s", cprim_last_error());
    }
}

static _Atomic(cprim_context *) *place_of(long device) {
    if (device >= CPRIM_CPU && device < MAX_GPUS) return &contexts[device - CPRIM_CPU];
    PyErr_Format(PyExc_ValueError, "the device is %ld, but must be below %d", device, MAX_GPUS);
    return nullptr;
}

bool import_once(const char *module, const char *attribute, PyObject **kept) {
    if (*kept) return true;
    PyObject *const imported = PyImport_ImportModule(module);
    REQUIRE(imported);
    PyObject *const found = PyObject_GetAttrString(imported, attribute);
    Py_DECREF(imported);
    REQUIRE(found);
    *kept = found;
    return true;
}

static bool load_nvrtc_wheels() {
    static PyObject *load;
    REQUIRE(import_once("cprim._nvrtc", "load_from_wheels", &load));
    PyObject *const result = PyObject_CallNoArgs(load);
    Py_XDECREF(result);
    return result != nullptr;
}

cprim_context *context_of(int device) {
    _Atomic(cprim_context *) *const place = place_of(device);
    REQUIRE(place);
    if (*place) return *place;
    REQUIRE(device == CPRIM_CPU || load_nvrtc_wheels());

    PyThreadState *const thread = PyEval_SaveThread();
    pthread_mutex_lock(&creating);
    cprim_context *context = *place;
    const cprim_status status = context ? CPRIM_OK : cprim_context_create(device, &context);
    if (context != *place) cprim_context_set_allocator(context, framework_allocator);
    *place = context;
    pthread_mutex_unlock(&creating);
    PyEval_RestoreThread(thread);
    return status_ok(status) ? context : nullptr;
}

/* A GPU that is not in use is opened only for the question, so that it keeps no memory of this process. */
static cprim_status describe(int device, cprim_context *context, cprim_info *info) {
    if (context) return cprim_context_info(context, info);
    cprim_status status = cprim_context_create(device, &context);
    if (status == CPRIM_OK) status = cprim_context_info(context, info);
    cprim_context_destroy(context);
    return status;
}

PyObject *python_describe(PyObject *, PyObject *device) {
    const long ordinal = PyLong_AsLong(device);
    REQUIRE(!PyErr_Occurred());
    _Atomic(cprim_context *) *const place = place_of(ordinal);
    REQUIRE(place && (ordinal == CPRIM_CPU || load_nvrtc_wheels()));

    cprim_info info = {};
    PyThreadState *const thread = PyEval_SaveThread();
    const cprim_status status = describe((int)ordinal, *place, &info);
    PyEval_RestoreThread(thread);
    REQUIRE(status_ok(status));
    return Py_BuildValue("siiiiKKK", info.name, info.processors, info.architecture, info.driver_version,
                         info.compiler_version, (unsigned long long)info.memory_bytes,
                         (unsigned long long)info.kernels_compiled, (unsigned long long)info.kernels_from_disk);
}

PyObject *python_gpu_count(PyObject *, PyObject *) {
    int count = 0;
    PyThreadState *const thread = PyEval_SaveThread();
    const cprim_status status = cprim_gpu_count(&count);
    PyEval_RestoreThread(thread);
    return status_ok(status) ? PyLong_FromLong(count) : nullptr;
}

PyObject *python_cache_directory(PyObject *, PyObject *) {
    const char *const directory = cprim_cache_directory();
    return directory ? PyUnicode_DecodeFSDefault(directory) : Py_NewRef(Py_None);
}
