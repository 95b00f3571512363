"""Arrays on the emulated GPU, for programs that test_package.py runs in a process of their own."""

import ctypes

import numpy as np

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


context = ctypes.c_void_p()
driver.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0)
driver.cuCtxSetCurrent(context)
