"""A replacement for torch.topk, and the operator torch.ops.cprim.topk behind it."""

from typing import Any

import torch
from torch import Tensor
from torch._C import _are_functorch_transforms_active, _is_tracing, _len_torch_dispatch_stack
from torch.autograd import forward_ad
from torch.compiler import is_dynamo_compiling
from torch.overrides import has_torch_function_unary

from cprim import _native
from cprim._frameworks import FRAMEWORKS

__all__ = ["topk"]

_TORCH = FRAMEWORKS[Tensor]
_Result = torch.return_types.topk

# What sorted=False gives. An order that differs between runs would give wrong gradients under checkpointing.
_UNSORTED = "index"


def topk(
    input: Tensor,
    k: int,
    dim: int = -1,
    largest: bool = True,
    sorted: bool = True,
    *,
    out: tuple[Tensor, Tensor] | None = None,
) -> torch.return_types.topk:
    """torch.topk, except that ties always go to the lower index and sorted=False gives rising indices."""
    if out is not None:
        return _copy_into(out, topk(input, k, dim, largest, sorted))
    if _are_functorch_transforms_active() or forward_ad._current_level >= 0:
        # A custom operator has no forward-mode or torch.func gradient, but gather has.
        indices = _operator(input.detach(), k, dim, largest, sorted)[1]
        return _Result((input.gather(dim, indices), indices))

    # Dispatch costs more than a small selection, so go round it when nothing is watching.
    if type(input) is Tensor and not (
        is_dynamo_compiling() or _len_torch_dispatch_stack() or has_torch_function_unary(input) or _is_tracing()
    ):
        try:
            result: _Result = _native.topk(_Result, _TORCH, input, k, dim, largest, sorted or _UNSORTED)
            return result
        except (TypeError, ValueError) as error:
            # The operator takes gradients, scalars and meta tensors, and refuses a bad k or dim as torch does.
            if isinstance(error, TypeError) and not input.is_meta:
                raise
    values, indices = _operator(input, k, dim, largest, sorted)
    return _Result((values, indices))


def _copy_into(out: tuple[Tensor, Tensor], result: torch.return_types.topk) -> torch.return_types.topk:
    if result.values.requires_grad:
        raise RuntimeError("out does not support gradients, but the input requires one")
    for target, source in zip(out, result, strict=True):
        if target.dtype != source.dtype or target.device != source.device:
            raise RuntimeError(f"out has {target.dtype} on {target.device}, not {source.dtype} on {source.device}")
    for target, source in zip(out, result, strict=True):
        (target if target.shape == source.shape else target.resize_(source.shape)).copy_(source)
    return _Result((out[0], out[1]))


def _result_shape(input: Tensor, k: int, dim: int) -> list[int]:
    shape = list(input.shape) or [1]
    if not -len(shape) <= dim < len(shape):
        raise IndexError(f"dim is {dim}, but the input has {input.dim()} dimensions")
    width = shape[dim]
    torch._check(k >= 0, lambda: f"k is {k}, but must be at least 0")
    torch._check(k <= width, lambda: f"k is {k}, but a row has only {width} items")
    shape[dim] = k
    return shape if input.dim() else []


@torch.library.custom_op("cprim::topk", mutates_args=())
def _operator(input: Tensor, k: int, dim: int = -1, largest: bool = True, sorted: bool = True) -> tuple[Tensor, Tensor]:
    if _result_shape(input, k, dim):
        values, indices = _native.topk(None, _TORCH, input, k, dim, largest, sorted or _UNSORTED)
        return values, indices
    values, indices = _native.topk(None, _TORCH, input.unsqueeze(0), 1, 0, largest, True)
    return values.squeeze_(0), indices.squeeze_(0)


@_operator.register_fake
def _fake(input: Tensor, k: int, dim: int = -1, largest: bool = True, sorted: bool = True) -> tuple[Tensor, Tensor]:
    shape = _result_shape(input, k, dim)
    return input.new_empty(shape), input.new_empty(shape, dtype=torch.int64)


def _save_for_backward(ctx: Any, inputs: tuple[Any, ...], output: tuple[Tensor, Tensor]) -> None:
    input, _, ctx.dim, *_ = inputs
    ctx.shape = input.shape
    ctx.save_for_backward(output[1])


def _backward(ctx: Any, values_gradient: Tensor, _: Tensor) -> tuple[Tensor | None, ...]:
    (indices,) = ctx.saved_tensors
    return values_gradient.new_zeros(ctx.shape).scatter_(ctx.dim, indices, values_gradient), None, None, None, None


def _batched(
    _: Any, batch_dims: tuple[int, ...], input: Tensor, k: int, dim: int = -1, largest: bool = True, sorted: bool = True
) -> tuple[tuple[Tensor, Tensor], tuple[int, int]]:
    input = input.movedim(batch_dims[0], 0)
    if not _result_shape(input.new_empty(input.shape[1:], device="meta"), k, dim):
        return (input.clone(), torch.zeros_like(input, dtype=torch.int64)), (0, 0)
    return _operator(input, k, dim + 1 if dim >= 0 else dim, largest, sorted), (0, 0)


_operator.register_autograd(_backward, setup_context=_save_for_backward)
_operator.register_vmap(_batched)
