"""Element-wise functions and adjacent differences. The extension does the checks and the work."""

from typing import Any

from cprim import _native
from cprim._direct import FRAMEWORK, direct
from cprim._frameworks import FRAMEWORKS
from cprim._source import Function
from cprim._topk import Array


def transform(
    op: Function,
    *inputs: Any,
    dtype: object = None,
    out: Any = None,
    item_type: str | tuple[str | None, ...] | None = None,
    out_item_type: str | None = None,
    prepare_only: bool = False,
) -> Any:
    """`op` of the items at each position of up to eight inputs, which it knows as a, b, c and so on.

    Args:
        op: C source for arrays on a GPU, such as "a * 2 + b". A ctypes function pointer for arrays on the CPU.
        inputs: Arrays of one shape, arrays of one item, and numbers. A new number compiles nothing.
        dtype: The result's. By default that of `out`, or else the inputs' common type, where floats win.
        out: An array to write into, with any strides. It may be an input.
        item_type: "int128", "uint128" or the name of a struct, for all arrays or one for each input. An array's last
            axis is then one item. Without `dtype`, the result has the items of the first array.
        out_item_type: The same for `out`.
        prepare_only: Check the call and load its kernel, but run nothing and return None.
    """
    for first in inputs:
        if hasattr(first, "__dlpack__"):
            framework = FRAMEWORKS[type(first)]
            return _native.transform(framework, first, op, inputs, dtype, out, item_type, out_item_type, prepare_only)
    raise TypeError("transform needs at least one NumPy, PyTorch, CuPy or JAX array among its inputs")


@direct(_native.adjacent_difference, FRAMEWORK, "x", "op", "right", "out", "item_type", "prepare_only")
def adjacent_difference(
    x: Array,
    op: Function | None = None,
    *,
    right: bool = False,
    out: Array | None = None,
    item_type: str | None = None,
    prepare_only: bool = False,
) -> Array:
    """`x[0]`, and then each `x[i] - x[i - 1]`, of a flat array. Integers wrap.

    Args:
        op: In place of `a - b`, where a is the item and b its neighbour. C source or a pointer, as for `transform`.
        right: Take `x[i] - x[i + 1]`, and copy the last item.
        out: An array to write into, with any strides. It may be x.
        item_type: "int128", "uint128" or the name of a struct. Each row of x is then one item.
        prepare_only: Check the call and load its kernels, but run nothing and return None.
    """
