from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from cprim._frameworks import TYPE_NAMES, Framework, Shape, not_an_array


class Jax(Framework):
    """JAX names no current stream, and reuses memory as soon as an array dies.

    So a call waits for its inputs, fills arrays that nobody else has seen, and is finished when it returns.
    """

    def export(self, array: Any) -> object:
        if len(array.devices()) > 1:
            raise ValueError(f"the array is spread over {len(array.devices())} devices, but must be on one")
        return array.block_until_ready().__dlpack__()

    def check_writable(self, array: Any, name: str) -> None:
        raise TypeError(f"{name} is a JAX array, and those are immutable")

    def empty(self, like: Any, shape: Shape, type_code: int) -> Any:
        dtype = jax.dtypes.canonicalize_dtype(getattr(jnp, TYPE_NAMES[type_code]))
        with jax.ensure_compile_time_eval():  # a scalar zero might be a constant that JAX shares
            return jnp.zeros(shape or 1, dtype, device=like.device).reshape(shape)

    def copy(self, array: Any, type_code: int) -> Any:
        return self.from_host(array, np.array(array, getattr(jnp, TYPE_NAMES[type_code]), order="C"))

    def from_host(self, like: Any, numbers: Any) -> Any:
        wide = np.asarray(numbers)
        narrow = wide.astype(jax.dtypes.canonicalize_dtype(wide.dtype))
        if wide.dtype.kind in "iu" and (narrow != wide).any():
            raise ValueError(f"{wide[narrow != wide][0]} does not fit in {narrow.dtype}; set jax_enable_x64")
        with jax.ensure_compile_time_eval():
            return jax.device_put(narrow, like.device)


_JAX = Jax()


def framework_for(kind: type) -> Framework:
    if issubclass(kind, jax.core.Tracer):
        raise not_an_array(kind, "call it outside jit, vmap and grad")
    if not hasattr(kind, "block_until_ready"):
        raise not_an_array(kind)
    return _JAX
