"""Top-k and the k-th value. The extension does the checks and the work."""

from collections.abc import Sequence
from typing import Any, Generic, Literal, NamedTuple, Protocol, SupportsIndex, TypeVar, overload

from cprim import _native
from cprim._direct import FRAMEWORK, direct
from cprim._frameworks import FRAMEWORKS


class SupportsDLPack(Protocol):
    def __dlpack_device__(self) -> Any: ...


Array = TypeVar("Array", bound=SupportsDLPack)
Integers = SupportsDLPack | Sequence[Any]


class TopK(NamedTuple, Generic[Array]):
    """A result. An output that was left out is None."""

    values: Array
    indices: Array


# fmt: off
@direct(
    _native.topk, TopK, FRAMEWORK, "x", "k", "dim", "largest", "sorted", "lengths", "starts", "ends", "offsets", "ids",
    "max_k", "base", "page_table", "page_size", "page_rows", "magnitude", "index_dtype", "return_values",
    "return_indices", "out", "prepare_only", None,
)
# fmt: on
def topk(
    x: Array,
    k: SupportsIndex | Integers,
    dim: int = -1,
    largest: bool = True,
    sorted: bool | Literal["index"] = True,
    *,
    lengths: Integers | None = None,
    starts: Integers | None = None,
    ends: Integers | None = None,
    offsets: Integers | None = None,
    ids: Integers | None = None,
    max_k: int | None = None,
    base: SupportsIndex | Integers | None = None,
    page_table: Integers | None = None,
    page_size: int | None = None,
    page_rows: Integers | None = None,
    magnitude: bool = False,
    index_dtype: object = None,
    return_values: bool = True,
    return_indices: bool = True,
    out: tuple[Array | None, Array | None] | None = None,
    prepare_only: bool = False,
) -> TopK[Array]:
    """The k best items of each row along `dim`, and their indices, in arrays of x's kind on x's device.

    NaN is the greatest value, and the lower position wins a tie. Unused slots come last, and hold index -1 and the
    type's worst value.

    Args:
        k: One number, or one per row, clamped between 0 and `max_k`.
        sorted: True for best first, "index" for rising position, False for any order (the fastest).
        lengths, starts, ends: One bound per row. Positions count from the row's start, and k may exceed the width.
        offsets: Instead of those: row i is `x[offsets[i]:offsets[i + 1]]` of a flat x.
        ids: Returned in place of positions: x's shape, or one row shared by all. An id of -1 marks an absent item.
        max_k: Output slots per row when k is an array.
        base: Added to positions: one number, or one per row.
        page_table, page_size: Position p becomes `page_table[row, p // page_size] * page_size + p % page_size`.
        page_rows: Each row's row of `page_table`.
        magnitude: Compare absolute values. Outputs keep their sign.
        index_dtype: int32, or by default int64.
        return_values, return_indices: False leaves that output out.
        out: Arrays to write into, with any strides. One that is None is allocated.
        prepare_only: Check the call and load its kernels, but run nothing and return (None, None).
    """


_KEYWORDS: dict[str, Any] = topk.__kwdefaults__ or {}  # in the order that the extension takes them


@overload
def kth_value(
    x: Array,
    k: SupportsIndex | Integers,
    dim: int = ...,
    largest: bool = ...,
    *,
    return_indices: Literal[True],
    **options: Any,
) -> TopK[Array]: ...
@overload
def kth_value(x: Array, k: SupportsIndex | Integers, dim: int = ..., largest: bool = ..., **options: Any) -> Array: ...
def kth_value(
    x: Any,
    k: Any,
    dim: int = -1,
    largest: bool = True,
    *,
    keepdim: bool = False,
    return_indices: bool = False,
    out: Any = None,
    **options: Any,
) -> Any:
    """Each row's k-th best value, counting from 1: the last slot that `topk` would fill, without the others.

    `dim` is dropped from the result unless `keepdim` is set. With `return_indices` the result, and `out`, is a pair
    (values, indices). The other keywords are those of `topk`; `max_k` is optional.
    """
    if unknown := options.keys() - _KEYWORDS.keys():
        raise TypeError(f"kth_value() got an unexpected keyword argument {unknown.pop()!r}")
    outputs = out if return_indices or out is None else (out, None)
    keywords = _KEYWORDS | options | {"return_indices": return_indices, "out": outputs}
    values, indices = _native.topk(
        None, FRAMEWORKS[type(x)], x, k, dim, largest, True, *keywords.values(), bool(keepdim)
    )
    return TopK(values, indices) if return_indices else values
