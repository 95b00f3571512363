"""Times the batched sparse LU on the CPU, in f64, beside KLU's refactorisation on the same threads."""

import argparse
import ctypes
import statistics
import timeit
from collections.abc import Callable
from pathlib import Path

import numpy as np

import cprim
from adapters import DEFAULT_FOLDER
from lu_systems import SCALING, Mechanism, batch_of, late_solutions, print_heading, print_row, read_mechanisms

CALLS = ("factor", "solve", "fused")
SECONDS_PER_CASE = 0.05  # five brief calls would time the interpreter as it warms up


def time_us(call: Callable[[], object], restore: Callable[[], object] = lambda: None) -> float:
    repeats = max(5, int(SECONDS_PER_CASE / timeit.timeit(call, restore, number=1)))
    return statistics.median(timeit.repeat(call, restore, repeat=repeats, number=1)) * 1e6


def time_cprim(mechanism: Mechanism, systems: int, width: int) -> list[float]:
    lu, values, b = mechanism.lu, batch_of(mechanism.values, systems, width), batch_of(mechanism.b, systems, width)
    factors, x, fused = lu.factor(values, systems=systems), np.zeros_like(b), np.zeros_like(b)
    times = [
        time_us(lambda: lu.factor(values, systems=systems, out=factors)),
        time_us(lambda: factors.solve(b, out=x)),
        time_us(lambda: lu.factor_solve(values, b, systems=systems, out=fused)),
    ]
    for solutions in (x, fused):
        mechanism.backward_error(late_solutions(solutions, systems, width))
    return times


def time_klu(library: Path, mechanism: Mechanism, systems: int) -> list[float]:
    """It keeps each system's factors for a separate solve, and one set per thread for a fused one."""
    klu = ctypes.CDLL(str(library.resolve()))
    klu.klu_batch_create.restype = ctypes.c_void_p
    values, b = batch_of(mechanism.values, systems, 1), batch_of(mechanism.b, systems, 1)
    x, pattern = b.copy(), [array.astype(np.int32).ctypes for array in (mechanism.lu.indptr, mechanism.lu.indices)]

    def time(count: int, *calls: tuple) -> list[float]:
        batch = ctypes.c_void_p(klu.klu_batch_create(mechanism.lu.rows, *pattern, values.ctypes, count))
        times = [
            time_us(lambda call=call: klu.klu_batch_run(batch, systems, *call), lambda: np.copyto(x, b))
            for call in calls
        ]
        klu.klu_batch_destroy(batch)
        mechanism.backward_error(late_solutions(x, systems, 1))
        return times

    threads = cprim.info().cpu_threads
    return time(systems, (values.ctypes, None), (None, x.ctypes)) + time(threads, (values.ctypes, x.ctypes))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("patterns", type=Path, help="a folder of Matrix Market files")
    parser.add_argument("--systems", type=int, nargs="+", default=[1000, 10000])
    parser.add_argument("--klu", type=Path, default=DEFAULT_FOLDER / "libklu_batch.so", help="made by `make` with KLU")
    parser.add_argument("--scaled", action="store_true", help=f"scale rows over {SCALING} orders of magnitude")
    arguments = parser.parse_args()
    print(f"{cprim.info().cpu_threads} threads")
    print_heading("pattern", "systems", "call", "by system", "width 32", "KLU", "KLU / slower layout")
    for mechanism in read_mechanisms(arguments.patterns, scaling=SCALING * arguments.scaled):
        for systems in arguments.systems:
            own = [time_cprim(mechanism, systems, width) for width in (1, 32)]
            klu = time_klu(arguments.klu, mechanism, systems) if arguments.klu.exists() else [""] * len(CALLS)
            for call, by_system, interleaved, theirs in zip(CALLS, *own, klu, strict=True):
                ratio = theirs and theirs / max(by_system, interleaved)
                print_row(mechanism.name, systems, call, by_system, interleaved, theirs, ratio)


if __name__ == "__main__":
    main()
