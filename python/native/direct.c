#include "direct.h"

#include <stdint.h>
#include <string.h>

/* A call's objects lie in places: first the option that takes the detour, and then the extension's arguments. */
enum { DETOUR_PLACE, FIRST_PLACE, MAX_PLACES = 32 };

typedef PyObject *fast_call(PyObject *module, PyObject *const *arguments, Py_ssize_t count);

/* _native.pyi describes the fields. These objects last as long as their modules, so they never let go of them. */
struct direct {
    PyObject base;
    PyObject *declaration, *detour, *frameworks, *places;
    fast_call *call;
    PyObject *defaults[MAX_PLACES];
    const char *positional;
    Py_ssize_t place_count, positional_count, required_count, framework_place;
};

static PyObject *create(PyTypeObject *type, PyObject *arguments, PyObject *) {
    struct direct *const self = (struct direct *)PyType_GenericAlloc(type, 0);
    PyObject *call = nullptr, *defaults = nullptr, *positional = nullptr;
    REQUIRE(self && PyArg_ParseTuple(Py_NewRef(arguments), "OO!OOO!O!Sn", &self->declaration, &PyCFunction_Type, &call,
                                     &self->detour, &self->frameworks, &PyTuple_Type, &defaults, &PyDict_Type,
                                     &self->places, &positional, &self->required_count));
    self->call = (fast_call *)(void (*)())PyCFunction_GetFunction(call);
    self->positional = PyBytes_AsString(positional);
    self->positional_count = PyBytes_Size(positional);
    self->place_count = PyTuple_Size(defaults);
    if (self->place_count > MAX_PLACES) return PyErr_Format(PyExc_SystemError, "%R has too many arguments", call);
    for (Py_ssize_t place = 0; place < self->place_count; place++) {
        self->defaults[place] = PyTuple_GetItem(defaults, place);
        if (self->defaults[place] == self->frameworks) self->framework_place = place;
    }
    return &self->base;
}

/* False, with no exception set, if the declaration would not take these arguments. */
static bool bind(const struct direct *self, PyObject *arguments, PyObject *keywords, PyObject **placed) {
    const Py_ssize_t count = PyTuple_Size(arguments);
    uint32_t given = 0;
    if (count > self->positional_count) return false;
    for (Py_ssize_t at = 0; at < count; at++) {
        placed[(int)self->positional[at]] = PyTuple_GetItem(arguments, at);
        given |= 1U << self->positional[at];
    }
    PyObject *name = nullptr, *value = nullptr;
    for (Py_ssize_t at = 0; keywords && PyDict_Next(keywords, &at, &name, &value);) {
        PyObject *const found = PyDict_GetItem(self->places, name);
        const long place = found ? PyLong_AsLong(found) : 0;
        if (!found || given >> place & 1) return false;
        placed[place] = value;
        given |= 1U << place;
    }
    for (Py_ssize_t at = count; at < self->required_count; at++)
        if (!(given >> self->positional[at] & 1)) return false;
    return true;
}

static PyObject *take_detour(const struct direct *self, PyObject *const *placed) {
    PyObject *const arguments = PyTuple_New(self->place_count);
    REQUIRE(arguments);
    for (Py_ssize_t at = 0; at < self->place_count; at++) PyTuple_SetItem(arguments, at, Py_NewRef(placed[at]));
    PyObject *const result = PyObject_Call(self->detour, arguments, nullptr);
    Py_DECREF(arguments);
    return result;
}

static PyObject *call(PyObject *object, PyObject *arguments, PyObject *keywords) {
    const struct direct *const self = (struct direct *)object;
    PyObject *placed[MAX_PLACES];
    memcpy(placed, self->defaults, sizeof placed);
    if (!bind(self, arguments, keywords, placed)) /* Python then says what is wrong */
        return PyObject_Call(self->declaration, arguments, keywords);

    PyObject *const kind = (PyObject *)Py_TYPE(placed[(int)self->positional[0]]);
    PyObject *const known = PyDict_GetItemWithError(self->frameworks, kind); /* a subscript takes longer */
    PyObject *const framework =
        known || PyErr_Occurred() ? Py_XNewRef(known) : PyObject_GetItem(self->frameworks, kind);
    REQUIRE(placed[self->framework_place] = framework);
    PyObject *const result = placed[DETOUR_PLACE] == self->defaults[DETOUR_PLACE]
                                 ? self->call(nullptr, placed + FIRST_PLACE, self->place_count - FIRST_PLACE)
                                 : take_detour(self, placed);
    Py_DECREF(framework);
    return result;
}

bool add_direct_type(PyObject *module) {
    static PyType_Slot slots[] = {{Py_tp_new, create}, {Py_tp_call, call}, {}};
    static PyType_Spec spec = {"cprim._native.Direct", sizeof(struct direct), .flags = Py_TPFLAGS_BASETYPE, slots};
    PyObject *const type = PyType_FromSpec(&spec);
    const bool added = PyModule_AddObjectRef(module, "Direct", type) == 0;
    Py_XDECREF(type);
    return added;
}
