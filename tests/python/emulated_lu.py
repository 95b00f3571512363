"""The batched sparse LU on the emulator. test_package.py runs this in its own process."""

import numpy as np

import cprim
from gpu_array import GpuArray, read

lu = cprim.SparseLU([0, 2, 3], [1, 0, 1])
values, b = np.array([[1.0, 1, 3], [1, 1, -1]]), np.array([[4.0, 8], [4, 8]])
factors = lu.factor(GpuArray(values), alpha=[1, 1])
assert read(factors.info).tolist() == [0, 2]
np.testing.assert_array_equal(read(factors.solve(GpuArray(b))), [[1, 2], [np.nan, np.nan]])
