from typing import Any

import numpy as np

from cprim import _native
from cprim._frameworks import DLPACK_VERSION, TYPE_NAMES, Framework, Shape, not_an_array

_DTYPES = {code: np.dtype(name) for code, name in TYPE_NAMES.items() if name != "bfloat16"}


def dtype_of(type_code: int) -> Any:
    """NumPy knows bfloat16 by name once ml_dtypes is imported, as it is if any array has that dtype."""
    return _DTYPES[type_code] if type_code in _DTYPES else np.dtype(TYPE_NAMES[type_code])


class NumPy(Framework):
    shortcuts = "numpy"

    def export(self, array: Any) -> object:
        if array.dtype.kind in "fiu":
            return array.__dlpack__(max_version=DLPACK_VERSION)
        if array.dtype.name != "bfloat16":
            raise TypeError(f"cprim takes arrays of integers or floats, not of dtype {array.dtype}")
        return _native.mark_bfloat16(self.export(array.view(np.uint16)))

    def export_input(self, array: Any) -> object:
        if not _is_plain(array):
            array = array.astype(array.dtype.newbyteorder("="), order="C")
        return self.export(array)

    def check_writable(self, array: Any, name: str) -> None:
        if not _is_plain(array):
            raise ValueError(f"{name} must be aligned, and in the machine's byte order")

    def empty(self, like: Any, shape: Shape, type_code: int) -> Any:
        return np.empty(shape, dtype_of(type_code))

    def from_host(self, like: Any, numbers: Any) -> Any:
        return np.asarray(numbers)


def _is_plain(array: Any) -> bool:
    """`aligned` covers strides too, and so the fields of packed records."""
    return bool(array.flags.aligned and array.dtype.isnative)


_NUMPY = NumPy()


def framework_for(kind: type) -> Framework:
    if not issubclass(kind, np.ndarray):
        raise not_an_array(kind)
    if hasattr(kind, "mask"):
        raise not_an_array(kind, "its mask would be ignored; fill it, or in top-k give masked items an id of -1")
    return _NUMPY
