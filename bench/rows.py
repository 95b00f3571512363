"""Seeded input, made on the device."""

import math

import numpy as np
import torch

from cases import Case

DTYPES = {
    "f16": torch.float16,
    "bf16": torch.bfloat16,
    "f32": torch.float32,
    "f64": torch.float64,
    "i8": torch.int8,
    "i16": torch.int16,
    "i32": torch.int32,
    "i64": torch.int64,
    "u8": torch.uint8,
}


def _positions(normal: torch.Tensor) -> torch.Tensor:
    return torch.arange(normal.shape[-1], dtype=normal.dtype, device=normal.device).expand_as(normal)


def _clumps(normal: torch.Tensor) -> torch.Tensor:
    """Like attention scores: high at the first and the latest positions, and in a few spans between."""
    span, positions = 64, _positions(normal)
    rows, cols = normal.shape
    is_hot = torch.rand(rows, math.ceil(cols / span), device=normal.device) < 0.02
    spans = is_hot.repeat_interleave(span, -1)[:, :cols]
    return normal + 4 * spans + 8 * (positions < 4) + 6 * torch.exp((positions - cols) / 512)


# Each makes its rows from standard normal ones.
GENERATORS = {
    "normal": lambda normal: normal,
    "ascending": lambda normal: normal.sort().values,
    "descending": lambda normal: normal.sort(descending=True).values,
    "equal": torch.ones_like,
    "masked": lambda normal: normal.masked_fill(torch.rand_like(normal) < 0.99, -math.inf),
    "relu": lambda normal: (32 * normal.relu()).round() / 32,
    "close": lambda normal: 1 + 0.001 * normal,
    "walk": lambda normal: normal.cumsum(-1),
    "periodic": lambda normal: torch.sin(_positions(normal) * (2 * math.pi / 256)) + 0.01 * normal,
    "clumps": _clumps,
}


def make_rows(case: Case, device: torch.device) -> torch.Tensor:
    shape, dtype = (case.rows, case.cols), DTYPES[case.type]
    if case.file:
        array = np.load(case.file).reshape(shape)
        return torch.from_numpy(np.ascontiguousarray(array, array.dtype.newbyteorder("="))).to(device)
    torch.manual_seed(0)
    if not dtype.is_floating_point:
        size = (case.rows, case.cols * dtype.itemsize)
        return torch.randint(256, size, dtype=torch.uint8, device=device).view(dtype)
    normal = torch.randn(shape, dtype=torch.promote_types(dtype, torch.float32), device=device)
    return GENERATORS[case.data](normal).to(dtype)
