"""Times reductions, scans and runs beside CUB on a GPU, and beside NumPy on the CPU.

Results are compared with the peer's before they are timed. Prints Markdown tables.
"""

import argparse
import ctypes
from collections.abc import Callable, Iterable
from ctypes import c_char_p, c_int, c_size_t, c_void_p
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch

import cprim
from adapters import DEFAULT_FOLDER, find_adapter
from rows import DTYPES as PLAIN_DTYPES
from timing import BYTES_PER_US, EventClock, host_us

KEYS = ["i8", "i16", "i32", "i64", "i128"]
VALUES = ["i8", "i16", "i32", "i64", "f32", "f64", "i128"]
LONGEST_RUNS = [2, 16, 256]
SMALL_POWERS = range(10, 23, 2)
SMALL_TURNS = 9  # a median of brief calls moves in steps of 0.2 us, and at times by 1 us
SKEWS = {  # the shares of the items that the segments get, from their ranks
    "one giant": lambda ranks: torch.where(ranks == 0, 9 * len(ranks), 1),
    "Zipf": lambda ranks: 1 / (1 + ranks),
    "99% empty": lambda ranks: ranks % 100 == 0,
}
DTYPES = PLAIN_DTYPES | {"u32": torch.int32, "i128": torch.int64}  # int32 gives the same sums


class CubCall(ctypes.Structure):
    """The `call` of peers/cub_scan.cu."""

    _fields_ = [
        ("types", c_char_p * 2),
        ("inputs", c_void_p * 3),
        ("outputs", c_void_p * 3),
        ("sizes", c_int * 2),
        ("scratch", c_void_p),
        ("scratch_bytes", c_size_t),
        ("stream", c_void_p),
    ]


class Case(NamedTuple):
    name: str
    power: int
    keys: str = ""
    values: str = ""
    longest: int = 0  # run or segment
    misaligned: bool = False  # the inputs start one item into their allocations
    skew: str = ""  # a key of SKEWS, in place of `longest`
    segments: int = 0


class Times(NamedTuple):
    own: float
    cub: float
    floor: float

    def meets_target(self) -> bool:
        """Half of CUB's time, or else 90% of the roofline and no slower than CUB."""
        return self.own <= max(self.cub / 2, min(self.floor / 0.9, self.cub * 1.02))


