"""Batches for the LU benchmarks, and the check of their solutions."""

from pathlib import Path

import numpy as np
import scipy.io
import scipy.sparse

import cprim

DISTINCT = 128  # systems, which a batch repeats; every width divides it
SCALING = 10  # orders of magnitude, where rows are scaled


class Mechanism:
    """A pattern with the values of I / step - J, for a Jacobian whose columns conserve mass and whose
    lifetimes span `stiffness` orders of magnitude. Its rows are scaled over `scaling` orders."""

    def __init__(self, name: str, matrix: scipy.sparse.sparray, stiffness: int = 12, scaling: int = 0) -> None:
        self.name = name
        self.lu = cprim.SparseLU(matrix.astype(bool) + scipy.sparse.eye_array(matrix.shape[0], dtype=bool))
        self.rows_of_entries = np.repeat(np.arange(self.lu.rows), np.diff(self.lu.indptr))
        random, columns = np.random.default_rng(0), self.lu.indices
        on_diagonal = self.rows_of_entries == columns
        yields = random.random((DISTINCT, self.lu.nnz)) / np.bincount(columns)[columns]
        rates = 10 ** random.uniform(-stiffness / 2, stiffness / 2, (DISTINCT, self.lu.rows))
        self.values = np.where(on_diagonal, 1, -yields) * rates[:, columns] + 1e-2 * on_diagonal
        self.b = random.uniform(-1, 1, (DISTINCT, self.lu.rows))
        scales = 10 ** random.uniform(-scaling / 2, scaling / 2, self.b.shape)
        self.values *= scales[:, self.rows_of_entries]
        self.b *= scales

    def dense(self, count: int) -> np.ndarray:
        matrices = np.zeros((count, self.lu.rows, self.lu.rows))
        matrices[:, self.rows_of_entries, self.lu.indices] = self.values[:count]
        return matrices

    def backward_error(self, x: np.ndarray) -> float:
        """The largest |b - A x| / (|A| |x| + |b|) over the rows of `x`, whose first is a repeat of system 0."""
        dense, b = self.dense(len(x)).astype(np.longdouble), self.b[: len(x), :, None]
        error = float((np.abs(b - dense @ x[..., None]) / (np.abs(dense) @ np.abs(x[..., None]) + np.abs(b))).max())
        if not error < (1e-8 if x.dtype == np.float64 else 3e-4):  # half the digits
            raise AssertionError(f"a solution of {self.name} has a backward error of {error}")
        return error


def read_mechanisms(folder: Path, **orders: int) -> list[Mechanism]:
    mechanisms = [Mechanism(path.stem, scipy.io.mmread(path), **orders) for path in folder.glob("*.mtx")]
    if not mechanisms:
        raise SystemExit(f"{folder} has no .mtx file")
    return sorted(mechanisms, key=lambda mechanism: mechanism.lu.rows)


def batch_of(distinct, systems: int, width: int):
    """Repeats the rows of a NumPy array or a tensor, system by system or interleaved."""
    groups = distinct if width == 1 else distinct.reshape(-1, width, distinct.shape[1]).swapaxes(1, 2)
    repeated = groups[np.arange(-(-systems // width)) % len(groups)]
    return np.ascontiguousarray(repeated) if isinstance(repeated, np.ndarray) else repeated.contiguous()


def late_solutions(x, systems: int, width: int):
    """A few solutions from the last repeat of the distinct systems."""
    first = (systems - 1) // DISTINCT * DISTINCT
    count = min(4, systems - first)
    return x[first : first + count] if width == 1 else x[first // width, :, :count].T


def text_of(cell: object) -> str:
    return f"{cell:.{0 if cell >= 100 else 1}f}" if isinstance(cell, float) else str(cell)


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(text_of, cells)), "|", flush=True)


def print_heading(*cells: str) -> None:
    print()
    print_row(*cells)
    print("|---" * len(cells) + "|")
