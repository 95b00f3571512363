"""Finds NVRTC in NVIDIA's wheels, which are on no library search path."""

import ctypes
import importlib.util
import os
from pathlib import Path


def load_from_wheels() -> None:
    """Loads each wheel's NVRTC, so that the library finds the one that suits the driver by its name."""
    wheels = importlib.util.find_spec("nvidia")
    if wheels is None or os.environ.get("CPRIM_NVRTC"):
        return
    for root in wheels.submodule_search_locations or ():
        # NVRTC in turn opens its built-ins by name.
        for pattern in ("*/lib/libnvrtc-builtins.so.1[23].*", "*/lib/libnvrtc.so.1[23]"):
            for library in sorted(Path(root).glob(pattern)):
                ctypes.CDLL(str(library))
