/* cprim._native. cprim/_native.pyi describes its functions. */
#include "arrays.h"
#include "context.h"
#include "copy.h"
#include "lu.h"
#include "map.h"
#include "runs.h"
#include "scan.h"
#include "sort.h"
#include "topk.h"

static PyMethodDef functions[] = {
    {"topk", (PyCFunction)(void (*)(void))python_topk, METH_FASTCALL, NULL},
    {"transform", (PyCFunction)(void (*)(void))python_transform, METH_FASTCALL, NULL},
    {"adjacent_difference", (PyCFunction)(void (*)(void))python_adjacent_difference, METH_FASTCALL, NULL},
    {"copy_arrays", (PyCFunction)(void (*)(void))python_copy_arrays, METH_FASTCALL, NULL},
    {"copy_ranges", (PyCFunction)(void (*)(void))python_copy_ranges, METH_FASTCALL, NULL},
    {"lu_analyse", python_lu_analyse, METH_VARARGS, NULL},
    {"lu_run", (PyCFunction)(void (*)(void))python_lu_run, METH_FASTCALL, NULL},
    {"reduce", (PyCFunction)(void (*)(void))python_reduce, METH_FASTCALL, NULL},
    {"scan", (PyCFunction)(void (*)(void))python_scan, METH_FASTCALL, NULL},
    {"reduce_by_key", (PyCFunction)(void (*)(void))python_reduce_by_key, METH_FASTCALL, NULL},
    {"run_lengths", (PyCFunction)(void (*)(void))python_run_lengths, METH_FASTCALL, NULL},
    {"sort", (PyCFunction)(void (*)(void))python_sort, METH_FASTCALL, NULL},
    {"merge", (PyCFunction)(void (*)(void))python_merge, METH_FASTCALL, NULL},
    {"merge_sort", (PyCFunction)(void (*)(void))python_merge_sort, METH_FASTCALL, NULL},
    {"describe", python_describe, METH_O, NULL},
    {"gpu_count", python_gpu_count, METH_NOARGS, NULL},
    {"cache_directory", python_cache_directory, METH_NOARGS, NULL},
    {"mark_bfloat16", python_mark_bfloat16, METH_O, NULL},
    {NULL, NULL, 0, NULL},
};

static struct PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "cprim._native", .m_size = -1,
                                        .m_methods = functions};

PyMODINIT_FUNC PyInit__native(void) {
    REQUIRE(arrays_init());
    PyObject *module = PyModule_Create(&definition);
    if (module && PyModule_AddStringConstant(module, "version", cprim_version()) < 0) Py_CLEAR(module);
    return module;
}
