"""Times each primitive at a usual size and at ten times that, and finds the memory that it takes beyond its input."""

import argparse
from collections.abc import Callable
from pathlib import Path

import torch

import cprim
from scan import offsets_of, print_table
from timing import EventClock, host_us

SYSTEM_ROWS, ROW_ITEMS, LONGEST_SEGMENT = 10, 1000, 1000


def calls_on(count: int, device: str) -> dict[str, Callable[[], object]]:
    x, out = torch.rand(count, device=device), torch.zeros(count, device=device)
    rising, offsets = cprim.sort(x), offsets_of(count, LONGEST_SEGMENT, device)
    keys = (rising * (count // 8)).int()
    ranges = {"sizes": offsets.diff(), "source_offsets": offsets[:-1], "destination_offsets": offsets[:-1]}
    lu, diagonals = cprim.SparseLU(range(SYSTEM_ROWS + 1), range(SYSTEM_ROWS)), (x + 1).view(-1, SYSTEM_ROWS)
    calls = {
        "top-k of one row": lambda: cprim.topk(x, 1000),
        "top-k of rows": lambda: cprim.topk(x.view(-1, ROW_ITEMS), 10),
        "sum": lambda: cprim.reduce(x),
        "segmented sum": lambda: cprim.reduce(x, offsets=offsets),
        "scan": lambda: cprim.scan(x),
        "reduce by key": lambda: cprim.reduce_by_key(keys, x, trim=False),
        "run-length encode": lambda: cprim.run_length_encode(keys, trim=False),
        "sort": lambda: cprim.sort(x),
        "segmented sort": lambda: cprim.sort(x, offsets=offsets),
        "merge": lambda: cprim.merge(rising[: count // 2], rising[count // 4 : count // 4 * 3]),
        "adjacent difference": lambda: cprim.adjacent_difference(x),
        "batched copy": lambda: cprim.batch_copy(out, x, **ranges),
        "LU": lambda: lu.factor_solve(diagonals, diagonals),
    }
    if device == "cuda":
        calls["merge sort"] = lambda: cprim.merge_sort(x, less="a < b")
        calls["transform"] = lambda: cprim.transform("a + b", x, rising)
    return calls


def peak_bytes(call: Callable[[], object], device: str) -> int:
    if device == "cuda":
        torch.cuda.reset_peak_memory_stats()
        call()
        return torch.cuda.max_memory_allocated() - torch.cuda.memory_allocated()

    def resident(field: str) -> int:
        return 1024 * int(Path("/proc/self/status").read_text().split(field)[1].split()[0])

    Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    before = resident("VmRSS:")
    call()
    return resident("VmHWM:") - before


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=["cuda", "cpu"], default="cuda" if torch.cuda.is_available() else "cpu")
    device = parser.parse_args().device
    usual, time_us = (10**8, EventClock().time_us) if device == "cuda" else (10**7, host_us)
    rows: dict[str, list[str]] = {}
    for count in (usual, 10 * usual):
        for name, call in calls_on(count, device).items():
            cell = f"{time_us(call) * 1e6 / count:.1f} / {peak_bytes(call, device) / count:.2f}"
            rows.setdefault(name, [name]).append(cell)
    print_table(["picoseconds / bytes for each f32 item", f"{usual:,}", f"{10 * usual:,}"], rows.values())


if __name__ == "__main__":
    main()
