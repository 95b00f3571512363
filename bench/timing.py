"""Microseconds per call, each call on its own copy of the input, none of it in cache."""

import statistics
import time
import timeit
from collections.abc import Callable, Sequence

import torch

COLD_BYTES = 200 << 20  # four times an H100's L2 cache
BYTES_PER_US = 3e6  # an H100's copy bandwidth
REPLAYS = 5
LONGEST_REPLAY_US = 5000  # slow calls need fewer copies
HOST_BATCH_US = 2000  # far more than it takes to read the clock

Call = Callable[[torch.Tensor], object]


class Clock:
    """Times calls on the CPU."""

    def __init__(self, device: torch.device) -> None:
        self._cache_filler = torch.zeros(COLD_BYTES // 4, device=device)

    def time_us(self, call: Call, copies: Sequence[torch.Tensor]) -> float:
        call(copies[0])  # loads its code
        once_us = self._elapsed_us(lambda: call(copies[0]))
        copies = copies[: max(1, int(LONGEST_REPLAY_US / once_us))]
        replay = self._record(lambda: [call(copy) for copy in copies])
        replay()
        return statistics.median(self._elapsed_us(replay) for _ in range(REPLAYS)) / len(copies)

    def _record(self, work: Callable[[], object]) -> Callable[[], object]:
        return work

    def _elapsed_us(self, work: Callable[[], object]) -> float:
        self._cache_filler.sum()
        start = time.perf_counter()
        work()
        return (time.perf_counter() - start) * 1e6


class GraphClock(Clock):
    """Times calls as they replay from one CUDA graph. It makes its own stream the current one."""

    def __init__(self, device: torch.device) -> None:
        torch.cuda.set_stream(torch.cuda.Stream(device))
        super().__init__(device)
        self._start, self._end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        self._pool = torch.cuda.graph_pool_handle()
        self._cache_filler.sum()  # loads the kernel
        self._keeps_pool_alive = self._record(self._cache_filler.sum)

    def _record(self, work: Callable[[], object]) -> Callable[[], object]:
        # Not torch.cuda.graph, which empties the allocator's cache every time.
        graph = torch.cuda.CUDAGraph()
        graph.capture_begin(pool=self._pool, capture_error_mode="relaxed")
        try:
            work()
        finally:
            graph.capture_end()
        return graph.replay

    def _elapsed_us(self, work: Callable[[], object]) -> float:
        for _ in range(3):  # also keeps the GPU busy while the host submits the work
            self._cache_filler.sum()
        self._start.record()
        work()
        self._end.record()
        self._end.synchronize()
        return self._start.elapsed_time(self._end) * 1e3


class EventClock:
    """Times one call between two events on the current stream, after a flush of the L2 cache."""

    REPEATS = 7

    def __init__(self) -> None:
        self._cache_filler = torch.zeros(COLD_BYTES // 4, device="cuda")
        self._start, self._end = (torch.cuda.Event(enable_timing=True) for _ in range(2))

    def time_us(self, call: Callable[[], object], restore: Callable[[], object] = lambda: None) -> float:
        """`restore` undoes a call that changes its input, and is not timed."""
        times = []
        for _ in range(1 + self.REPEATS):  # the first loads its code
            restore()
            for _ in range(2):  # also keeps the GPU busy while the host submits the call
                self._cache_filler.sum()
            self._start.record()
            call()
            self._end.record()
            self._end.synchronize()
            times.append(self._start.elapsed_time(self._end) * 1e3)
        return statistics.median(times[1:])


def host_us(call: Callable[[], object]) -> float:
    """The median time of a call on the CPU, with warm caches. Brief calls are timed many at once."""
    calls = max(1, int(HOST_BATCH_US / 1e6 / min(timeit.repeat(call, number=1, repeat=2))))
    return statistics.median(timeit.repeat(call, number=calls, repeat=REPLAYS)) / calls * 1e6
