from collections.abc import Callable
from typing import Any, Self

from cprim._frameworks import Framework

version: str

class Direct:
    def __new__(
        cls,
        declaration: Callable[..., Any],  # called only to raise a TypeError
        call: Callable[..., Any],
        detour: Callable[..., Any] | None,
        frameworks: dict[type, Framework],
        defaults: tuple[object, ...],  # by place
        places: dict[str, int],  # of all parameters
        positional: bytes,  # the places of those that may be given by position
        required: int,  # how many of those have no default
        /,
    ) -> Self: ...

def topk(result_type: type | None, framework: Framework, x: object, /, *arguments: object) -> Any:
    """Returns (values, indices) in a `result_type`, which is a struct sequence or a named tuple, or else in a tuple.

    `arguments` are those of cprim.topk in their order, up to `sorted` or all. After all comes kth_value's `keepdim`,
    or None for top-k.
    """

def transform(framework: Framework, first: object, op: object, inputs: tuple[object, ...], /, *options: object) -> Any:
    """`first` is the first array of `inputs`. `options` are the keywords of cprim.transform in their order."""

def adjacent_difference(framework: Framework, x: object, /, *options: object) -> Any: ...
def copy_arrays(
    framework: Framework,
    destinations: tuple[object, ...],
    sources: tuple[object, ...],
    prepare_only: bool,
    vouched: bool,
    /,
) -> None:
    """The tuples have the same length, which is not 0."""

def copy_ranges(framework: Framework, destination: object, source: object, /, *options: object) -> None: ...
def lu_analyse(device: int, indptr: bytes, indices: bytes, base: int, /) -> tuple[object, int, bytes]:
    """Returns a capsule, the factors' size and the slots. All bytes are 64-bit integers."""

def lu_run(framework: Framework, analyses: object, /, *arguments: object) -> Any:
    """Returns those of x, info and the factors that it writes. `enum argument` in lu.c lists the arguments."""

def reduce(framework: Framework, x: object, /, *arguments: object) -> Any: ...
def scan(framework: Framework, x: object, /, *arguments: object) -> Any: ...
def reduce_by_key(framework: Framework, x: object, /, *arguments: object) -> Any: ...
def run_lengths(framework: Framework, x: object, /, *arguments: object) -> Any: ...
def sort(framework: Framework, keys: object, values: object, /, *options: object) -> Any: ...
def merge(framework: Framework, keys: object, values: object, /, *options: object) -> Any: ...
def merge_sort(framework: Framework, keys: object, values: object, /, *options: object) -> Any: ...
def describe(device: int, /) -> tuple[str, int, int, int, int, int, int, int]:
    """The fields of cprim_info. Device -1 is the CPU."""

def gpu_count() -> int: ...
def cache_directory() -> str | None: ...
def mark_bfloat16(capsule: object, /) -> object:
    """Relabels the 16-bit items of a DLPack capsule."""
