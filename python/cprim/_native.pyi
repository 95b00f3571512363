from typing import Any, Literal, overload

from cprim._frameworks import Framework
from cprim._source import Function
from cprim._topk import Array, Integers

version: str

def topk(result_type: type | None, framework: Framework, x: object, /, *arguments: object) -> Any:
    """Returns (values, indices) in a struct sequence of `result_type`, or a tuple.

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

@overload
def reduce(
    x: Array,
    op: Function = "sum",
    *,
    offsets: Integers | None = None,
    dtype: object = None,
    identity: object = None,
    index_dtype: object = None,
    return_values: Literal[True],
    out: Any = None,
    item_type: str | None = None,
    prepare_only: bool = False,
) -> tuple[Array, Array]: ...
@overload
def reduce(
    x: Array,
    op: Function = "sum",
    *,
    offsets: Integers | None = None,
    dtype: object = None,
    identity: object = None,
    index_dtype: object = None,
    return_values: Literal[False] = False,
    out: Any = None,
    item_type: str | None = None,
    prepare_only: bool = False,
) -> Array: ...
@overload
def reduce(x: Array, op: Function = "sum", *, return_values: bool, **options: Any) -> Any: ...
def scan(
    x: Array,
    op: Function = "sum",
    *,
    exclusive: bool = False,
    initial: object = None,
    dtype: object = None,
    out: Array | None = None,
    item_type: str | None = None,
    prepare_only: bool = False,
) -> Array: ...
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
