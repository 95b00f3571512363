"""The user's functions."""

from collections.abc import Callable
from typing import Any, NamedTuple


class Source(NamedTuple):
    """A function in C that needs more than a str can give."""

    code: str
    """An expression in the operands a, b, c and so on, or a body that has a `return`."""

    declarations: str = ""
    """The structs, constants and functions that `code` uses."""


# Source runs on a GPU, and a ctypes function pointer on the CPU.
Function = str | Source | Callable[..., Any]
