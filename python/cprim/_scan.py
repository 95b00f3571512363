"""Reductions and scans. The extension does the checks and the work."""

from typing import Any, Literal, overload

from cprim import _native
from cprim._direct import FRAMEWORK, direct
from cprim._source import Function
from cprim._topk import Array, Integers

_OPTIONS = "out", "item_type", "prepare_only"


@overload
def reduce(x: Array, op: Function = ..., *, return_values: Literal[True], **options: Any) -> tuple[Array, Array]: ...
@overload
def reduce(x: Array, op: Function = ..., **options: Any) -> Array: ...
@direct(  # type: ignore[misc]  # the overloads pass on these keywords unseen
    _native.reduce, FRAMEWORK, "x", "op", "dtype", "identity", *_OPTIONS, "offsets", "index_dtype", "return_values"
)
def reduce(
    x: Any,
    op: Function = "sum",
    *,
    offsets: Integers | None = None,
    dtype: object = None,
    identity: object = None,
    index_dtype: object = None,
    return_values: bool = False,
    out: Any = None,
    item_type: str | None = None,
    prepare_only: bool = False,
) -> Any:
    """All items of x reduced to one, in an array without dimensions; or with `offsets`, each segment of a flat x.

    Args:
        op: "sum", "product", "min", "max", "and", "or" or "xor". "argmin" or "argmax" for the index of the first such
            item in its segment, or -1 if that is empty. Or any associative function of a and b: C source for an array
            on a GPU, a ctypes function pointer for one on the CPU.
        offsets: Segment i is `x[offsets[i]:offsets[i + 1]]`.
        dtype: A wider type to combine the items in, "int128" and "uint128" too. By default that of `out`, or of x:
            so integers wrap.
        identity: The result of an empty segment. A function needs it with `offsets`, or if x is empty.
        index_dtype: int32, or by default int64.
        return_values: With "argmin" or "argmax", return (values, indices). `out` is then such a pair.
        out: An array to write into, with any strides.
        item_type: "int128", "uint128" or the name of a struct. The last axis of x and the result is then one item.
        prepare_only: Check the call and load its kernels, but run nothing and return None.
    """


@direct(_native.scan, FRAMEWORK, "x", "op", "dtype", "initial", *_OPTIONS, "exclusive")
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
) -> Array:
    """For each item of a flat x, the reduction of all up to it. The other arguments are those of `reduce`.

    Args:
        exclusive: Leave the item itself out. The first result is then `initial`, or the identity of `op`.
        initial: A result to start from, as if it were an item before the first.
        out: An array to write into, with any strides. It may be x.
    """
