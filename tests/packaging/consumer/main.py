"""Run against an installed cprim, and checked by mypy against its types."""

from typing import assert_type

import numpy as np
from numpy.typing import NDArray

import cprim

row: NDArray[np.float32] = np.array([3, 9, 1, 7], np.float32)
best = cprim.topk(row, 2)
assert_type(best.values, NDArray[np.float32])
assert_type(cprim.kth_value(row, 2), NDArray[np.float32])
print(f"{cprim.__version__}:", *best.indices)
