from typing import Any

import cupy

from cprim._frameworks import DLPACK_VERSION, Framework, Shape, not_an_array
from cprim._frameworks.numpy import dtype_of

_NO_SYNCHRONISATION = -1


class CuPy(Framework):
    """Each step runs on the array's device, which need not be the current one."""

    def export(self, array: Any) -> object:
        with array.device:
            return array.__dlpack__(stream=_NO_SYNCHRONISATION, max_version=DLPACK_VERSION)

    def export_input(self, array: Any) -> object:
        return self.export(array if _is_aligned(array) else _aligned_copy(array))

    def check_writable(self, array: Any, name: str) -> None:
        if not _is_aligned(array):
            raise ValueError(f"{name} must be aligned")

    def stream(self, like: Any) -> int:
        return int(cupy.cuda.get_current_stream(like.device.id).ptr)

    def empty(self, like: Any, shape: Shape, type_code: int) -> Any:
        with like.device:
            return cupy.empty(shape, dtype_of(type_code))

    def copy(self, array: Any, type_code: int) -> Any:
        with array.device:
            return array.astype(dtype_of(type_code), order="C")

    def from_host(self, like: Any, numbers: Any) -> Any:
        with like.device:
            return cupy.asarray(numbers)


def _is_aligned(array: Any) -> bool:
    return not any(step % array.itemsize for step in (array.data.ptr, *array.strides))


def _aligned_copy(array: Any) -> Any:
    """Copies bytes, because CuPy's own kernels fault on misaligned items."""
    with array.device:
        as_bytes = cupy.ndarray((*array.shape, array.itemsize), cupy.uint8, array.data, (*array.strides, 1))
        return cupy.ndarray(array.shape, array.dtype, as_bytes.copy(order="C").data)


_CUPY = CuPy()


def framework_for(kind: type) -> Framework:
    if not issubclass(kind, cupy.ndarray):
        raise not_an_array(kind)
    return _CUPY
