"""Times the batched sparse LU on a GPU, in f64, beside one thread per system, cuDSS and PyTorch's dense LU."""

import argparse
import contextlib
from pathlib import Path

import torch

from adapters import DEFAULT_FOLDER, find_adapter
from lu_cudss import REFACTORIZATION, SOLVE, Cudss
from lu_per_thread import PerThread
from lu_systems import DISTINCT, SCALING, Mechanism, batch_of, late_solutions, print_heading, print_row, read_mechanisms
from timing import BYTES_PER_US, EventClock

MOST_DENSE_BYTES = 4 << 30
LAYOUTS = {"by system": 1, "width 32": 32, "width 128": 128}


class Batch:
    """Each `time_` method checks its solutions, and returns microseconds to factor and to solve."""

    def __init__(self, clock: EventClock, mechanism: Mechanism, systems: int, width: int) -> None:
        self.clock, self.mechanism, self.systems, self.width = clock, mechanism, systems, width
        self.values, self.b = (
            batch_of(torch.tensor(array).cuda(), systems, width) for array in (mechanism.values, mechanism.b)
        )
        self.x = torch.zeros_like(self.b)

    def check(self) -> float:
        error = self.mechanism.backward_error(late_solutions(self.x, self.systems, self.width).cpu().numpy())
        self.x.zero_()
        return error

    def time_cprim(self) -> tuple[float, float]:
        lu = self.mechanism.lu
        factors = lu.factor(self.values, systems=self.systems)
        factoring = self.clock.time_us(lambda: lu.factor(self.values, systems=self.systems, out=factors))
        solving = self.clock.time_us(lambda: factors.solve(self.b, out=self.x))
        self.error = self.check()
        return factoring, solving

    def time_in_place_and_fused(self) -> tuple[float, float]:
        lu, systems = self.mechanism.lu, self.systems
        factors, slots = lu.factor(self.values, systems=systems), torch.tensor(lu.slots).cuda()
        in_place = self.clock.time_us(
            lambda: lu.factor(factors.data, assembled=True, systems=systems, out=factors),
            restore=lambda: factors.data.index_copy_(1, slots, self.values),
        )
        factors.solve(self.b, out=self.x)
        self.check()
        fused = self.clock.time_us(lambda: lu.factor_solve(self.values, self.b, systems=systems, out=self.x))
        self.check()
        return in_place, fused

    def time_per_thread(self, peer: PerThread, pointers: str = "const") -> tuple[float, float]:
        factors = self.values.new_empty(len(self.values), peer.factor_size, self.width)
        factoring = self.clock.time_us(lambda: peer.run(self.values, None, factors, self.systems, pointers))
        solving = self.clock.time_us(lambda: peer.run(self.b, factors, self.x, self.systems, pointers))
        self.check()
        return factoring, solving

    def time_cudss(self, library: Path) -> tuple[float, float]:
        with contextlib.closing(Cudss(library, self.mechanism.lu, self.values, self.b, self.x)) as peer:
            factoring = self.clock.time_us(lambda: peer.run(REFACTORIZATION))
            solving = self.clock.time_us(lambda: peer.run(SOLVE))
        self.check()
        return factoring, solving

    def time_dense(self) -> tuple[float, float]:
        dense = torch.tensor(self.mechanism.dense(DISTINCT)).cuda()[torch.arange(self.systems) % DISTINCT]
        factors, pivots, _ = torch.linalg.lu_factor_ex(dense, pivot=False)
        factoring = self.clock.time_us(lambda: torch.linalg.lu_factor_ex(dense, pivot=False))
        solving = self.clock.time_us(
            lambda: torch.linalg.lu_solve(factors, pivots, self.b[..., None], out=self.x[..., None])
        )
        self.check()
        return factoring, solving


def parse_arguments(description: str, systems: list[int]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("patterns", type=Path, help="a folder of Matrix Market files")
    parser.add_argument("--systems", type=int, nargs="+", default=systems)
    parser.add_argument("--peers", type=Path, default=DEFAULT_FOLDER, help="the folder of the built adapters")
    parser.add_argument("--cudss", type=Path, help="libcudss.so.1")
    arguments = parser.parse_args()
    if not torch.cuda.is_available():
        parser.error("there is no GPU; bench/lu_cpu.py times the CPU")
    print(torch.cuda.get_device_name())
    return arguments


def print_harder_values(clock: EventClock, arguments: argparse.Namespace) -> None:
    """Scaled rows get the test of growth, and 40 orders of lifetimes leave most tiles in doubt."""
    print_heading("factor, scaled rows", "systems", *LAYOUTS)
    for mechanism in read_mechanisms(arguments.patterns, scaling=SCALING):
        for systems in arguments.systems:
            times = (Batch(clock, mechanism, systems, width).time_cprim()[0] for width in LAYOUTS.values())
            print_row(mechanism.name, systems, *times)
    print_heading("in doubt, width 32", "systems", "factor", "solve")
    systems = arguments.systems[-1]
    for mechanism in read_mechanisms(arguments.patterns, scaling=SCALING, stiffness=40):
        print_row(mechanism.name, systems, *Batch(clock, mechanism, systems, 32).time_cprim())


def main() -> None:
    arguments = parse_arguments(__doc__, [1000, 10000, 100000])
    clock, library = EventClock(), find_adapter(arguments.peers, "lu_per_thread")
    tables = {"factor": [], "solve": [], "in place": [], "fused": []}
    for mechanism in read_mechanisms(arguments.patterns):
        lu, peer, errors = mechanism.lu, library and PerThread(library, mechanism), []
        for systems in arguments.systems:
            own, per_thread, cudss, dense = [], [], ("", ""), ("", "")
            for width in LAYOUTS.values():
                batch = Batch(clock, mechanism, systems, width)
                own.append(batch.time_cprim() + batch.time_in_place_and_fused())
                errors.append(batch.error)
                if width > 1 and peer:
                    per_thread.append(batch.time_per_thread(peer))
                if width == 1 and arguments.cudss:
                    cudss = batch.time_cudss(arguments.cudss)
                if width == 1 and 8 * systems * lu.rows**2 <= MOST_DENSE_BYTES:
                    dense = batch.time_dense()
            moved = 2 * lu.factor_size, lu.factor_size + 2 * lu.rows, 2 * lu.factor_size, lu.nnz + 2 * lu.rows
            for at, rows in enumerate(tables.values()):
                peers = (min((row[at] for row in per_thread), default=""), cudss[at], dense[at]) if at < 2 else [""] * 3
                floor = 8 * moved[at] * systems / BYTES_PER_US
                rows.append((mechanism.name, systems, floor, *(times[at] for times in own), *peers))
        print(f"{mechanism.name}: {lu}, backward error {max(errors):.1e}", flush=True)

    for name, rows in tables.items():
        print_heading(name, "systems", "floor", *LAYOUTS, "per thread", "cuDSS", "dense")
        for row in rows:
            print_row(*row)
    print_harder_values(clock, arguments)


if __name__ == "__main__":
    main()
