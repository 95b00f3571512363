"""What DLPack leaves to each framework: allocation, the current stream, and arrays that it cannot describe."""

import functools
import importlib
from collections.abc import Callable
from typing import Any, Literal, NamedTuple

_FLOATS = ["float16", "bfloat16", "float32", "float64"]
_INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
TYPE_NAMES = dict(enumerate(_FLOATS + _INTEGERS, start=1))  # by cprim_type
_INT64 = 8
DLPACK_VERSION = (1, 0)

Shape = tuple[int, ...]


class Shortcuts(NamedTuple):
    """What lets the extension view arrays, find the stream and allocate memory without running Python code."""

    exchange: object  # the capsule of DLPack's C exchange interface
    dtypes: tuple[Any, ...]  # in the order of TYPE_NAMES
    host_empty: Callable[[Shape, Shape, Any], Any]  # from shape, strides and dtype
    gpu_empty: Callable[[Shape, Shape, Any], Any]  # the same, on the current GPU
    current_gpu: Callable[[], int]


class Framework:
    """Serves any library that follows the array API standard. The extension calls these methods."""

    shortcuts: Shortcuts | Literal["numpy"] | None = None  # the extension has NumPy's built in

    def export(self, array: Any) -> object:
        """A DLPack capsule, or the array itself if there is an exchange interface."""
        return array.__dlpack__(max_version=DLPACK_VERSION)

    def export_input(self, array: Any) -> object:
        return self.export(array)

    def export_output(self, array: Any, name: str) -> object:
        """Exports an array that the caller gave to be written."""
        if not self.owns(array):
            raise TypeError(f"{name} has type {type(array).__name__}, but must be an array of the input's kind")
        self.check_writable(array, name)
        return self.export(array)

    def check_writable(self, array: Any, name: str) -> None:
        """Raises if writing to the array's memory would not give the array those values."""

    def vouch_for(self, inputs: tuple[Any, ...], outputs: tuple[Any, ...]) -> bool:
        """Does the work of `export_input` and `export_output` for many arrays, if none needs more than a view."""
        return False

    def stream(self, like: Any) -> int | None:
        """The current CUDA stream. With None, work goes to the default stream and is finished on return."""
        return None

    def empty(self, like: Any, shape: Shape, type_code: int) -> Any:
        """A new array in C order on the device of `like`."""
        library = like.__array_namespace__()
        return library.empty(shape, dtype=getattr(library, TYPE_NAMES[type_code]), device=like.device)

    def copy(self, array: Any, type_code: int) -> Any:
        """An aligned copy in C order."""
        result = self.empty(array, array.shape, type_code)
        result[...] = array
        return result

    def saturate(self, array: Any) -> Any:
        """A copy of a uint64 array as int64, with the greatest int64 for what does not fit."""
        signed = self.copy(array, _INT64)
        signed |= signed >> 63
        signed &= 2**63 - 1
        return signed

    def from_host(self, like: Any, numbers: Any) -> Any:
        return like.__array_namespace__().asarray(numbers, device=like.device)

    def adopt(self, like: Any, numbers: Any, name: str) -> Any:
        """Brings a list or a NumPy array to the kind and device of `like`."""
        if self.owns(numbers):
            return numbers
        if _library_of(type(numbers)) == "numpy":
            return self.from_host(like, numbers.astype(numbers.dtype.newbyteorder("="), order="C"))
        if isinstance(numbers, list | tuple | range):
            return self.from_host(like, numbers)
        raise TypeError(f"{name} has type {type(numbers).__name__}, but must be a list or an array of the input's kind")

    def owns(self, array: Any) -> bool:
        return hasattr(array, "__dlpack__") and FRAMEWORKS[type(array)] is self


def _library_of(kind: type) -> str | None:
    """Goes by names, so that no framework is imported to rule it out."""
    libraries = {"numpy": "numpy", "torch": "torch", "cupy": "cupy", "jax": "jax", "jaxlib": "jax"}
    packages = (base.__module__.partition(".")[0] for base in kind.__mro__)
    return next((libraries[package] for package in packages if package in libraries), None)


@functools.cache
def _standard_framework(package: str) -> Framework:
    """One per package, so that arrays of two libraries, with two ideas of a stream, do not meet in a call."""
    return Framework()


class _Frameworks(dict[type, Framework]):
    def __missing__(self, kind: type) -> Framework:
        library = _library_of(kind)
        framework: Framework
        if library is not None:
            framework = importlib.import_module(f"{__name__}.{library}").framework_for(kind)
        elif hasattr(kind, "__dlpack__") and hasattr(kind, "__array_namespace__"):
            framework = _standard_framework(kind.__module__.partition(".")[0])
        else:
            raise not_an_array(kind)
        self[kind] = framework
        return framework


def not_an_array(kind: type, reason: str = "") -> TypeError:
    advice = reason or "give a NumPy, PyTorch, CuPy or JAX array, or one with __dlpack__ and __array_namespace__"
    return TypeError(f"cprim cannot take type {kind.__name__}: {advice}")


FRAMEWORKS = _Frameworks()
