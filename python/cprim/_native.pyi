from typing import Any

from cprim._frameworks import Framework

version: str

def topk(
    framework: Framework, x: object, k: object, dim: object, largest: object, sorted: object, /, *options: object
) -> tuple[Any, Any]:
    """`options` is empty, or all the keywords of cprim.topk in their order."""

def describe(device: int, /) -> tuple[str, int, int, int, int, int, int, int]:
    """The fields of cprim_info. Device -1 is the CPU."""

def gpu_count() -> int: ...
def cache_directory() -> str | None: ...
def mark_bfloat16(capsule: object, /) -> object:
    """Relabels the 16-bit items of a DLPack capsule."""
