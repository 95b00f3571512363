from typing import Any

from cprim._frameworks import Framework

version: str

def topk(result_type: type | None, framework: Framework, x: object, /, *arguments: object) -> Any:
    """Returns (values, indices) in a struct sequence of `result_type`, or a tuple.

    `arguments` are those of cprim.topk in their order, up to `sorted` or all.
    """

def describe(device: int, /) -> tuple[str, int, int, int, int, int, int, int]:
    """The fields of cprim_info. Device -1 is the CPU."""

def gpu_count() -> int: ...
def cache_directory() -> str | None: ...
def mark_bfloat16(capsule: object, /) -> object:
    """Relabels the 16-bit items of a DLPack capsule."""
