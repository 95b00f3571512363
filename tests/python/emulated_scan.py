"""Reductions, scans and runs on the emulator. test_package.py runs this in a process of its own."""

from gpu_array import GpuArray, read
from scan_cases import CASES, source

for case in [*CASES, source]:
    case(GpuArray, read)
