"""Transform, adjacent difference and batched copy on the emulator. test_package.py runs this in its own process."""

import numpy as np

import cprim
from gpu_array import GpuArray, read
from source_cases import CASES, WRITING_CASES, numbers

for case in CASES + WRITING_CASES:
    case(GpuArray, read)

sources = [numbers(np.int16, size) for size in range(1, 200)]
destinations = [GpuArray(np.zeros_like(source)) for source in sources]
cprim.batch_copy(destinations, [GpuArray(source) for source in sources])
assert all(np.array_equal(read(destination), source) for destination, source in zip(destinations, sources, strict=True))

rows, out = numbers(np.float32, (300, 5)), GpuArray(np.zeros((300, 5), np.float32))
cprim.batch_copy(
    out, GpuArray(rows), sizes=[1] * 300, source_offsets=range(300), destination_offsets=range(299, -1, -1)
)
assert np.array_equal(read(out), rows[::-1])
