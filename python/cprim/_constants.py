"""One item that the caller gives as a Python object."""

import math
import operator
import struct
from typing import Any

from cprim._frameworks import TYPE_NAMES

_NAMES = TYPE_NAMES | {13: "int128", 14: "uint128"}  # by cprim_type; any other is a struct
_FLOAT_CODES = {"float16": "<e", "float32": "<f", "float64": "<d"}  # without "<", an overflow would pass


def _bfloat16(value: float) -> bytes:
    (bits,) = struct.unpack("<I", struct.pack("<f", value))
    rounded = 0x7FFF if math.isnan(value) else (bits + 0x7FFF + (bits >> 16 & 1)) >> 16
    if rounded & 0x7FFF == 0x7F80 and math.isfinite(value):
        raise OverflowError
    return struct.pack("<H", rounded)


def _encode(value: Any, type_name: str, size: int) -> bytes:
    if type_name == "struct":
        encoded = memoryview(value).tobytes()
        if len(encoded) != size:
            raise OverflowError
        return encoded
    if "int" in type_name:
        return operator.index(value).to_bytes(size, "little", signed=type_name.startswith("int"))
    number = type(value).__float__(value)  # float() would read a str
    return _bfloat16(number) if type_name == "bfloat16" else struct.pack(_FLOAT_CODES[type_name], number)


def encode(name: str, value: object, type_code: int, size: int) -> bytes:
    """The extension calls this for the argument `name`, once it knows the item's type and size."""
    type_name = _NAMES.get(type_code, "struct")
    try:
        return _encode(value, type_name, size)
    except OverflowError:
        raise ValueError(f"{name} is {value!r}, which does not fit a {size}-byte {type_name}") from None
    except (TypeError, AttributeError):
        wanted = "bytes or an array on the CPU" if type_name == "struct" else f"a number of type {type_name}"
        raise TypeError(f"{name} is {value!r}, but must be {wanted}") from None
