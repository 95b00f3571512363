"""Takes the extension's GPU path on the emulator. test_package.py runs this in a process of its own."""

import sys
import threading

import numpy as np

import cprim
from gpu_array import GpuArray, allocated_dtypes, read
from oracle import assert_result, dense_topk, ragged_topk, random_array


def check_that_compiling_gives_up_the_gil(x):
    """With switching off, the second thread can count only while a call has given up the GIL."""
    counts, done = [], threading.Event()

    def count():
        while not done.wait(0.001):
            counts.append(1)

    thread = threading.Thread(target=count)
    sys.setswitchinterval(1000)
    out = GpuArray(np.zeros((3, 5), np.float32)), GpuArray(np.zeros((3, 5), np.int64))
    cprim.topk(x, 0, out=tuple(GpuArray(output.array[:, :0]) for output in out))  # opens the GPU
    thread.start()
    cprim.topk(x, 5, out=out, prepare_only=True)
    done.set()
    assert counts


assert [(gpu.name, gpu.kernels_compiled) for gpu in cprim.info().gpus] == [("cprim emulator", 0)]

host = random_array((3, 50))
x = GpuArray(host)
check_that_compiling_gives_up_the_gil(x)
assert cprim.info().gpus[0].kernels_compiled == 1
assert_result(cprim.topk(x, 5), dense_topk(host, 5), read)
assert cprim.info().gpus[0].kernels_compiled == 1
assert_result(cprim.topk(x, 5, lengths=[2, 2, 2]), ragged_topk(host[:, :2], 5), read)
assert np.uint8 not in allocated_dtypes

host = random_array((1, 20_000))
assert_result(cprim.topk(GpuArray(host), 10_000), dense_topk(host, 10_000), read)
assert np.uint8 in allocated_dtypes, "the framework allocates scratch"
