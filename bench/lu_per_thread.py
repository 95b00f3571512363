"""The tables and calls of peers/lu_per_thread.cu."""

import ctypes
from pathlib import Path

import numpy as np
import torch

from lu_systems import Mechanism

POINTERS = ("plain", "const", "const restrict")


def _eliminate(filled: np.ndarray) -> np.ndarray:
    """Fills in a dense pattern, and returns Markowitz's order."""
    order, left = [], np.arange(len(filled))
    while len(left):
        rest = filled[np.ix_(left, left)]
        best = np.argmin((rest.sum(0) - 1) * (rest.sum(1) - 1))
        filled[np.ix_(left[rest[:, best]], left[rest[best]])] = True
        order.append(left[best])
        left = np.delete(left, best)
    return np.array(order)


def _tables(sums: list[tuple]) -> list[torch.Tensor]:
    targets, sources, divisors, lefts, rights = zip(*sums, strict=True)
    starts = np.cumsum([0, *map(len, lefts)])
    tables = targets, sources, divisors, starts, np.concatenate(lefts), np.concatenate(rights)
    return [torch.tensor(np.array(table, np.int32), device="cuda") for table in tables]


class PerThread:
    def __init__(self, library: Path, mechanism: Mechanism) -> None:
        self._function = ctypes.CDLL(str(library)).lu_per_thread
        self._function.argtypes = [ctypes.c_void_p, ctypes.c_int, ctypes.c_void_p]
        lu = mechanism.lu
        entries = np.full((lu.rows, lu.rows), -1)
        entries[mechanism.rows_of_entries, lu.indices] = np.arange(lu.nnz)
        filled = entries >= 0
        order = _eliminate(filled)
        filled, entries = filled[np.ix_(order, order)], entries[np.ix_(order, order)]
        slots, self.factor_size = np.cumsum(filled).reshape(filled.shape) - 1, int(filled.sum())

        def entry(i: int, j: int) -> tuple:
            k = np.flatnonzero((filled[i] & filled[:, j])[: min(i, j)])
            return slots[i, j], entries[i, j], slots[j, j] if j < i else -1, slots[i, k], slots[k, j]

        def unknown(i: int, backward: bool) -> tuple:
            k = np.flatnonzero(filled[i])
            k = k[k > i] if backward else k[k < i]
            return order[i], order[i], slots[i, i] if backward else -1, slots[i, k], order[k]

        self._factoring = _tables([entry(i, j) for i, j in np.argwhere(filled)])
        rows = range(lu.rows)
        self._solving = _tables([unknown(i, False) for i in rows] + [unknown(i, True) for i in reversed(rows)])

    def run(
        self,
        given: torch.Tensor,
        factors: torch.Tensor | None,
        out: torch.Tensor,
        systems: int,
        pointers: str = "const",
    ) -> None:
        """Factors the given values, or with `factors` solves for the given b. All are interleaved."""
        tables = self._factoring if factors is None else self._solving
        addresses = [0 if array is None else array.data_ptr() for array in (*tables, given, factors, out)]
        sizes = len(tables[0]), given.shape[1], self.factor_size, out.shape[1], systems, out.shape[2]
        call = np.array([*addresses, *sizes], np.int64)
        if error := self._function(call.ctypes.data, POINTERS.index(pointers), torch.cuda.current_stream().cuda_stream):
            raise RuntimeError(f"CUDA error {error}")
