"""Checks and times cprim and its peers on one device."""

import contextlib
import math
import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import torch

import cprim
from cases import ITEM_BYTES, Case
from check import check_against_sort, check_selection
from native_peers import NativePeers
from report import Result
from rows import DTYPES, make_rows
from timing import COLD_BYTES, Call, Clock, GraphClock

FEWEST_COPIES = 32  # spreads the cost of starting a graph
MOST_COPY_BYTES = 2 << 30
COPY_ALIGNMENT = 256


class Workload:
    """A case's arguments and outputs."""

    def __init__(self, case: Case, device: torch.device) -> None:
        self.case = case
        shape = self.stored_shape(case.k)
        self.values = torch.empty(shape, dtype=DTYPES[case.type], device=device)
        self.indices = torch.empty(shape, dtype=torch.int32, device=device)
        self.lengths = torch.tensor(case.lengths, dtype=torch.int32, device=device) if case.lengths else None
        self.page_table = None
        if case.page_size:
            pages = torch.randperm(case.rows * case.cols // case.page_size, dtype=torch.int32)
            self.page_table = pages.view(case.rows, -1).to(device)

    def stored_shape(self, length: int) -> tuple[int, int]:
        return (length, self.case.rows) if self.case.axis == 0 else (self.case.rows, length)

    def call_cprim(self, x: torch.Tensor, prepare_only: bool = False) -> None:
        cprim.topk(
            x,
            self.case.k,
            self.case.axis,
            sorted=self.case.sorted_argument,
            lengths=self.lengths,
            page_table=self.page_table,
            page_size=self.case.page_size or None,
            out=(self.values, self.indices),
            prepare_only=prepare_only,
        )

    def copies_of(self, rows: torch.Tensor) -> list[torch.Tensor]:
        stride = math.ceil(rows.numel() / COPY_ALIGNMENT) * COPY_ALIGNMENT
        wanted = max(FEWEST_COPIES, math.ceil(COLD_BYTES / self.case.read_bytes))
        count = max(1, min(wanted, self.case.max_calls, MOST_COPY_BYTES // rows.nbytes))
        copies = rows.new_empty(count, stride)[:, : rows.numel()].unflatten(1, self.stored_shape(self.case.cols))
        copies.copy_(rows.movedim(-1, self.case.axis))
        return list(copies)

    def check(self, rows: torch.Tensor, indices: torch.Tensor, is_cprim: bool) -> None:
        """Peers have no order by index and no pages. They are timed without, which can only favour them."""
        case = self.case
        values, positions = self.values.movedim(case.axis, -1), indices.movedim(case.axis, -1)
        if is_cprim and self.page_table is not None:
            positions = self._positions_of(positions.long())
        order = case.order if is_cprim or case.order == "value" else "any"
        check_selection(rows, values, positions, order, self.lengths, stable=is_cprim)
        if is_cprim and case.file and order == "value":
            check_against_sort(rows, positions)
            check_against_sort(rows, cprim.topk(rows.cpu(), case.k).indices)

    def _positions_of(self, slots: torch.Tensor) -> torch.Tensor:
        size, places = self.case.page_size, self.page_table.flatten().argsort()
        flat = places[(slots // size).clamp(0, len(places) - 1)] * size + slots % size
        row_starts = torch.arange(self.case.rows, device=slots.device)[:, None] * self.case.cols
        return torch.where(slots < 0, slots, flat - row_starts)


class Bench:
    def __init__(self, device: str, peers: Path | None) -> None:
        self.device = torch.device(device)
        self.on_gpu = self.device.type == "cuda"
        if self.on_gpu and not torch.cuda.is_available():
            raise SystemExit("PyTorch sees no GPU; --device cpu times the CPU")
        self.clock = GraphClock(self.device) if self.on_gpu else Clock(self.device)
        self.native = NativePeers(peers) if peers and self.on_gpu else None

    def describe(self) -> dict[str, object]:
        source, destination = torch.zeros(2, COLD_BYTES, device=self.device)
        copy_us = self.clock.time_us(lambda x: torch.neg(x, out=destination), [source] * FEWEST_COPIES)
        return {
            "device": torch.cuda.get_device_name() if self.on_gpu else f"CPU, {torch.get_num_threads()} threads",
            "copy_bytes_per_us": 2 * source.nbytes / copy_us,
            "cprim": cprim.__version__,
            "torch": str(torch.__version__),
            "cub": self.native.cub_version if self.native else None,
        }

    def prepare(self, cases: list[Case]) -> list[Exception | None]:
        """Compiles the cases' kernels on all cores, and returns what went wrong for each."""
        sizes = [case.rows * case.cols * ITEM_BYTES[case.type] for case in cases]
        blank = torch.empty(max(sizes), dtype=torch.uint8, device=self.device)

        def prepare_one(case: Case, size: int) -> None:
            work = Workload(case, self.device)
            work.call_cprim(blank[:size].view(work.values.dtype).view(work.stored_shape(case.cols)), prepare_only=True)

        with ThreadPoolExecutor(os.cpu_count()) as pool:
            futures = [pool.submit(prepare_one, case, size) for case, size in zip(cases, sizes, strict=True)]
        return [future.exception() for future in futures]

    def _contenders(self, work: Workload) -> Iterator[tuple[str, Call | None, torch.Tensor]]:
        """Each one's name, its call if it can do the case, and where its indices go."""
        case = work.case
        yield "cprim", work.call_cprim, work.indices
        if not case.lengths:
            out = work.values, torch.empty_like(work.indices, dtype=torch.int64)  # it has no narrower indices
            yield "torch", lambda x: torch.topk(x, case.k, case.axis, sorted=case.order == "value", out=out), out[1]
        for whole_device in (False, True) if self.native else ():
            yield "cub", self.native.cub(case, work.values, work.indices, work.lengths, whole_device), work.indices

    def measure(self, case: Case) -> Result:
        result = Result()
        with result.noting_errors("cprim"):
            work, rows = Workload(case, self.device), make_rows(case, self.device)
            copies = work.copies_of(rows)
            for name, call, indices in self._contenders(work):
                if call is None:
                    continue
                with result.noting_errors(name):
                    indices.fill_(-2)
                    call(copies[0])
                    work.check(rows, indices, is_cprim=name == "cprim")
                    time_us = self.clock.time_us(call, copies)
                    result.times_us[name] = min(time_us, result.times_us.get(name, math.inf))
            if self.native:
                with result.noting_errors("floor"):
                    result.floor_us = self.clock.time_us(self.native.read_floor(case, work.indices), copies)
        return result

    def is_alive(self) -> bool:
        """A kernel's fault ends the CUDA context."""
        with contextlib.suppress(RuntimeError):
            return self.clock.time_us(torch.sum, [torch.ones(1, device=self.device)]) > 0
        return False
