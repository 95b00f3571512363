"""Each framework on each device, behind one way to make arrays and read them back."""

import importlib.util
from collections.abc import Callable
from typing import NamedTuple

import jax
import numpy as np
import pytest

from tensors import HAS_GPU, from_torch, needs_gpu, to_torch

needs_cupy = pytest.mark.skipif(not (HAS_GPU and importlib.util.find_spec("cupy")), reason="no GPU, or no CuPy")
needs_jax_gpu = pytest.mark.skipif(not HAS_GPU or jax.default_backend() != "gpu", reason="no GPU, or no JAX for it")


class Kind(NamedTuple):
    name: str
    make: Callable  # from a NumPy array
    read: Callable  # to a NumPy array


def misaligned(array):
    return np.frombuffer(bytearray(b"\0" + array.tobytes()), array.dtype, offset=1).reshape(array.shape)


def to_cupy(array):
    return importlib.import_module("cupy").array(array)


def jax_kind(platform):
    return Kind(f"jax-{platform}", lambda array: jax.device_put(array, jax.devices(platform)[0]), np.asarray)


def case(kind, *marks):
    return pytest.param(kind, marks=marks, id=kind.name)


MUTABLE_KINDS = [
    case(Kind("numpy", np.array, np.asarray)),
    case(Kind("torch-cpu", to_torch, from_torch)),
    case(Kind("torch-gpu", lambda array: to_torch(array, "cuda"), from_torch), needs_gpu),
    case(Kind("cupy", to_cupy, lambda array: array.get()), needs_cupy),
]
KINDS = [*MUTABLE_KINDS, case(jax_kind("cpu")), case(jax_kind("gpu"), needs_jax_gpu)]
