/* cprim._native. cprim/_native.pyi describes its functions. */
#include "arrays.h"
#include "context.h"
#include "copy.h"
#include "direct.h"
#include "lu.h"
#include "map.h"
#include "runs.h"
#include "scan.h"
#include "sort.h"
#include "topk.h"

static PyMethodDef functions[] = {
    {"topk", (PyCFunction)(void (*)())python_topk, METH_FASTCALL, nullptr},
    {"transform", (PyCFunction)(void (*)())python_transform, METH_FASTCALL, nullptr},
    {"adjacent_difference", (PyCFunction)(void (*)())python_adjacent_difference, METH_FASTCALL, nullptr},
    {"copy_arrays", (PyCFunction)(void (*)())python_copy_arrays, METH_FASTCALL, nullptr},
    {"copy_ranges", (PyCFunction)(void (*)())python_copy_ranges, METH_FASTCALL, nullptr},
    {"lu_analyse", python_lu_analyse, METH_VARARGS, nullptr},
    {"lu_run", (PyCFunction)(void (*)())python_lu_run, METH_FASTCALL, nullptr},
    {"reduce", (PyCFunction)(void (*)())python_reduce, METH_FASTCALL, nullptr},
    {"scan", (PyCFunction)(void (*)())python_scan, METH_FASTCALL, nullptr},
    {"reduce_by_key", (PyCFunction)(void (*)())python_reduce_by_key, METH_FASTCALL, nullptr},
    {"run_lengths", (PyCFunction)(void (*)())python_run_lengths, METH_FASTCALL, nullptr},
    {"sort", (PyCFunction)(void (*)())python_sort, METH_FASTCALL, nullptr},
    {"merge", (PyCFunction)(void (*)())python_merge, METH_FASTCALL, nullptr},
    {"merge_sort", (PyCFunction)(void (*)())python_merge_sort, METH_FASTCALL, nullptr},
    {"describe", python_describe, METH_O, nullptr},
    {"gpu_count", python_gpu_count, METH_NOARGS, nullptr},
    {"cache_directory", python_cache_directory, METH_NOARGS, nullptr},
    {"mark_bfloat16", python_mark_bfloat16, METH_O, nullptr},
    {nullptr, nullptr, 0, nullptr},
};

static struct PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "cprim._native", .m_size = -1,
                                        .m_methods = functions};

PyMODINIT_FUNC PyInit__native() {
    REQUIRE(arrays_init());
    PyObject *module = PyModule_Create(&definition);
    if (module && (PyModule_AddStringConstant(module, "version", cprim_version()) < 0 || !add_direct_type(module)))
        Py_CLEAR(module);
    return module;
}
