"""Runs of equal neighbouring keys. The extension does the checks and the work."""

from collections.abc import Sequence
from typing import Any

from cprim import _native
from cprim._frameworks import FRAMEWORKS
from cprim._source import Function
from cprim._topk import Array, SupportsDLPack

Outputs = Sequence[SupportsDLPack | None] | None


def _three(out: Outputs) -> tuple[object, ...]:
    if out is None:
        return None, None, None
    if not isinstance(out, tuple | list) or len(out) not in (2, 3):
        raise TypeError("out must hold the two outputs and optionally the count, of which any may be None")
    return (*out, None)[:3]


def _finish(result: Any, trim: bool) -> tuple[Any, ...]:
    if result is None:
        return result  # type: ignore[return-value]  # only prepared
    first, second, count = result
    if count.shape:  # the halves of an int64
        count = count[0]
    if not trim:
        return first, second, count
    runs = int(count)
    if runs > first.shape[0]:
        raise ValueError(f"there are {runs} runs, but max_runs or out has room for only {first.shape[0]}")
    return first[:runs], second[:runs]


def reduce_by_key(
    keys: Array,
    values: Array,
    op: Function = "sum",
    *,
    dtype: object = None,
    max_runs: int | None = None,
    trim: bool = True,
    out: Outputs = None,
    key_type: str | None = None,
    item_type: str | None = None,
    prepare_only: bool = False,
) -> tuple[Array, ...]:
    """(keys, aggregates): for each run of equal neighbouring keys, its first key and the reduction of its values.

    -0 equals +0, and all NaNs are equal. The results are views of the start of arrays with room for `max_runs`.

    Args:
        op, dtype, item_type: As for `reduce`, without "argmin" and "argmax".
        max_runs: By default the length of `out`, or as many as there can be.
        trim: False returns both arrays whole, and third the count of runs in an int64 array without dimensions. The
            call then does not wait for the GPU, and can be captured in a graph. The count may exceed `max_runs`.
        out: The two or three arrays to write into, with any strides. One that is None is allocated.
        key_type: "int128" or "uint128". Each row of `keys` is then one key.
        prepare_only: Check the call and load its kernels, but run nothing and return None.
    """
    result = _native.reduce_by_key(
        FRAMEWORKS[type(keys)], keys, key_type, max_runs, prepare_only, dtype, *_three(out), values, op, item_type
    )
    return _finish(result, trim)


def run_length_encode(
    x: Array,
    *,
    index_dtype: object = None,
    max_runs: int | None = None,
    trim: bool = True,
    out: Outputs = None,
    item_type: str | None = None,
    prepare_only: bool = False,
) -> tuple[Array, ...]:
    """(values, lengths) of the runs of equal neighbours in x. The other arguments are those of `reduce_by_key`.

    Args:
        index_dtype: int32, or by default int64.
        item_type: "int128" or "uint128". Each row of x is then one item.
    """
    arguments = item_type, max_runs, prepare_only, index_dtype, *_three(out)
    return _finish(_native.run_lengths(FRAMEWORKS[type(x)], x, *arguments, False), trim)


def non_trivial_runs(
    x: Array,
    *,
    index_dtype: object = None,
    max_runs: int | None = None,
    trim: bool = True,
    out: Outputs = None,
    item_type: str | None = None,
    prepare_only: bool = False,
) -> tuple[Array, ...]:
    """(offsets, lengths) of the runs of two or more equal neighbours. The arguments are `run_length_encode`'s."""
    arguments = item_type, max_runs, prepare_only, index_dtype, *_three(out)
    return _finish(_native.run_lengths(FRAMEWORKS[type(x)], x, *arguments, True), trim)
