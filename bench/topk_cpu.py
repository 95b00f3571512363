"""Checks cprim's CPU top-k, then times it beside torch.topk and NumPy on the same input and cores."""

import argparse
import math
import statistics
import time
from collections.abc import Callable
from dataclasses import replace

import numpy as np
import torch

import cprim
from cases import HARD_ROWS, ITEM_BYTES, Case, shapes, sweep
from check import check_selection
from rows import make_rows

MAX_INPUT_BYTES = 256 << 20
TURNS = 4
BATCH_SECONDS = 1e-3  # shorter calls are timed in batches

COMMON = [Case(32, 131072, 50), Case(32, 131072, 2048), Case(16384, 256, 8)]
SUITES = {
    "shapes": shapes(),
    "sorted": [replace(case, order="value") for case in shapes()],
    "hard": [replace(case, data=data) for case in COMMON for data in HARD_ROWS],
    "tiny": [Case(1, cols, k, order="value") for cols, k in [(16, 4), (256, 8), (4096, 50)]],
    "short": [Case(65536, cols, k, order="value") for cols, k in [(8, 2), (64, 1), (64, 6), (1000, 1)]],
    "large-k": [
        Case(rows, cols, k, order=order)
        for rows, cols in [(4096, 256), (64, 16384), (1, 1048576)]
        for k in (cols // 2, cols)
        for order in ("any", "value")
    ],
    "dim0": [replace(case, axis=0) for case in [*COMMON, Case(4096, 4096, 10), Case(4, 1048576, 1024)]],
    "types": [replace(case, type=name) for case in COMMON for name in ("f16", "f64", "i8", "i32", "i64")],
    "sweep": sweep(count=60, seed=0),
}


def numpy_topk(x: np.ndarray, case: Case) -> np.ndarray:
    """Indices only, and worst first: the least that NumPy can be asked to do."""
    if case.order == "value" and case.k == case.cols:
        return np.argsort(x, case.axis)
    best = slice(-case.k, None)
    indices = np.argpartition(x, -case.k, case.axis)[best if case.axis == 0 else (..., best)]
    if case.order != "value":
        return indices
    return np.take_along_axis(indices, np.take_along_axis(x, indices, case.axis).argsort(case.axis), case.axis)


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
    case = replace(case, rows=min(case.rows, MAX_INPUT_BYTES // (case.cols * ITEM_BYTES[case.type])))
    rows = make_rows(case, torch.device("cpu"))
    x = rows.T.contiguous() if case.axis == 0 else rows
    array = (x.float() if case.type == "bf16" else x).numpy()  # NumPy has no bfloat16
    k, axis, order = case.k, case.axis, case.sorted_argument
    contenders = [
        lambda: cprim.topk(x, k, axis, sorted=order),
        lambda: torch.topk(x, k, axis, sorted=order is True),
        lambda: numpy_topk(array, case),
    ]
    check_selection(rows, *(output.movedim(axis, -1) for output in contenders[0]()), case.order, stable=True)
    own, *peers = least_microseconds(contenders, seconds)
    times = " | ".join(f"{value:.1f}" for value in (own, *peers))
    print(f"| {case.name} | {times} | {min(peers) / own:.1f}x |", flush=True)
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
        print(f"\n{name}\n\n| case | cprim | torch | NumPy | speed-up |\n{'|---' * 5}|")
        ratios = [measure(case, options.seconds) for case in SUITES[name]]
        print(f"\nGeometric mean {statistics.geometric_mean(ratios):.1f}x, least {min(ratios):.1f}x")


if __name__ == "__main__":
    main()
