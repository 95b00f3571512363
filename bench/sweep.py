"""Times every primitive but top-k and LU on random sizes, types and distributions, beside the fastest peer.

The peers are CUB and PyTorch on a GPU, and NumPy and PyTorch on the CPU. Each result is first compared with
PyTorch's. Prints each case, and then a Markdown table of the speed-ups.
"""

import argparse
import ctypes
import math
import random
import re
import statistics
import sys
import time
from collections import defaultdict
from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch

import cprim
import map as map_bench
import scan as scan_bench
import sort as sort_bench
from adapters import DEFAULT_FOLDER, find_adapter
from timing import EventClock, host_us

TYPES = {"u8": torch.uint8, "i16": torch.int16, "i32": torch.int32, "i64": torch.int64}
TYPES |= {"f16": torch.float16, "f32": torch.float32, "f64": torch.float64}
PATTERNS: dict[str, Callable[[torch.Tensor], torch.Tensor]] = {  # from uniform values, and also in [0, 1]
    "uniform": lambda u: u,
    "skewed": lambda u: u**8,
    "narrow": lambda u: 0.5 + u / 1000,
    "100 distinct": lambda u: (u * 100).floor() / 100,
    "90% zeros": lambda u: (u * 10 - 9).clamp(min=0),
    "noisy ramp": lambda u: torch.linspace(0, 0.99, len(u), dtype=u.dtype, device=u.device) + u / 100,
    "sawtooth": lambda u: torch.linspace(0, 37, len(u), dtype=u.dtype, device=u.device) % 1,
}

Call = Callable[[], Any]


class Case(NamedTuple):
    primitive: str
    type: str
    count: int
    pattern: str
    longest: int  # run, segment or row
    skipped: int  # items between an allocation's start and the array's

    def __str__(self) -> str:
        return f"{self.primitive}, {self.count} {self.type}, {self.pattern}, up to {self.longest}, {self.skipped} off"


class Race(NamedTuple):
    own: Call
    expected: Any
    torch: Call | None = None
    numpy: Call | None = None
    cub: Callable[[], Call | None] = lambda: None  # makes the call, if the adapter has the case


