"""Stable sorts and merges. The extension does the checks and the work."""

import operator
from typing import Any

from cprim import _native
from cprim._direct import FRAMEWORK, direct
from cprim._source import Function
from cprim._topk import Integers

_OPTIONS = "descending", "out", "prepare_only"
_SORT_OPTIONS = *_OPTIONS, "offsets", "begin_bit", "end_bit"
_MERGE_OPTIONS = *_OPTIONS, "less", "item_type"


def _swapped(array: Any, one: int, last: int) -> Any:
    if hasattr(array, "swapaxes"):
        return array.swapaxes(one, last)
    axes = list(range(len(array.shape)))
    axes[one], axes[last] = last, one
    return array.__array_namespace__().permute_dims(array, tuple(axes))


def _sort_along(dim: int, framework: Any, keys: Any, values: Any, descending: bool, out: Any, *options: object) -> Any:
    if operator.index(dim) == -1 or dim == len(keys.shape) - 1:
        return _native.sort(framework, keys, values, descending, out, *options)
    rank = len(keys.shape)
    if not -rank <= dim < rank:
        raise ValueError(f"dim is {dim}, but keys has {rank} dimensions")

    def swapped(array: Any, name: str = "out") -> Any:
        """Shapes are checked here, so that errors give them as the caller has them. The extension refuses the rest."""
        if not framework.owns(array):
            return array
        if array.shape[:rank] != keys.shape:
            raise ValueError(f"{name} has shape {tuple(array.shape)}, but it must start with {tuple(keys.shape)}")
        return _swapped(array, dim % rank, rank - 1)

    if values is not None:
        values = swapped(framework.adopt(keys, values, "values"), "values")
    views = tuple(map(swapped, out)) if isinstance(out, tuple | list) else swapped(out)
    result = _native.sort(framework, swapped(keys), values, descending, views, *options)

    def restored(array: Any, given: Any) -> Any:
        return _swapped(array, dim % rank, rank - 1) if given is None else given

    if isinstance(result, tuple):
        return tuple(map(restored, result, out or (None, None)))
    return None if result is None else restored(result, out)


@direct(_native.sort, FRAMEWORK, "keys", "values", *_SORT_OPTIONS, True, False, None, dim=_sort_along)
def sort(
    keys: Any,
    values: Any = None,
    *,
    descending: bool = False,
    offsets: Integers | None = None,
    dim: int = -1,
    begin_bit: int = 0,
    end_bit: int | None = None,
    out: Any = None,
    prepare_only: bool = False,
) -> Any:
    """The keys in order along `dim`, or with `values` the pair (keys, values).

    Equal keys keep their order in either direction. -0 equals +0, and every NaN is greater than infinity.

    Args:
        values: They have the keys' shape. Any further axes move as one value, of up to 256 bytes.
        offsets: Sort each `keys[offsets[i]:offsets[i + 1]]` of a flat array by itself. Other items stay as they are.
        begin_bit, end_bit: Only these bits of a key count.
        out: An array to write into, with any strides, or a pair of which either may be None. An input may be its own.
        prepare_only: Check the call and load its kernels, but run nothing and return None.
    """


@direct(_native.sort, FRAMEWORK, "keys", None, *_SORT_OPTIONS, "return_keys", True, "index_dtype", dim=_sort_along)
def argsort(
    keys: Any,
    *,
    descending: bool = False,
    offsets: Integers | None = None,
    dim: int = -1,
    begin_bit: int = 0,
    end_bit: int | None = None,
    index_dtype: object = None,
    return_keys: bool = False,
    out: Any = None,
    prepare_only: bool = False,
) -> Any:
    """The positions along `dim` that `sort` takes the keys from. With `offsets` they count from the array's start.

    Args:
        index_dtype: int32, which is faster, or by default int64.
        return_keys: Return the pair (keys, indices), as torch.sort does.
    """


@direct(_native.merge, FRAMEWORK, "a", "a_values", *_MERGE_OPTIONS, "b", "b_values")
def merge(
    a: Any,
    b: Any,
    a_values: Any = None,
    b_values: Any = None,
    *,
    less: Function | None = None,
    descending: bool = False,
    item_type: str | None = None,
    out: Any = None,
    prepare_only: bool = False,
) -> Any:
    """Two sorted flat arrays as one, or with values the pair (keys, values). Of equal keys, those of `a` come first.

    The keywords are those of `merge_sort`, but `out` must not be an input.
    """


@direct(_native.merge_sort, FRAMEWORK, "keys", "values", *_MERGE_OPTIONS)
def merge_sort(
    keys: Any,
    values: Any = None,
    *,
    less: Function | None = None,
    descending: bool = False,
    item_type: str | None = None,
    out: Any = None,
    prepare_only: bool = False,
) -> Any:
    """A flat array in the order of your own comparison. All else is as for `sort`.

    Args:
        less: Whether a comes before b. C source for arrays on a GPU, such as "a % 10 < b % 10", and a ctypes function
            pointer for arrays on the CPU. By default the order of `sort`.
        item_type: "int128", "uint128" or the name of a struct. Each row of `keys` is then one key.
    """
