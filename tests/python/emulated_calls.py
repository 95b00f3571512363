"""Takes the extension's GPU path on the emulator. test_package.py runs this in a process of its own."""

import ctypes
import sys
import threading

import numpy as np

import cprim
from oracle import assert_result, dense_topk, ragged_topk, random_array
from standard_array import StandardArray

DLPACK_CUDA = 2
driver = ctypes.CDLL("libcuda.so.1")
capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)
allocated_dtypes = []


class GpuArray(StandardArray):
    """The emulator's device memory is host memory, so NumPy can view it."""

    def __init__(self, array):
        address = ctypes.c_uint64()
        assert driver.cuMemAlloc_v2(ctypes.byref(address), ctypes.c_size_t(array.nbytes)) == 0
        super().__init__(
            np.ndarray(array.shape, array.dtype, (ctypes.c_char * array.nbytes).from_address(address.value))
        )
        self.array[...] = array
        allocated_dtypes.append(array.dtype)

    def __dlpack__(self, max_version=None):
        capsule = super().__dlpack__()
        device_type_address = capsule_pointer(capsule, b"dltensor") + ctypes.sizeof(ctypes.c_void_p)
        ctypes.c_int.from_address(device_type_address).value = DLPACK_CUDA
        return capsule


def read(array):
    return array.array


def check_that_compiling_gives_up_the_gil(x):
    """With switching off, the second thread can count only while a call has given up the GIL."""
    counts, done = [], threading.Event()

    def count():
        while not done.wait(0.001):
            counts.append(1)

    thread = threading.Thread(target=count)
    sys.setswitchinterval(1000)
    out = GpuArray(np.zeros((3, 5), np.float32)), GpuArray(np.zeros((3, 5), np.int64))
    cprim.topk(x, 0, out=tuple(GpuArray(output.array[:, :0]) for output in out))  # opens the GPU
    thread.start()
    cprim.topk(x, 5, out=out, prepare_only=True)
    done.set()
    assert counts


context = ctypes.c_void_p()
driver.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0)
driver.cuCtxSetCurrent(context)
assert [(gpu.name, gpu.kernels_compiled) for gpu in cprim.info().gpus] == [("cprim emulator", 0)]

host = random_array((3, 50))
x = GpuArray(host)
check_that_compiling_gives_up_the_gil(x)
assert cprim.info().gpus[0].kernels_compiled == 1
assert_result(cprim.topk(x, 5), dense_topk(host, 5), read)
assert cprim.info().gpus[0].kernels_compiled == 1
assert_result(cprim.topk(x, 5, lengths=[2, 2, 2]), ragged_topk(host[:, :2], 5), read)
assert np.uint8 not in allocated_dtypes

host = random_array((1, 20_000))
assert_result(cprim.topk(GpuArray(host), 10_000), dense_topk(host, 10_000), read)
assert np.uint8 in allocated_dtypes, "the framework allocates scratch"
