"""Public functions whose calls go straight to the extension. On a few items, a Python frame would add half the time."""

import functools
from collections.abc import Callable
from typing import Any, TypeVar, cast

from cprim import _native
from cprim._frameworks import FRAMEWORKS

Declaration = TypeVar("Declaration", bound=Callable[..., Any])
FRAMEWORK = FRAMEWORKS  # among the arguments, it stands for the framework of the first parameter


class _Function(_native.Direct):
    """To `help`, `inspect`, `copy` and `pickle` it is like the function that declares it."""

    __qualname__: str

    def __get__(self, *_: object) -> "_Function":
        return self

    def __reduce__(self) -> str:
        return self.__qualname__

    def __repr__(self) -> str:
        return f"<function cprim.{self.__qualname__}>"


def direct(
    call: Callable[..., Any], *arguments: object, **detours: Callable[..., Any]
) -> Callable[[Declaration], Declaration]:
    """Gives a body to a function that has only a signature and a docstring.

    Args:
        call, arguments: The extension's function and what it takes. A str stands for the parameter of that name.
        detours: For at most one other parameter, what to call instead if it is given: with it, and then the arguments.
    """

    def define(declaration: Any) -> Any:
        option, detour = next(iter(detours.items()), (None, None))
        objects = option, *arguments
        places = {name: place for place, name in enumerate(objects) if isinstance(name, str)}
        positional = declaration.__code__.co_varnames[: declaration.__code__.co_argcount]
        required = len(positional) - len(declaration.__defaults__ or ())
        values = dict(zip(positional[required:], declaration.__defaults__ or (), strict=True))
        values |= declaration.__kwdefaults__
        defaults = tuple(values.get(each) if isinstance(each, str) else each for each in objects)
        order = bytes(places[name] for name in positional)
        function = _Function(declaration, call, detour, FRAMEWORKS, defaults, places, order, required)
        # Not __wrapped__, as whoever unwrapped it would get no body.
        for name in (*functools.WRAPPER_ASSIGNMENTS, "__annotations__", "__code__", "__defaults__", "__kwdefaults__"):
            setattr(function, name, getattr(declaration, name))
        return function

    return cast(Callable[[Declaration], Declaration], define)
