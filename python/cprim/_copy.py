"""Many copies in one call. The extension does the checks and the work."""

from collections.abc import Iterable
from typing import Any

from cprim import _native
from cprim._frameworks import FRAMEWORKS
from cprim._topk import Integers


def batch_copy(
    destinations: Any,
    sources: Any,
    *,
    sizes: Integers | None = None,
    destination_offsets: Integers | None = None,
    source_offsets: Integers | None = None,
    prepare_only: bool = False,
) -> None:
    """Copies each array of `sources` into the one of `destinations` that has its place, shape and dtype.

    With `sizes`, both are one array instead, and copy i moves `sizes[i]` rows along the first axis. Offsets and sizes
    are clamped to the arrays. No destination may overlap another, or any source but exactly its own.

    Args:
        sizes, destination_offsets, source_offsets: One for each copy. They may stay on the GPU.
        prepare_only: Check the arrays and load the kernels, but run nothing.
    """
    if sizes is not None and destination_offsets is not None and source_offsets is not None:
        framework = FRAMEWORKS[type(sources)]
        _native.copy_ranges(framework, destinations, sources, prepare_only, sizes, destination_offsets, source_offsets)
        return
    if sizes is not None or destination_offsets is not None or source_offsets is not None:
        raise TypeError("sizes, destination_offsets and source_offsets must be given together")
    destinations, sources = _as_tuple("destinations", destinations), _as_tuple("sources", sources)
    if len(destinations) != len(sources):
        raise ValueError(f"there are {len(destinations)} destinations, but {len(sources)} sources")
    if sources:
        framework = FRAMEWORKS[type(sources[0])]
        _native.copy_arrays(framework, destinations, sources, prepare_only, framework.vouch_for(sources, destinations))


def _as_tuple(name: str, arrays: Iterable[Any]) -> tuple[Any, ...]:
    if hasattr(arrays, "__dlpack__"):
        raise TypeError(f"{name} is one array, but without sizes it must be a list of arrays")
    return tuple(arrays)
