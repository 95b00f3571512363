"""Times transform, adjacent difference and batched copy beside CUB on a GPU, and beside NumPy on the CPU.

Every result is checked before it is timed. Prints Markdown tables.
"""

import argparse
import ctypes
from collections.abc import Callable, Iterator
from ctypes import c_int64, c_size_t, c_void_p
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch

import cprim
from adapters import DEFAULT_FOLDER, find_adapter
from timing import BYTES_PER_US, EventClock, host_us

BUILT_IN = {1: torch.uint8, 2: torch.int16, 4: torch.int32, 8: torch.int64}

Call = Callable[[], object]


class Case(NamedTuple):
    name: str
    traffic: int  # bytes, if each is read or written once
    own: Call
    peer: Call | None = None


def pointer(tensor: torch.Tensor) -> c_void_p:
    return c_void_p(tensor.data_ptr())


def noise(count: int, dtype: torch.dtype, skipped: int = 0) -> torch.Tensor:
    """It starts `skipped` items into its allocation."""
    if dtype.is_floating_point:
        return torch.randn(count + skipped, dtype=dtype, device="cuda")[skipped:]
    return torch.randint(256, ((count + skipped) * dtype.itemsize,), dtype=torch.uint8, device="cuda").view(dtype)[
        skipped:
    ]


def checked(case: Case, out: torch.Tensor, expected: torch.Tensor, reset: Call | None = None) -> Case:
    for call in filter(None, (case.own, case.peer)):
        (reset or out.zero_)()
        call()
        assert torch.equal(out, expected), case.name
    return case


def with_scratch(function: Callable[..., int], *arguments: object) -> Call:
    size = c_size_t()
    function(None, ctypes.byref(size), *arguments, None)
    scratch = torch.empty(size.value + 1, dtype=torch.uint8, device="cuda")
    return lambda: function(pointer(scratch), ctypes.byref(size), *arguments, None)


def type_name(dtype: torch.dtype) -> str:
    return str(dtype).removeprefix("torch.")


def addition(cub: ctypes.CDLL, dtype: torch.dtype, power: int) -> Case:
    a, b, out = (noise(1 << power, dtype) for _ in range(3))
    case = Case(
        f"transform a + b, {type_name(dtype)}, 2^{power}",
        3 * out.nbytes,
        lambda: cprim.transform("a + b", a, b, out=out),
        lambda: cub.cub_add(pointer(a), pointer(b), pointer(out), c_int64(1 << power), dtype.itemsize, None),
    )
    return checked(case, out, a + b)


def difference(cub: ctypes.CDLL, dtype: torch.dtype, power: int, in_place: bool) -> Case:
    x, out = (noise(1 << power, dtype) for _ in range(2))
    given = out if in_place else x
    case = Case(
        f"difference{' in place' * in_place}, {type_name(dtype)}, 2^{power}",
        2 * x.nbytes,
        lambda: cprim.adjacent_difference(given, out=out),
        with_scratch(cub.cub_difference, pointer(given), pointer(out), 1 << power, dtype.itemsize),
    )
    return checked(case, out, torch.cat([x[:1], x.diff()]), lambda: out.copy_(x))