class Races:
    """Each public method is a primitive. cprim gets tensors on a GPU, and NumPy's arrays on the CPU."""

    def __init__(self, case: Case, device: str, cub: dict[str, ctypes.CDLL]) -> None:
        self._case, self._device, self._cub = case, device, cub
        self._dtype = TYPES[case.type]

    def _given(self, tensor: torch.Tensor) -> Any:
        return tensor.numpy() if self._device == "cpu" else tensor

    def _placed(self, items: torch.Tensor) -> torch.Tensor:
        return torch.cat([items[: self._case.skipped], items])[self._case.skipped :]

    def _items(self) -> torch.Tensor:
        """None is negative, so that CUB may take them as unsigned."""
        shares = PATTERNS[self._case.pattern](torch.rand(self._case.count, dtype=torch.float64, device=self._device))
        scale = 1000 if self._dtype.is_floating_point else torch.iinfo(self._dtype).max * 0.999
        return self._placed((shares * scale).to(self._dtype))

    def _terms(self) -> torch.Tensor:
        """Their sums are exact in any order."""
        steps = torch.randint(8, (self._case.count + 1,), dtype=torch.int8, device=self._device)
        return self._placed(steps.diff().to(self._dtype))

    @cached_property
    def _offsets(self) -> torch.Tensor:
        return scan_bench.offsets_of(self._case.count, self._case.longest, self._device)

    def _runs(self, dtype: torch.dtype) -> torch.Tensor:
        return self._placed((torch.repeat_interleave(self._offsets.diff()) % 100).to(dtype))

    def _sums(self, x: torch.Tensor) -> torch.Tensor:
        totals = torch.cat([x[:1] * 0, x]).cumsum(0, dtype=torch.int64)
        return totals[self._offsets].diff().to(x.dtype)

    def _cub_scan(self, name: str, keys: torch.Tensor | None, values: torch.Tensor | None) -> Call | None:
        key_type = "" if keys is None else f"i{8 * keys.itemsize}"
        value_type = self._case.type.replace(*(("i32", "u32") if keys is None else ("u8", "i8")))
        outputs = [torch.empty(self._case.count, dtype=torch.int64, device="cuda") for _ in range(3)]
        inputs = keys, values, self._offsets
        pointers = (tuple(0 if each is None else each.data_ptr() for each in arrays) for arrays in (inputs, outputs))
        sizes = self._case.count, len(self._offsets) - 1
        call = scan_bench.CubCall((key_type.encode(), value_type.encode()), *pointers, sizes)
        return self._with_scratch(getattr(self._cub["scan"], f"cub_{name}"), call, outputs)

    def _cub_sort(self, keys: torch.Tensor, algorithm: int, pairs: bool = False, segments: bool = False) -> Call | None:
        kind = self._case.type.replace("i", "u")
        if kind not in sort_bench.TYPES:
            return None
        arrays = [keys, torch.empty_like(keys), *(torch.empty_like(keys) for _ in range(2 * pairs))]
        pointers = (*(array.data_ptr() for array in arrays), 0, 0)[:4]
        numbers = len(keys), len(self._offsets) - 1, list(sort_bench.TYPES).index(kind), algorithm
        call = sort_bench.Call((*pointers, self._offsets.data_ptr() * segments), numbers=numbers)
        return self._with_scratch(self._cub["sort"].cub_sort, call, arrays)

    @staticmethod
    def _with_scratch(function: Callable[..., int], call: Any, arrays: object) -> Call | None:
        if function(ctypes.byref(call)):
            return None
        scratch = torch.empty(call.scratch_bytes + 1, dtype=torch.uint8, device="cuda")
        call.scratch = scratch.data_ptr()
        return lambda kept=(scratch, arrays): function(ctypes.byref(call))

    def sum(self) -> Race:
        a = self._given(x := self._terms())
        total = x.sum(dtype=torch.int64).to(x.dtype)
        peers = lambda: x.sum(dtype=x.dtype), lambda: a.sum(dtype=a.dtype)
        return Race(lambda: cprim.reduce(a), total, *peers, partial(self._cub_scan, "reduce", None, x))

    def argmax(self) -> Race:
        a = self._given(x := self._items())
        cub = partial(self._cub_scan, "argmax", None, x)
        return Race(lambda: cprim.reduce(a, "argmax"), x.argmax(), lambda: x.argmax(), lambda: np.argmax(a), cub)

    def segmented_sum(self) -> Race:
        a, offsets = self._given(x := self._terms()), self._given(self._offsets)
        return Race(
            lambda: cprim.reduce(a, offsets=offsets),
            self._sums(x),
            partial(torch.segment_reduce, x, "sum", offsets=self._offsets) if x.is_floating_point() else None,
            lambda: np.add.reduceat(a, offsets[:-1], dtype=a.dtype),
            partial(self._cub_scan, "segmented_reduce", None, x),
        )

    def scan(self) -> Race:
        a = self._given(x := self._terms())
        peers = lambda: x.cumsum(0, dtype=x.dtype), lambda: a.cumsum(dtype=a.dtype)
        return Race(lambda: cprim.scan(a), peers[0](), *peers, partial(self._cub_scan, "scan", None, x))

    def reduce_by_key(self) -> Race:
        k, a = map(self._given, (keys := self._runs(torch.int32), x := self._terms()))
        return Race(
            lambda: cprim.reduce_by_key(k, a, trim=False)[:2],
            (keys[self._offsets[:-1]], self._sums(x)),
            numpy=lambda: (k[at := heads(k)], np.add.reduceat(a, at, dtype=a.dtype)),
            cub=partial(self._cub_scan, "reduce_by_key", keys, x),
        )

    def run_length_encode(self) -> Race:
        k = self._given(keys := self._runs(self._dtype))
        return Race(
            lambda: cprim.run_length_encode(k, trim=False, index_dtype="int32")[:2],
            (keys[self._offsets[:-1]], self._offsets.diff()),
            lambda: keys.unique_consecutive(return_counts=True),
            lambda: (k[at := heads(k)], np.diff(at, append=len(k))),
            partial(self._cub_scan, "run_length_encode", keys, None),
        )

    def non_trivial_runs(self) -> Race:
        k, lengths = self._given(keys := self._runs(self._dtype)), self._offsets.diff()
        return Race(
            lambda: cprim.non_trivial_runs(k, trim=False, index_dtype="int32")[:2],
            (self._offsets[:-1][lengths > 1], lengths[lengths > 1]),
            numpy=lambda: np.flatnonzero(np.diff(k[1:] == k[:-1], prepend=False, append=False)),
            cub=partial(self._cub_scan, "non_trivial_runs", keys, None),
        )

    def sort(self) -> Race:
        a = self._given(x := self._items())
        peers = lambda: x.sort(), lambda: np.sort(a, kind="stable")
        return Race(lambda: cprim.sort(a), x.sort()[0], *peers, partial(self._cub_sort, x, sort_bench.SORT))

    def argsort(self) -> Race:
        a = self._given(x := self._items())
        peers = lambda: x.argsort(stable=True), lambda: np.argsort(a, kind="stable")
        cub = partial(self._cub_sort, x, sort_bench.SORT, pairs=True)
        return Race(lambda: cprim.argsort(a, index_dtype="int32"), peers[0]().int(), *peers, cub)

    def argsort_of_rows(self) -> Race:
        count, width = self._case.count, self._case.longest
        a = self._given(x := self._items()[: count - count % width].view(-1, width))
        peers = lambda: x.argsort(stable=True), lambda: np.argsort(a, kind="stable")
        return Race(lambda: cprim.argsort(a), peers[0](), *peers)

    def segmented_sort(self) -> Race:
        a, offsets = self._given(x := self._items()), self._given(self._offsets)
        segments = torch.repeat_interleave(self._offsets.diff())

        def sort_twice() -> torch.Tensor:
            keys, order = x.sort()
            return keys[segments[order].argsort(stable=True)]

        cub = partial(self._cub_sort, x, sort_bench.SORT, segments=True)
        return Race(lambda: cprim.sort(a, offsets=offsets), sort_twice(), sort_twice, cub=cub)

    def merge(self) -> Race:
        x = self._placed(torch.cat([half.sort()[0] for half in self._items().tensor_split([self._case.count // 2])]))
        both, (a, b) = self._given(x), map(self._given, x.tensor_split([len(x) // 2]))
        peers = lambda: x.sort(), lambda: np.sort(both, kind="stable")
        return Race(lambda: cprim.merge(a, b), x.sort()[0], *peers, partial(self._cub_sort, x, sort_bench.MERGE_HALVES))

    def merge_sort(self) -> Race:
        """Only comparison sorts are peers. NumPy's stable sort is one for items of over 16 bits."""
        a = self._given(x := self._items())
        peers = lambda: x.sort(stable=True), (lambda: np.sort(a, kind="stable")) if x.itemsize > 2 else None
        cub = partial(self._cub_sort, x, sort_bench.MERGE_SORT)
        return Race(lambda: cprim.merge_sort(a), x.sort()[0], *peers, cub)

    def transform(self) -> Race:
        x, y = self._terms(), self._terms().clone()
        return Race(lambda: cprim.transform("a + b", x, y), x + y, lambda: x + y)

    def adjacent_difference(self) -> Race:
        a = self._given(x := self._terms())
        peers = lambda: x.diff(), lambda: a[1:] - a[:-1]
        return Race(lambda: cprim.adjacent_difference(a), torch.cat([x[:1], x.diff()]), *peers)

    def batch_copy(self) -> Race:
        """Reverses the order of the segments. On the CPU the peers gather by an index that they are given."""
        x, sizes, starts = self._items(), self._offsets.diff(), self._offsets[:-1]
        places = len(x) - self._offsets[1:]
        index = torch.arange(len(x), device=self._device) + (starts - places).flip(0).repeat_interleave(sizes.flip(0))
        a, at, to = map(self._given, (x, index, out := torch.empty_like(x)))
        lists = {"sizes": sizes, "source_offsets": starts, "destination_offsets": places}
        lists = {name: self._given(each) for name, each in lists.items()}

        def cub() -> Call:
            addresses = [at.long() * x.itemsize + array.data_ptr() for at, array in ((starts, x), (places, out))]
            pointers = map(map_bench.pointer, arrays := (*addresses, sizes * x.itemsize))
            call = map_bench.with_scratch(self._cub["map"].cub_copy, *pointers, ctypes.c_int64(len(sizes)))
            return lambda kept=arrays: call()

        return Race(lambda: cprim.batch_copy(to, a, **lists) or to, x[index], lambda: x[index], lambda: a[at], cub)


def heads(keys: np.ndarray) -> np.ndarray:
    return np.flatnonzero(np.concatenate([[True], keys[1:] != keys[:-1]]))


def draw(seed: int, primitives: list[str], largest: float) -> Case:
    chance = random.Random(seed)

    def between(low: float, high: float) -> int:
        return round(math.exp(chance.uniform(math.log(low), math.log(high))))

    primitive, count = primitives[seed % len(primitives)], between(10, largest)
    type_name, pattern = chance.choice(list(TYPES)), chance.choice(list(PATTERNS))
    return Case(primitive, type_name, count, pattern, between(2, count), chance.choice([0, 0, 0, 1, 3]))


def is_right(race: Race) -> bool:
    """Outputs for runs are longer than their contents."""
    results, expected = (each if isinstance(each, tuple) else (each,) for each in (race.own(), race.expected))
    flat = ((torch.as_tensor(result).flatten(), due.flatten()) for result, due in zip(results, expected, strict=True))
    return all(torch.equal(result[: len(due)], due) for result, due in flat)


def measure(case: Case, device: str, cub: dict[str, ctypes.CDLL], clock: EventClock | None) -> dict[str, float] | None:
    """Microseconds by contender, or None if cprim is wrong. On the CPU, small inputs are several and take turns."""
    inputs = 1 if device == "cuda" else 1 + sort_bench.ROTATED_ITEMS // (case.count + 2000)
    races = [getattr(Races(case, device, cub), case.primitive)() for _ in range(inputs)]
    if not all(map(is_right, races)):
        return None
    calls = {"cprim": [race.own for race in races], "torch": [race.torch for race in races]}
    if clock:
        calls["CUB"] = [races[0].cub()]
        return {name: clock.time_us(each[0]) for name, each in calls.items() if each[0]}
    if device == "cpu":
        calls["NumPy"] = [race.numpy for race in races]
    return {name: host_us(partial(call_each, each)) / inputs for name, each in calls.items() if each[0]}


def call_each(calls: list[Call]) -> None:
    for call in calls:
        call()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=["cuda", "cpu"], default="cuda" if torch.cuda.is_available() else "cpu")
    parser.add_argument("--seeds", type=int, nargs=2, default=[0, 600], metavar=("FIRST", "END"), help="one a case")
    parser.add_argument("--only", default="", metavar="REGEX", help="picks cases by name")
    parser.add_argument("--largest", type=float, help="items; 2e8 on a GPU and 1e7 on the CPU")
    parser.add_argument("--eager", action="store_true", help="on a GPU, time the host's share of a call from Python")
    parser.add_argument("--seconds", type=float, default=math.inf)
    parser.add_argument("--peers", type=Path, default=DEFAULT_FOLDER, help="the folder of CUB's adapters")
    options = parser.parse_args()
    on_gpu, deadline = options.device == "cuda", time.monotonic() + options.seconds
    adapters = {name: find_adapter(options.peers, f"cub_{name}") for name in ("scan", "sort", "map") if on_gpu}
    if not all(adapters.values()):
        parser.error("CUB's adapters are missing, and there is no nvcc to build them")
    cub = {name: ctypes.CDLL(str(path)) for name, path in adapters.items()}
    clock = EventClock() if on_gpu and not options.eager else None
    # On the CPU a transform takes a compiled function, whose time is the caller's.
    primitives = [name for name in vars(Races) if name[0] != "_" and (on_gpu or name != "transform")]

    speedups, wrong = defaultdict(list), 0
    for seed in range(*options.seeds):
        case = draw(seed, primitives, options.largest or (2e8 if on_gpu else 1e7))
        if not re.search(options.only, str(case)) or time.monotonic() > deadline:
            continue
        torch.manual_seed(seed)
        times = measure(case, options.device, cub, clock)
        if times is None:
            print(f"{seed}: {case}: WRONG", flush=True)
            wrong += 1
            continue
        cells = [f"{name} {us:.1f}" for name, us in times.items()]
        own = times.pop("cprim")
        if times:
            speedups[case.primitive].append(min(times.values()) / own)
            cells.append(f"{speedups[case.primitive][-1]:.2f}x")
        print(f"{seed}: {case}: {', '.join(cells)}", flush=True)

    rows = (
        [name.replace("_", " "), len(each), f"{statistics.geometric_mean(each):.1f}x", f"{min(each):.2f}x"]
        for name, each in speedups.items()
    )
    scan_bench.print_table(["speed-up over the fastest peer", "cases", "geometric mean", "least"], rows)
    sys.exit(bool(wrong))


if __name__ == "__main__":
    main()
