"""Checks cprim's CPU top-k, then times it beside torch.topk and NumPy on the same input and cores."""

import argparse
import math
import statistics
import time
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch

import cprim

MAX_INPUT_BYTES = 256 << 20
TURNS = 4
BATCH_SECONDS = 1e-3  # shorter calls are timed in batches


class Case(NamedTuple):
    rows: int
    cols: int
    k: int
    dtype: torch.dtype = torch.float32
    pattern: str = "normal"
    sorted: bool = False
    dim: int = -1  # 0 stores the rows as columns


SHAPES = [
    Case(1, 131072, 50),
    Case(32, 131072, 50),
    Case(256, 151936, 50),
    Case(8, 262144, 64, torch.bfloat16),
    Case(1, 131072, 2048),
    Case(32, 131072, 2048),
    Case(128, 32768, 2048),
    Case(64, 8192, 2048),
    Case(4096, 32768, 2048),
    Case(8, 131072, 512, torch.bfloat16),
    Case(2048, 131072, 512, torch.bfloat16),
    Case(4, 1048576, 1024),
    Case(16384, 256, 8),
    Case(128, 256, 8),
    Case(10000, 16384, 10),
    Case(100, 1000000, 100),
    Case(4096, 32768, 64, torch.bfloat16),
    Case(65536, 1024, 32),
    Case(1, 67108864, 1000),
]

PATTERNS = {
    "normal": lambda x: x,
    "ascending": lambda x: x.sort().values,
    "descending": lambda x: x.sort(descending=True).values,
    "all equal": torch.ones_like,
    "99% -inf": lambda x: x.masked_fill(torch.rand(x.shape) < 0.99, -torch.inf),
    "random walk": lambda x: x.cumsum(-1),
}

COMMON = [Case(32, 131072, 50), Case(32, 131072, 2048), Case(16384, 256, 8)]
TYPES = [torch.float16, torch.float64, torch.int8, torch.int32, torch.int64]

SUITES = {
    "shapes": SHAPES,
    "sorted": [case._replace(sorted=True) for case in SHAPES],
    "hard": [case._replace(pattern=pattern) for case in COMMON for pattern in list(PATTERNS)[1:]],
    "tiny": [Case(1, 16, 4, sorted=True), Case(1, 256, 8, sorted=True), Case(1, 4096, 50, sorted=True)],
    "short": [
        Case(262144, 8, 2, sorted=True),
        Case(65536, 64, 6, sorted=True),
        Case(65536, 64, 1),
        Case(4096, 1000, 1),
    ],
    "large-k": [
        Case(rows, cols, k, sorted=ordered)
        for rows, cols in [(4096, 256), (64, 16384), (1, 1048576)]
        for k, ordered in [(cols // 2, False), (cols // 2, True), (cols, False), (cols, True)]
    ],
    "dim0": [case._replace(dim=0) for case in [*COMMON, Case(4096, 4096, 10), Case(4, 1048576, 1024)]],
    "types": [case._replace(dtype=dtype) for case in COMMON for dtype in TYPES],
}


def make_input(case: Case) -> torch.Tensor:
    torch.manual_seed(0)
    x = PATTERNS[case.pattern](torch.randn(case.rows, case.cols))
    if not case.dtype.is_floating_point:
        x *= torch.iinfo(case.dtype).max / 8
    x = x.to(case.dtype)
    return x.T.contiguous() if case.dim == 0 else x


def numpy_topk(x: np.ndarray, case: Case) -> np.ndarray:
    """Indices only, and worst first: the least that NumPy can be asked to do."""
    if case.sorted and case.k == case.cols:
        return np.argsort(x, case.dim)
    best = slice(-case.k, None)
    indices = np.argpartition(x, -case.k, case.dim)[best if case.dim == 0 else (..., best)]
    if not case.sorted:
        return indices
    return np.take_along_axis(indices, np.take_along_axis(x, indices, case.dim).argsort(case.dim), case.dim)


def check(x: torch.Tensor, case: Case) -> None:
    """Everything above torch's k-th value must win, and then the earliest of its equals."""
    values, indices = cprim.topk(x, case.k, case.dim, sorted=case.sorted)
    best = torch.topk(x, case.k, case.dim).values
    kth = best.narrow(case.dim, case.k - 1, 1)
    tied_winners = (best == kth).sum(case.dim, keepdim=True, dtype=torch.int32)
    winners = (x > kth) | ((x == kth) & ((x == kth).cumsum(case.dim, dtype=torch.int32) <= tied_winners))
    chosen = torch.zeros_like(winners).scatter_(case.dim, indices, True)
    right = torch.equal(chosen, winners) and torch.equal(values, x.gather(case.dim, indices))
    if not right or (case.sorted and not torch.equal(values, best)):
        raise SystemExit(f"wrong result for {case}")


def seconds_per_call(call: Callable[[], object], calls: int) -> float:
    start = time.perf_counter()
    for _ in range(calls):
        call()
    return (time.perf_counter() - start) / calls


def least_microseconds(contenders: list[Callable[[], object]], seconds: float) -> list[float]:
    """They take turns, so that other load on the machine meets all alike."""
    least = [math.inf] * len(contenders)
    for _ in range(TURNS):
        for number, call in enumerate(contenders):
            deadline = time.perf_counter() + seconds / TURNS
            while time.perf_counter() < deadline:
                least[number] = min(least[number], seconds_per_call(call, max(1, int(BATCH_SECONDS / least[number]))))
    return [value * 1e6 for value in least]


def measure(case: Case, seconds: float) -> float:
    """Prints a row of the table, and returns the speed-up over the faster peer."""
    case = case._replace(rows=min(case.rows, MAX_INPUT_BYTES // (case.cols * case.dtype.itemsize)))
    x = make_input(case)
    check(x, case)
    array = (x.float() if x.dtype == torch.bfloat16 else x).numpy()  # NumPy has no bfloat16
    contenders = [
        lambda: cprim.topk(x, case.k, case.dim, sorted=case.sorted),
        lambda: torch.topk(x, case.k, case.dim, sorted=case.sorted),
        lambda: numpy_topk(array, case),
    ]
    own, *peers = least_microseconds(contenders, seconds)
    kind = ", ".join([str(case.dtype).removeprefix("torch."), case.pattern, *["sorted"] * case.sorted])
    times = " | ".join(f"{value:.1f}" for value in (own, *peers))
    print(f"| {case.rows} x {case.cols} | {case.k} | {kind} | {times} | {min(peers) / own:.1f}x |", flush=True)
    return min(peers) / own


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=f"{', '.join(SUITES)}; default: all")
    parser.add_argument("--seconds", type=float, default=0.3, help="time to spend on each figure")
    options = parser.parse_args()
    if unknown := set(options.suites) - set(SUITES):
        parser.error(f"no suite is named {', '.join(sorted(unknown))}")
    print(f"{torch.get_num_threads()} threads, torch {torch.__version__}, NumPy {np.__version__}; least time, in us")
    for name in options.suites or SUITES:
        print(f"\n{name}\n\n| rows x cols | k | input | cprim | torch | NumPy | speed-up |\n{'|---' * 7}|")
        ratios = [measure(case, options.seconds) for case in SUITES[name]]
        print(f"\nGeometric mean {statistics.geometric_mean(ratios):.1f}x, least {min(ratios):.1f}x")


if __name__ == "__main__":
    main()