def widths() -> Iterator[Case]:
    """512 MiB of items of each width, where no two arrays have the same misalignment."""
    for width in range(1, 17):
        lowest = width & -width
        dtype, parts = BUILT_IN[min(lowest, 8)], width // min(lowest, 8)
        a, b, out = (noise((1 << 29) // width * parts, dtype, skipped * parts).view(-1, parts) for skipped in (1, 2, 3))
        code = f"for (int i = 0; i < {parts}; i++) a.x[i] -= b.x[i]; return a;"
        op = cprim.Source(code, f"typedef struct {{ uint{8 * dtype.itemsize}_t x[{parts}]; }} item;")
        options = {"out": out, "item_type": "item"}
        calls = (
            lambda op=op, a=a, b=b, options=options: cprim.transform(op, a, b, **options),
            lambda op=op, a=a, options=options: cprim.adjacent_difference(a, op, **options),
        )
        yield checked(Case(f"transform, {width} bytes", 3 * out.nbytes, calls[0]), out, a - b)
        yield checked(
            Case(f"difference, {width} bytes", 2 * out.nbytes, calls[1]), out, torch.cat([a[:1], a.diff(dim=0)])
        )


class CopyArgs(ctypes.Structure):
    """cprim_batch_copy_args."""

    _fields_ = [
        ("count", c_int64),
        ("sizes", c_void_p * 2),
        ("item_bytes", c_int64),
        ("sources", c_void_p),
        ("destinations", c_void_p),
        ("buffers_and_stream", c_int64 * 10),
        ("scratch", c_void_p),
        ("scratch_bytes", c_size_t),
    ]


class Library:
    """Lists of addresses, which CUB takes too, are only in the C interface."""

    def __init__(self, path: Path) -> None:
        self._library, self._context = ctypes.CDLL(str(path.resolve())), c_void_p()
        assert self._library.cprim_context_create(0, ctypes.byref(self._context)) == 0

    def batch_copy(self, sources: torch.Tensor, destinations: torch.Tensor, sizes: torch.Tensor) -> Call:
        args = CopyArgs(len(sizes), (sizes.data_ptr(), None), 1, sources.data_ptr(), destinations.data_ptr())
        arguments = self._context, ctypes.byref(args), c_size_t(ctypes.sizeof(args))
        size = c_size_t()
        assert self._library.cprim_batch_copy_scratch_size_sized(*arguments, ctypes.byref(size)) == 0
        scratch = torch.empty(size.value, dtype=torch.uint8, device="cuda")
        args.scratch, args.scratch_bytes = scratch.data_ptr(), size.value
        return lambda kept=(sources, destinations, sizes, scratch): self._library.cprim_batch_copy_sized(*arguments)


def cuts(count: int, longest: int) -> np.ndarray:
    """Where segments of 1 to `longest` items start, and where the last ends."""
    ends = np.random.default_rng(0).integers(1, longest + 1, 3 * count // longest + 100).cumsum()
    return np.concatenate([[0], ends[ends < count], [count]])


def copies(cub: ctypes.CDLL, library: Library, dtype: torch.dtype, power: int, longest: int, skew: int = 0) -> Case:
    x, out = noise(1 << power, dtype, skew), noise(1 << power, dtype)
    offsets = torch.from_numpy(cuts(1 << power, longest)).cuda() * dtype.itemsize
    lists = offsets[:-1] + x.data_ptr(), offsets[:-1] + out.data_ptr(), offsets.diff().int()
    own = library.batch_copy(*lists)
    case = Case(
        f"copy, {type_name(dtype)}, 2^{power}, up to {longest}{', misaligned' * bool(skew)}",
        2 * x.nbytes + sum(each.nbytes for each in lists),
        lambda kept=(x, out): own(),
        with_scratch(cub.cub_copy, *map(pointer, lists), c_int64(len(offsets) - 1)),
    )
    return checked(case, out, x)


def gpu_cases(cub: ctypes.CDLL, library: Library) -> Iterator[Case]:
    for power in (28, 22, 18, 14, 10):
        yield from (addition(cub, dtype, power) for dtype in (torch.float32, torch.uint8))
        for in_place in (False, True):
            yield from (difference(cub, dtype, power, in_place) for dtype in (torch.int32, torch.uint8))
    yield from widths()
    for longest in (16, 64, 256, 1024, 4096, 65536, 1 << 20):
        yield copies(cub, library, torch.int32, 26, longest)
    for longest in (64, 256, 1024, 16384, 1 << 22):
        yield copies(cub, library, torch.uint8, 28, longest, skew=3)
    for power in (22, 18, 14, 10):
        yield from (copies(cub, library, torch.int32, power, longest) for longest in (16, 4096))


def cpu_cases() -> Iterator[Case]:
    for dtype in (np.uint8, np.float16, np.float32):
        for power in (12, 26):
            x = np.random.default_rng(0).integers(100, size=1 << power, dtype=np.uint8).astype(dtype)
            out = np.empty_like(x)
            assert np.array_equal(cprim.adjacent_difference(x, out=out)[1:], np.diff(x))
            yield Case(
                f"difference, {x.dtype}, 2^{power}",
                2 * x.nbytes,
                lambda x=x, out=out: cprim.adjacent_difference(x, out=out),
                lambda x=x, out=out: np.subtract(x[1:], x[:-1], out=out[1:]),
            )
    for longest in (16, 4096):
        offsets = cuts(len(x), longest)
        ranges = {"sizes": np.diff(offsets), "source_offsets": offsets[:-1], "destination_offsets": offsets[:-1]}
        out.fill(0)
        cprim.batch_copy(out, x, **ranges)
        assert np.array_equal(out, x)
        yield Case(
            f"copy, float32, 2^26, up to {longest}",
            2 * x.nbytes,
            lambda ranges=ranges: cprim.batch_copy(out, x, **ranges),
            lambda: np.copyto(out, x),
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers", type=Path, default=DEFAULT_FOLDER, help="the folder of CUB's adapter")
    parser.add_argument("--library", type=Path, default=DEFAULT_FOLDER.parent / "libcprim.so")
    options = parser.parse_args()
    if torch.cuda.is_available():
        adapter = find_adapter(options.peers, "cub_map")
        if not adapter:
            parser.error("CUB's adapter is missing, and there is no nvcc to build it")
        clock = EventClock()
        print(f"| {torch.cuda.get_device_name()} | cprim, us | of 3.0 TB/s | CUB, us |\n|---|---|---|---|")
        for case in gpu_cases(ctypes.CDLL(str(adapter)), Library(options.library)):
            own, peer = clock.time_us(case.own), f"{clock.time_us(case.peer):.1f}" if case.peer else ""
            print(f"| {case.name} | {own:.1f} | {case.traffic / BYTES_PER_US / own:.0%} | {peer} |", flush=True)
    print("\n| CPU | cprim, us | NumPy, us |\n|---|---|---|")
    for case in cpu_cases():
        assert case.peer
        print(f"| {case.name} | {host_us(case.own):.1f} | {host_us(case.peer):.1f} |", flush=True)


if __name__ == "__main__":
    main()
