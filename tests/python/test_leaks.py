"""Mixed calls of every family, refused ones too, must keep no memory. CPRIM_LEAK_CALLS sets how many are made."""

import ctypes
import gc
import os
import sys

import numpy as np
import pytest
import torch

import cprim
from kinds import MUTABLE_KINDS

CALLS = int(os.environ.get("CPRIM_LEAK_CALLS", "20000"))


class Heap(ctypes.Structure):
    """glibc's struct mallinfo2."""

    _fields_ = (("_", ctypes.c_size_t * 4), ("mapped", ctypes.c_size_t), ("__", ctypes.c_size_t * 2),
                ("used", ctypes.c_size_t), ("___", ctypes.c_size_t * 2))  # fmt: skip


def usage(arrays):
    """Bytes on the host and on the device, Python's objects, and references to the arrays."""
    gc.collect()
    ask = ctypes.CDLL(None).mallinfo2
    ask.restype = Heap
    heap, device = ask(), torch.cuda.memory_allocated() if torch.cuda.is_initialized() else 0
    return np.array([heap.used + heap.mapped, device, sys.getallocatedblocks(), sum(map(sys.getrefcount, arrays))])


def refused(call, *arguments, **keywords):
    try:
        call(*arguments, **keywords)
    except (TypeError, ValueError):
        return
    pytest.fail("the call was not refused")


@pytest.mark.parametrize("kind", [kind for kind in MUTABLE_KINDS if kind.id != "cupy"])
def test_memory_does_not_grow(kind):
    x, out = (kind.make(np.random.default_rng(0).integers(9, size=100).astype(np.float32)) for _ in range(2))
    rising, offsets = kind.make(np.arange(100, dtype=np.float32)), kind.make(np.array([0, 30, 100]))
    lu, values = cprim.SparseLU([0, 1, 2], [0, 1]), rising.reshape(50, 2)
    calls = [
        lambda: cprim.topk(x, 5),
        lambda: cprim.topk(x, 5, offsets=offsets),
        lambda: cprim.kth_value(x[::2], 3),
        lambda: cprim.reduce(x, offsets=offsets),
        lambda: cprim.reduce(x, "argmax"),
        lambda: cprim.scan(x[:50], out=out[::2]),
        lambda: cprim.reduce_by_key(x, rising),
        lambda: cprim.run_length_encode(x),
        lambda: cprim.non_trivial_runs(x),
        lambda: cprim.sort(x, rising),
        lambda: cprim.argsort(x, offsets=offsets),
        lambda: cprim.sort(values, dim=0),
        lambda: cprim.merge(rising, rising),
        lambda: cprim.merge_sort(x),
        lambda: cprim.adjacent_difference(x),
        lambda: cprim.batch_copy([out[:9], out[9:]], [x[:9], x[9:]]),
        lambda: lu.factor(values, alpha=[1.0] * 50).solve(values),
        lambda: cprim.SparseLU([0, 1], [0]),
        lambda: refused(cprim.topk, x, 101),
        lambda: refused(cprim.sort, x, offsets),
        lambda: refused(cprim.sort, x, keys=x),
        lambda: refused(cprim.scan, x, out=offsets),
        lambda: refused(cprim.batch_copy, [out], [offsets]),
        lambda: refused(lu.factor_solve, values, x),
        lambda: refused(cprim.SparseLU, [0, 2], [0, 0]),
    ]
    if kind.name == "torch-gpu":
        calls.append(lambda: cprim.transform("a + b", x, rising))
    else:
        calls.append(lambda: refused(cprim.transform, "a + b", x, rising))

    def usage_after(rounds):
        for _ in range(rounds):
            for call in calls:
                call()
        return usage([x, out, rising, offsets, values])

    before = usage_after(100)
    host, device, objects, references = usage_after(CALLS // len(calls)) - before
    print(f"{CALLS} calls added {host} bytes on the host, {device} on the device, and {objects} objects")
    assert host < (128 if kind.name == "torch-gpu" else 16) << 10
    assert (device, references) == (0, 0) and objects < 200
