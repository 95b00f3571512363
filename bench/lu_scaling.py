"""Times the batched sparse LU on random patterns, from one system to a million, in f32 and f64."""

import argparse
from functools import partial

import numpy as np
import scipy.sparse
import torch

from lu_systems import Mechanism, batch_of, late_solutions, print_heading, print_row, text_of
from timing import EventClock, host_us

# Rows, entries in each, and how far from the diagonal they lie at most.
SHAPES = [(2, 1, 1), (10, 3, 10), (30, 3, 30), (100, 2, 100), (100, 100, 100), (1000, 4, 15), (2000, 4, 15)]
MOST_BYTES = {"cpu": 1 << 29, "cuda": 1 << 34}  # of the factors


def random_mechanism(rows: int, each: int, reach: int) -> Mechanism:
    own = np.arange(rows).repeat(each)
    columns = (own + np.random.default_rng(rows).integers(-reach, reach + 1, len(own))) % rows
    return Mechanism(f"{rows} rows", scipy.sparse.coo_array((np.ones(len(own)), (own, columns)), (rows, rows)))


def time_calls(time_us, mechanism: Mechanism, device: str, dtype: torch.dtype, systems: int) -> str:
    """Microseconds to factor and to solve, system by system."""
    lu = mechanism.lu
    if systems * lu.factor_size * dtype.itemsize > MOST_BYTES[device]:
        return ""
    values, b = (
        batch_of(torch.tensor(array).to(device, dtype), systems, 1) for array in (mechanism.values, mechanism.b)
    )
    factors, x = lu.factor(values), torch.empty_like(b)
    times = time_us(partial(lu.factor, values, out=factors)), time_us(partial(factors.solve, b, out=x))
    mechanism.backward_error(late_solutions(x, systems, 1)[:1].cpu().numpy())
    return " / ".join(map(text_of, times))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=MOST_BYTES, default="cuda" if torch.cuda.is_available() else "cpu")
    parser.add_argument("--systems", type=int, nargs="+", default=[1, 100, 10**4, 10**5, 10**6])
    arguments = parser.parse_args()
    time_us = EventClock().time_us if arguments.device == "cuda" else host_us
    print_heading("pattern", "factor size", "type", *map(str, arguments.systems))
    for mechanism in (random_mechanism(*shape) for shape in SHAPES):
        for name, dtype in [("f32", torch.float32), ("f64", torch.float64)]:
            cells = (time_calls(time_us, mechanism, arguments.device, dtype, count) for count in arguments.systems)
            print_row(mechanism.name, mechanism.lu.factor_size, name, *cells)


if __name__ == "__main__":
    main()
