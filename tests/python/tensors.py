"""PyTorch's devices, and tensors from and to NumPy."""

import ml_dtypes
import numpy as np
import pytest
import torch

HAS_GPU = torch.cuda.is_available()
needs_gpu = pytest.mark.skipif(not HAS_GPU, reason="no GPU")
DEVICES = [pytest.param("cpu"), pytest.param("cuda", marks=needs_gpu, id="gpu")]


def to_torch(array, device="cpu"):
    if array.dtype == ml_dtypes.bfloat16:
        return to_torch(array.view(np.int16), device).view(torch.bfloat16)
    return torch.from_numpy(array.copy()).to(device)


def from_torch(tensor):
    if tensor.dtype == torch.bfloat16:
        return from_torch(tensor.view(torch.int16)).view(ml_dtypes.bfloat16)
    return tensor.cpu().numpy()


def keep_busy():
    """Occupies PyTorch's current stream for about a second, so that what follows has to queue."""
    torch.cuda._sleep(2_000_000_000)
