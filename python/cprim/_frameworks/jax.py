from typing import Any

import jax
import jax.numpy as jnp

from cprim._frameworks import TYPE_NAMES, Framework, Shape, not_an_array


class Jax(Framework):
    """JAX names no current stream, and reuses memory as soon as an array dies.

    So a call waits for its inputs, fills arrays that nobody else has seen, and is finished when it returns.
    """

    def export(self, array: Any) -> object:
        return array.block_until_ready().__dlpack__()

    def check_writable(self, array: Any) -> None:
        raise TypeError("JAX arrays are immutable, so out cannot be given")

    def empty(self, like: Any, shape: Shape, strides: Shape, type_code: int) -> Any:
        with jax.ensure_compile_time_eval():
            return jnp.zeros(shape, _dtype(type_code), device=like.device)

    def copy(self, array: Any, type_code: int) -> Any:
        with jax.ensure_compile_time_eval():
            return jnp.array(array, _dtype(type_code), copy=True)


def _dtype(type_code: int) -> Any:
    return jax.dtypes.canonicalize_dtype(getattr(jnp, TYPE_NAMES[type_code]))


_JAX = Jax()


def framework_for(kind: type) -> Framework:
    if issubclass(kind, jax.core.Tracer):
        raise not_an_array(kind, "call it outside jit, vmap and grad")
    if not hasattr(kind, "block_until_ready"):
        raise not_an_array(kind)
    return _JAX