def offsets_of(count: int, longest: int, device: str) -> torch.Tensor:
    """Where runs of 1 to `longest` items start, and where the last ends."""
    torch.manual_seed(0)
    ends = torch.randint(1, longest + 1, (3 * count // (longest + 1) + 100,), device=device).cumsum(0)
    return torch.cat([ends.new_zeros(1), ends[ends < count], ends.new_full((1,), count)]).int()


def skewed_offsets(count: int, skew: str, segments: int) -> torch.Tensor:
    torch.manual_seed(0)
    ends = SKEWS[skew](torch.randperm(segments)).double().cumsum(0)
    return torch.cat([ends.new_zeros(1), ends / ends[-1] * count]).int().cuda()


def keys_of(offsets: torch.Tensor, name: str) -> torch.Tensor:
    numbers = torch.repeat_interleave(offsets.diff()).to(DTYPES[name])
    return torch.stack([numbers, torch.zeros_like(numbers)], dim=1) if name == "i128" else numbers


def values_of(count: int, name: str) -> torch.Tensor:
    """Floats are small integers, so that their sums are the same in any order."""
    dtype, shape = DTYPES[name], (count, 2) if name == "i128" else (count,)
    values = torch.empty(shape, dtype=dtype, device="cuda")
    return values.random_(-9, 10) if dtype.is_floating_point else values.random_(torch.iinfo(dtype).min, None)


def wide(name: str) -> str | None:
    return "int128" if name == "i128" else None


def own_call(case: Case, keys: torch.Tensor, values: torch.Tensor, offsets: torch.Tensor) -> Callable[..., object]:
    runs = {"trim": False, "index_dtype": "int32", "item_type": wide(case.keys)}
    return {
        "reduce_by_key": lambda: cprim.reduce_by_key(
            keys, values, trim=False, key_type=wide(case.keys), item_type=wide(case.values)
        ),
        "run_length_encode": lambda: cprim.run_length_encode(keys, **runs),
        "non_trivial_runs": lambda: cprim.non_trivial_runs(keys, **runs),
        "reduce": lambda: (cprim.reduce(values),),
        "argmax": lambda: cprim.reduce(values, "argmax", return_values=True, index_dtype="int32"),
        "segmented_reduce": lambda: (cprim.reduce(values, offsets=offsets),),
        "scan": lambda: (cprim.scan(values),),
    }[case.name]


class Gpu:
    def __init__(self, adapter: Path) -> None:
        self._cub, self._clock = ctypes.CDLL(str(adapter)), EventClock()

    def _cub_call(self, case: Case, inputs: list[torch.Tensor], outputs: list[torch.Tensor]) -> Callable[[], object]:
        function = getattr(self._cub, f"cub_{case.name}")
        pointers = (tuple(array.data_ptr() for array in arrays) for arrays in (inputs, outputs))
        call = CubCall((case.keys.encode(), case.values.encode()), *pointers, (1 << case.power, len(inputs[2]) - 1))
        assert function(ctypes.byref(call)) == 0
        scratch = torch.empty(call.scratch_bytes + 1, dtype=torch.uint8, device="cuda")
        call.scratch = scratch.data_ptr()
        return lambda kept=scratch: function(ctypes.byref(call))

    def measure(self, case: Case, turns: int = 1) -> Times:
        count, nothing = 1 << case.power, torch.empty(0)
        offsets = offsets_of(count, case.longest, "cuda") if case.longest else nothing
        if case.skew:
            offsets = skewed_offsets(count, case.skew, case.segments)
        keys = keys_of(offsets, case.keys) if case.keys else nothing
        values = values_of(count, case.values) if case.values else nothing
        if case.misaligned:
            keys, values = (torch.cat([array[:1], array])[1:] for array in (keys, values))
        inputs = [keys, values, nothing if case.keys else offsets]
        own = own_call(case, *inputs)
        results = list(own())
        expected = [torch.zeros_like(result) for result in results]
        cub = self._cub_call(case, inputs, expected)
        assert cub() == 0
        if case.keys:
            results, expected_runs = [array[: results[2]] for array in results[:2]], expected[2]
            assert all(map(torch.equal, results, (array[:expected_runs] for array in expected[:2]))), case
        else:
            assert all(map(torch.equal, results, expected)), case
        traffic = sum(array.nbytes for array in inputs + results)
        own_us, cub_us = np.mean([(self._clock.time_us(own), self._clock.time_us(cub)) for _ in range(turns)], axis=0)
        return Times(own_us, cub_us, traffic / BYTES_PER_US)


def print_table(heads: Iterable[object], rows: Iterable[Iterable[object]]) -> None:
    heads = list(heads)
    print(f"\n| {' | '.join(map(str, heads))} |\n{'|---' * len(heads)}|")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)


def runs_case(name: str, keys: str, values: str, longest: int) -> Case:
    return Case(name, 26 if "i128" in (keys, values) else 27, keys, values, longest)


def label(case: Case) -> str:
    lengths = f"{case.skew} of {case.segments}" if case.skew else case.longest and f"up to {case.longest}"
    words = case.name, case.keys, case.values, lengths, case.misaligned * "misaligned"
    return " ".join(filter(None, words))


def matrix(gpu: Gpu) -> None:
    """The change in time against CUB, and the share of the roofline. A star marks a missed target."""

    def cell(keys: str, values: str, longest: int) -> str:
        times = gpu.measure(runs_case("reduce_by_key", keys, values, longest))
        return f"{times.own / times.cub - 1:+.0%} ({times.floor / times.own:.0%}){'*' * (not times.meets_target())}"

    for longest in LONGEST_RUNS:
        rows = ([keys, *(cell(keys, values, longest) for values in VALUES)] for keys in KEYS)
        print_table([f"runs up to {longest}", *VALUES], rows)


def large(gpu: Gpu) -> None:
    cases = [
        *(runs_case("reduce_by_key", *types, n) for types in (("i8", "i8"), ("i32", "f32")) for n in LONGEST_RUNS),
        *(runs_case("run_length_encode", keys, "", longest) for keys in KEYS for longest in LONGEST_RUNS),
        *(runs_case("non_trivial_runs", keys, "", longest) for keys in KEYS[:3] for longest in LONGEST_RUNS),
        *(Case(name, 28, values=values) for name in ("reduce", "scan") for values in ("u8", "u32", "f32")),
        Case("argmax", 28, values="f32"),
        *(Case(name, 28, values="u8", misaligned=True) for name in ("reduce", "scan")),
        Case("reduce_by_key", 27, "i8", "i8", 16, misaligned=True),
        *(Case("segmented_reduce", 26, "", "u32", longest) for longest in (16, 256, 4096, 65536, 1 << 20)),
    ]

    def row(case: Case) -> list[str]:
        own, cub, floor = gpu.measure(case)
        return [label(case), f"2^{case.power}", f"{own:.0f}", f"{floor / own:.0%}", f"{cub:.0f}"]

    print_table([torch.cuda.get_device_name(), "items", "cprim, us", "of 3.0 TB/s", "CUB, us"], map(row, cases))


def by_size(gpu: Gpu, cases: list[Case], powers: range) -> None:
    def cell(case: Case) -> str:
        times = gpu.measure(case, SMALL_TURNS if case.power <= SMALL_POWERS[-1] else 1)
        return f"{times.own:.1f} / {times.cub:.1f}"

    rows = ([label(case), *(cell(case._replace(power=power)) for power in powers)] for case in cases)
    print_table(["cprim / CUB, us", *(f"2^{power}" for power in powers)], rows)


def small(gpu: Gpu) -> None:
    cases = [
        *(Case("reduce_by_key", 0, *types, 16) for types in (("i8", "i8"), ("i32", "f32"), ("i64", "f64"))),
        *(Case(name, 0, "i32", "", 16) for name in ("run_length_encode", "non_trivial_runs")),
        *(Case(name, 0, values=values) for name in ("reduce", "scan") for values in ("u8", "u32")),
        Case("argmax", 0, values="f32"),
        *(Case("segmented_reduce", 0, "", "u32", longest) for longest in (16, 256, 4096)),
    ]
    by_size(gpu, cases, SMALL_POWERS)


def skewed(gpu: Gpu) -> None:
    cases = [Case("segmented_reduce", 0, "", "u32", skew=skew, segments=n) for skew in SKEWS for n in (500, 50000)]
    by_size(gpu, cases, range(14, 27, 2))


def cpu_calls(power: int, dtype: type) -> dict[str, tuple[Callable[[], object], Callable[[], object]]]:
    x = np.random.default_rng(0).integers(-9, 10, 1 << power).astype(dtype)
    x[len(x) // 2] = 10  # a search for the maximum must not end at once
    spread, square = x.repeat(2)[::2], x.reshape(1 << power // 2, -1).T
    thirds, backwards = x.repeat(3)[::3], x[::-1]
    bounds = offsets_of(len(x), 16, "cpu")
    keys, offsets, starts = keys_of(bounds, "i32").numpy(), bounds.numpy(), bounds[:-1].long().numpy()

    def heads() -> np.ndarray:
        return np.flatnonzero(np.concatenate([[True], keys[1:] != keys[:-1]]))

    def non_trivial() -> tuple[np.ndarray, np.ndarray]:
        lengths = np.diff(at := heads(), append=len(x))
        return at[kept := lengths > 1], lengths[kept]

    return {
        "sum": (lambda: cprim.reduce(x), lambda: np.add.reduce(x, dtype=dtype)),
        "max": (lambda: cprim.reduce(x, "max"), lambda: np.maximum.reduce(x)),
        "argmax, against the function": (lambda: cprim.reduce(x, "argmax"), lambda: np.argmax(x)),
        "argmax, against the method": (lambda: cprim.reduce(x, "argmax"), lambda: x.argmax()),
        "sum of every other item": (lambda: cprim.reduce(spread), lambda: np.add.reduce(spread, dtype=dtype)),
        "sum of every third item": (lambda: cprim.reduce(thirds), lambda: np.add.reduce(thirds, dtype=dtype)),
        "sum, reversed": (lambda: cprim.reduce(backwards), lambda: np.add.reduce(backwards, dtype=dtype)),
        "sum, transposed": (lambda: cprim.reduce(square), lambda: np.add.reduce(square, None, dtype)),
        "max, transposed": (lambda: cprim.reduce(square, "max"), lambda: np.maximum.reduce(square, None)),
        "segmented sum": (
            lambda: cprim.reduce(x, offsets=offsets),
            lambda: np.add.reduceat(x, starts, dtype=dtype),
        ),
        "scan": (lambda: cprim.scan(x), lambda: np.add.accumulate(x, dtype=dtype)),
        "reduce by key": (
            lambda: cprim.reduce_by_key(keys, x),
            lambda: (keys[at := heads()], np.add.reduceat(x, at, dtype=dtype)),
        ),
        "run-length encode": (
            lambda: cprim.run_length_encode(keys),
            lambda: (keys[at := heads()], np.diff(at, append=len(x))),
        ),
        "non-trivial runs": (lambda: cprim.non_trivial_runs(keys), non_trivial),
    }


def cpu() -> None:
    shapes = [(power, dtype) for dtype in (np.int8, np.int64, np.float32) for power in (4, 10, 16, 24)]
    columns = [cpu_calls(*shape) for shape in shapes]

    def cell(own: Callable[[], object], peer: Callable[[], object]) -> str:
        results = (result if isinstance(result := call(), tuple) else (result,) for call in (own, peer))
        assert all(map(np.array_equal, *results))
        return f"{host_us(peer) / host_us(own):.1f}x"

    heads = [f"speed against NumPy, {cprim.info().cpu_threads} threads", *(f"{t.__name__} 2^{p}" for p, t in shapes)]
    print_table(heads, ([name, *(cell(*calls[name]) for calls in columns)] for name in columns[0]))


def main() -> None:
    gpu_suites = {"large": large, "matrix": matrix, "small": small, "skewed": skewed}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--suites", nargs="+", choices=[*gpu_suites, "cpu"], default=[*gpu_suites, "cpu"])
    parser.add_argument("--peers", type=Path, default=DEFAULT_FOLDER, help="the folder of CUB's adapter")
    options = parser.parse_args()
    for suite in options.suites:
        if suite == "cpu":
            cpu()
        elif torch.cuda.is_available():
            adapter = find_adapter(options.peers, "cub_scan")
            if not adapter:
                parser.error("CUB's adapter is missing, and there is no nvcc to build it")
            gpu_suites[suite](Gpu(adapter))


if __name__ == "__main__":
    main()
