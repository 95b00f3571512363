"""Sorts on the emulator. test_package.py runs this in its own process."""

import numpy as np

import cprim
from gpu_array import GpuArray, read

keys = np.random.default_rng(0).integers(1000, size=6000, dtype=np.int32)
ordered, labels = cprim.merge_sort(GpuArray(keys), np.arange(len(keys)), less="a % 10 < b % 10")
assert np.array_equal(read(labels), np.argsort(keys % 10, kind="stable"))
assert np.array_equal(read(ordered), keys[read(labels)])

indices = cprim.argsort(GpuArray(keys[:500]), offsets=[0, 100, 500])
assert np.array_equal(read(indices)[100:], 100 + np.argsort(keys[100:500], kind="stable"))
