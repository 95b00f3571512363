from typing import Any

import torch

# What Inductor's generated code allocates with. Two calls of torch.empty would cost as much as a small torch.topk.
from torch._C._dynamo.guards import _empty_strided_cpu, _empty_strided_cuda  # type: ignore[attr-defined]

from cprim._frameworks import TYPE_NAMES, Framework, Shape, Shortcuts, not_an_array

_DTYPES = {code: getattr(torch, name) for code, name in TYPE_NAMES.items()}


class Torch(Framework):
    """Views and the stream come through DLPack's C exchange interface.

    Its allocator is not used: the tensors that it makes cannot be resized, and record_stream ignores them.
    """

    def __init__(self) -> None:
        if not hasattr(torch.Tensor, "__dlpack_c_exchange_api__"):
            raise not_an_array(torch.Tensor, f"PyTorch is {torch.__version__}, but 2.11 or newer is needed")
        self.shortcuts = Shortcuts(
            torch.Tensor.__dlpack_c_exchange_api__,
            tuple(_DTYPES.values()),
            _empty_strided_cpu,
            _empty_strided_cuda,
            getattr(torch._C, "_cuda_getDevice", torch.cuda.current_device),  # a build without CUDA lacks the first
        )

    def export(self, array: Any) -> object:
        return array

    def export_input(self, array: Any) -> object:
        if array.requires_grad and torch.is_grad_enabled():
            raise ValueError("the tensor requires a gradient: detach it, or for top-k use cprim.torch.topk")
        return array.resolve_neg() if array.is_neg() else array

    def check_writable(self, array: Any, name: str) -> None:
        if array.requires_grad and torch.is_grad_enabled():
            raise ValueError(f"{name} requires a gradient, and so cannot be written")
        if array.is_neg():
            raise ValueError(f"{name} is a lazily negated view, and so cannot be written")
        torch.autograd.graph.increment_version(array)  # so that autograd notices if it had saved the old values

    def vouch_for(self, inputs: tuple[Any, ...], outputs: tuple[Any, ...]) -> bool:
        arrays = inputs + outputs
        if set(map(type, arrays)) != {type(inputs[0])} or any(map(torch.Tensor.is_neg, arrays)):
            return False
        if torch.is_grad_enabled() and torch._C._any_requires_grad(*arrays):
            return False
        torch.autograd.graph.increment_version(outputs)
        return True

    def empty(self, like: Any, shape: Shape, type_code: int) -> Any:
        return torch.empty(shape, dtype=_DTYPES[type_code], device=like.device)

    def copy(self, array: Any, type_code: int) -> Any:
        return array.detach().to(_DTYPES[type_code], copy=True, memory_format=torch.contiguous_format)

    def from_host(self, like: Any, numbers: Any) -> Any:
        return torch.tensor(numbers, device=like.device)


_TORCH = Torch()


def framework_for(kind: type) -> Framework:
    if not issubclass(kind, torch.Tensor):
        raise not_an_array(kind)
    if kind.__torch_dispatch__ is not torch.Tensor.__torch_dispatch__:
        raise not_an_array(kind, "its operators are its own; use cprim.torch.topk, or unwrap it")
    return _TORCH
