"""Times sorts and merges beside CUB and torch.sort on a GPU, and beside NumPy's stable sort on the CPU.

Results are compared with the peer's before they are timed. Prints Markdown tables.
"""

import argparse
import ctypes
from collections.abc import Callable, Iterable
from ctypes import c_int, c_size_t, c_void_p
from functools import partial
from pathlib import Path

import numpy as np
import torch

import cprim
from adapters import DEFAULT_FOLDER, find_adapter
from timing import EventClock, host_us

POWERS = [12, 16, 20, 24, 28]
ROTATED_ITEMS = 1 << 16
TYPES = {"u16": torch.uint16, "u32": torch.uint32, "f32": torch.float32, "u64": torch.uint64}  # in the adapter's order
SIGNED = {2: torch.int16, 4: torch.int32, 8: torch.int64}
SORT, MERGE_HALVES, MERGE_SORT = range(3)


class Call(ctypes.Structure):
    """The `call` of peers/cub_sort.cu."""

    _fields_ = [
        ("arrays", c_void_p * 5),
        ("scratch", c_void_p),
        ("scratch_bytes", c_size_t),
        ("stream", c_void_p),
        ("numbers", c_int * 4),
    ]


def noise(count: int, size: int, device: str) -> torch.Tensor:
    return torch.randint(-(1 << 15), 1 << 15, (count * size // 2,), dtype=torch.int16, device=device).view(SIGNED[size])


def make_keys(kind: str, pattern: str, count: int, device: str = "cuda") -> torch.Tensor:
    dtype = TYPES[kind]
    if pattern == "normal":
        keys = torch.randn(count, device=device)
        return keys if kind == "f32" else ((keys * 2**28).int() ^ -(2**31)).view(dtype)
    if pattern == "Cauchy":
        return torch.empty(count, device=device).cauchy_()
    keys = (
        make_keys(kind, "normal", count, device).view(torch.int32)
        if kind == "f32"
        else noise(count, dtype.itemsize, device)
    )
    if pattern in ("sorted", "reversed"):
        return cprim.sort(keys.view(dtype), descending=pattern == "reversed")
    if pattern == "two sorted halves":
        return cprim.sort(keys.view(dtype).view(2, -1)).view(-1)
    if pattern in ("sorted, 1% appended", "sorted, 1% replaced"):
        strays = count // 100 + 1
        places = torch.randint(count, (strays,)) if pattern.endswith("replaced") else torch.arange(-strays, 0)
        result = cprim.sort(keys.view(dtype)).view(keys.dtype)
        result[places] = keys[places]
        return result.view(dtype)
    if pattern == "reversed, 3 ties":
        return cprim.sort(torch.cat([keys[3:], keys[-3:]]).view(dtype), descending=True)
    if pattern == "of every size":
        keys = (keys & 0x7FFFFFFF) >> torch.randint(31, (count,), dtype=keys.dtype, device=device)
    elif pattern in ("all equal", "16 distinct", "each 24 times"):
        distinct = {"all equal": 1, "16 distinct": 16}.get(pattern, count // 24)
        keys = keys[torch.randint(distinct, (count,), device=device)]
    elif pattern.startswith("Zipf"):  # rank r has a share of about 1 / r
        ranks = (count ** torch.rand(count, device=device)).long().clamp(max=count) - 1
        keys = keys[ranks] if pattern == "Zipf, hashed" else ranks.to(keys.dtype)
    return keys.view(dtype)


def same(one: torch.Tensor, other: torch.Tensor) -> bool:
    return torch.equal(one.view(torch.uint8), other.view(torch.uint8))


def cell_of(times_us: Iterable[float]) -> str:
    return " / ".join(f"{us:.{2 if us < 3 else int(us < 100)}f}" for us in times_us)


class Race:
    """Each method returns the cell of a table: cprim's microseconds, and then the peer's."""

    def __init__(self, adapter: Path) -> None:
        self._cub, self._clock = ctypes.CDLL(str(adapter)).cub_sort, EventClock()

    def _cell(self, own: Callable[[], object], peer: Callable[[], object]) -> str:
        return cell_of(map(self._clock.time_us, (own, peer)))

    def with_cub(
        self,
        kind: str,
        keys: torch.Tensor,
        algorithm: int = SORT,
        pairs: bool = False,
        offsets: torch.Tensor | None = None,
    ) -> str:
        values = torch.arange(len(keys), dtype=torch.int32, device="cuda") if pairs else None
        out, cub_out = torch.empty_like(keys), torch.empty_like(keys)
        moved, cub_moved = (torch.empty_like(values) if pairs else None for _ in range(2))
        halves = keys.chunk(2)
        own = {
            SORT: lambda: cprim.sort(keys, values, offsets=offsets, out=(out, moved) if pairs else out),
            MERGE_HALVES: lambda: cprim.merge(*halves, out=out),
            MERGE_SORT: lambda: cprim.merge_sort(keys, less="a < b", out=out),
        }[algorithm]
        arrays = tuple(
            None if each is None else each.data_ptr() for each in (keys, cub_out, values, cub_moved, offsets)
        )
        segments = 0 if offsets is None else len(offsets) - 1
        call = Call(arrays, numbers=(len(keys), segments, list(TYPES).index(kind), algorithm))
        assert self._cub(ctypes.byref(call)) == 0
        scratch = torch.empty(call.scratch_bytes, dtype=torch.uint8, device="cuda")
        call.scratch = scratch.data_ptr()
        own()
        assert self._cub(ctypes.byref(call)) == 0
        assert same(out, cub_out) and (not pairs or same(moved, cub_moved))
        return self._cell(own, lambda: self._cub(ctypes.byref(call)))

    def sort(self, kind: str, pattern: str, power: int, pairs: bool = False) -> str:
        return self.with_cub(kind, make_keys(kind, pattern, 1 << power), pairs=pairs)

    def merge(self, power: int) -> str:
        keys = make_keys("u32", "two sorted halves", 1 << power)
        return self.with_cub("u32", keys, MERGE_HALVES)

    def segments(self, longest: int, count: int = 1 << 26) -> str:
        ends = torch.randint(1, longest + 1, (3 * count // longest + 100,), device="cuda").cumsum(0)
        offsets = torch.cat([ends.new_zeros(1), ends[ends < count], ends.new_full((1,), count)]).int()
        return self.with_cub("u32", make_keys("u32", "uniform", count), offsets=offsets)

    def with_torch(self, shape: tuple[int, ...], dtype: torch.dtype) -> str:
        keys = torch.randn(shape, device="cuda").to(dtype)
        calls = lambda: cprim.argsort(keys, return_keys=True), lambda: torch.sort(keys, stable=True)
        assert all(map(torch.equal, calls[0](), calls[1]()))
        return self._cell(*calls)


def with_numpy(
    function: Callable[..., object], peer: Callable[..., object], kind: str, pattern: str, count: int, row: int = -1
) -> str:
    """Calls take turns among several inputs, or the CPU would learn every branch of a small one."""
    shape = (-1, row) if row > 0 else count
    inputs = [
        make_keys(kind, pattern, count, "cpu").numpy().reshape(shape) for _ in range(1 + ROTATED_ITEMS // (count + 256))
    ]
    assert np.array_equal(function(inputs[0]), peer(inputs[0], kind="stable"))
    calls = lambda: [function(keys) for keys in inputs], lambda: [peer(keys, kind="stable") for keys in inputs]
    return cell_of(np.min([list(map(host_us, calls)) for _ in range(3)], axis=0) / len(inputs))


def print_table(title: str, columns: list[object], rows: dict[str, Callable[..., str]], label: str = "{}") -> None:
    print(f"\n| {title} | {' | '.join(map(label.format, columns))} |\n|{'---|' * (len(columns) + 1)}")
    for name, cell in rows.items():
        print(f"| {name} | {' | '.join(map(cell, columns))} |", flush=True)


def time_gpu(race: Race) -> None:
    print(torch.cuda.get_device_name())
    rows = {
        f"{kind} keys": lambda power, kind=kind: race.sort(kind, "uniform", power) for kind in ("u16", "u32", "u64")
    }
    rows["u32 keys and values"] = lambda power: race.sort("u32", "uniform", power, pairs=True)
    print_table("uniform keys: cprim / CUB", POWERS, rows, "2^{}")

    patterns = ["sorted", "reversed", "all equal", "16 distinct", "each 24 times", "Zipf", "Zipf, hashed", "normal"]
    cases = [("u32", pattern) for pattern in (*patterns, "of every size")] + [("f32", "normal"), ("f32", "Cauchy")]
    for pairs in (False, True):
        rows = {" ".join(case): lambda power, case=case, pairs=pairs: race.sort(*case, power, pairs) for case in cases}
        print_table(f"other keys{' with values' * pairs}: cprim / CUB", POWERS, rows, "2^{}")

    print_table("longest segment", [16, 256, 4096, 65536, 1 << 20], {"2^26 u32 keys: cprim / CUB": race.segments})
    shapes = [(1, 4096), (1, 1 << 24), (32, 131072), (4096, 4096), (1 << 18, 64)]
    rows = {
        str(dtype).removeprefix("torch."): lambda shape, dtype=dtype: race.with_torch(shape, dtype)
        for dtype in (torch.float32, torch.bfloat16)
    }
    print_table("keys and indices: cprim / torch.sort", shapes, rows, "{0[0]} x {0[1]}")


def time_cpu() -> None:
    rows = {}
    for kind, pattern in [
        ("u16", "uniform"),
        ("u64", "uniform"),
        ("f32", "normal"),
        ("u32", "sorted"),
        ("f32", "reversed, 3 ties"),
        ("u32", "two sorted halves"),
        ("u32", "sorted, 1% appended"),
        ("u32", "sorted, 1% replaced"),
        ("u32", "Zipf"),
    ]:
        for own, peer in ((cprim.sort, np.sort), (cprim.argsort, np.argsort)):
            rows[f"{own.__name__}, {kind} {pattern}"] = partial(with_numpy, own, peer, kind, pattern)
    print_table("CPU: cprim / NumPy", [10, 100, 1000, 16000, 500000], rows)
    rows = {
        f"{own.__name__}, {kind} {pattern}": partial(with_numpy, own, peer, kind, pattern, 256000)
        for kind, pattern in (("u64", "uniform"), ("f32", "normal"))
        for own, peer in ((cprim.sort, np.sort), (cprim.argsort, np.argsort))
    }
    print_table("256000 keys in rows of", [2, 8, 40, 200, 1000], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers", type=Path, default=DEFAULT_FOLDER, help="the folder of CUB's adapter")
    options = parser.parse_args()
    torch.manual_seed(0)
    if torch.cuda.is_available():
        adapter = find_adapter(options.peers, "cub_sort")
        if not adapter:
            parser.error("CUB's adapter is missing, and there is no nvcc to build it")
        time_gpu(Race(adapter))
    time_cpu()


if __name__ == "__main__":
    main()
