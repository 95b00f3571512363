"""Top-k of rows whose columns are split over the ranks of a torch.distributed group."""

import math
from typing import Literal

import torch
import torch.distributed as dist
from torch import Tensor

import cprim

__all__ = ["topk"]


def topk(
    x: Tensor,
    k: int,
    dim: int = -1,
    largest: bool = True,
    sorted: bool | Literal["index"] = True,
    *,
    magnitude: bool = False,
    group: dist.ProcessGroup | None = None,
) -> cprim.TopK[Tensor]:
    """Gives every rank what cprim.topk gives for all ranks' `x` joined along `dim` in rank order.

    Shards may have any width, 0 too. All ranks must agree on the other sizes, the dtype and the arguments.
    sorted=False gives rising indices, so that ranks agree on the arrangement too.
    """
    if not isinstance(x, Tensor):
        raise TypeError(f"x is a {type(x).__name__}, but must be a torch.Tensor")
    if not -x.dim() <= dim < x.dim():
        raise ValueError(f"dim is {dim}, but x has {x.dim()} dimensions")
    if k < 0:
        raise ValueError(f"k is {k}, but must be at least 0")
    rows = x.movedim(dim, -1)
    shape, width = (*rows.shape[:-1], k), rows.shape[-1]

    # Slots that a narrow shard cannot fill keep the id -1. By index, a candidate's place in the merged row follows
    # its place in the whole row, so ties fall as they do on one device.
    message = x.new_full((_message_words(shape, x.dtype),), -1, dtype=torch.int64)
    own_width, positions, values = _fields(message, shape, x.dtype)
    own_width.fill_(width)
    filled = min(k, width)
    cprim.topk(
        rows, filled, -1, largest, "index", magnitude=magnitude, out=(values[..., :filled], positions[..., :filled])
    )

    ranks = dist.get_world_size(group)
    messages = message.new_empty(ranks * message.numel())
    dist.all_gather_into_tensor(messages, message, group=group)
    widths, positions, values = _fields(messages.view(ranks, -1), shape, x.dtype)

    # Only a narrow shard waits for the device. If the row is too short, every shard is narrow and every rank raises.
    if width < k and (total := int(widths.sum())) < k:
        raise ValueError(f"k is {k}, but a row has only {total} items over all ranks")
    starts = (widths.cumsum(0) - widths).view(ranks, *[1] * len(shape))
    ids = torch.where(positions < 0, positions, positions + starts)
    return cprim.topk(_join(values, dim), k, dim, largest, sorted or "index", ids=_join(ids, dim), magnitude=magnitude)


def _message_words(shape: tuple[int, ...], dtype: torch.dtype) -> int:
    count = math.prod(shape)
    return 1 + count + math.ceil(count * dtype.itemsize / torch.int64.itemsize)


def _fields(messages: Tensor, shape: tuple[int, ...], dtype: torch.dtype) -> tuple[Tensor, Tensor, Tensor]:
    """Views of a shard's width, positions and values, which lie in that order along the last axis."""
    count = math.prod(shape)
    positions = messages[..., 1 : 1 + count]
    values = messages[..., 1 + count :].view(dtype)[..., :count]
    return messages[..., 0], positions.unflatten(-1, shape), values.unflatten(-1, shape)


def _join(shards: Tensor, dim: int) -> Tensor:
    """Lays the ranks' candidates side by side along `dim`."""
    return shards.movedim(0, -2).flatten(-2).movedim(-1, dim)
