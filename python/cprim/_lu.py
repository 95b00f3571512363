"""Batched sparse LU. The extension checks the arrays and does the work."""

import array
import importlib
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple

from cprim import _native
from cprim._frameworks import FRAMEWORKS
from cprim._topk import Array

_CPU = -1
_LISTS = list, tuple


class Solution(NamedTuple, Generic[Array]):
    x: Array
    info: Array


class _Analyses(dict[int, object]):
    """A pattern's analysis for each device, made at first use."""

    def __init__(self, indptr: bytes, indices: bytes, base: int) -> None:
        self.pattern = indptr, indices, base
        self[_CPU], self.factor_size, self.slots = _native.lu_analyse(_CPU, *self.pattern)

    def __missing__(self, device: int) -> object:
        return self.setdefault(device, _native.lu_analyse(device, *self.pattern)[0])

    def __reduce__(self) -> tuple[Any, ...]:
        return _Analyses, self.pattern


class SparseLU:
    """An analysed sparsity pattern, for LU factors without pivoting of any number of systems that share it.

    Give `indptr` and `indices` of a square CSR pattern, which count from 0 or both from 1, or a scipy.sparse matrix.
    `values_of` takes a matrix's values in the order of the pattern.
    """

    def __init__(self, indptr: Any, indices: Any = None) -> None:
        if indices is None:
            csr = _csr_of(indptr)
            indptr, indices = csr.indptr, csr.indices
        starts, columns = _integers("indptr", indptr), _integers("indices", indices)
        if not starts or starts[0] not in (0, 1):
            raise ValueError(f"indptr must start with 0 or 1, but starts with {starts[0] if starts else 'nothing'}")
        self.rows, self.nnz = len(starts) - 1, starts[-1] - starts[0]
        if self.nnz != len(columns):
            raise ValueError(f"indices has {len(columns)} entries, but indptr counts {self.nnz}")
        self._analyses = _Analyses(starts.tobytes(), columns.tobytes(), starts[0])
        self.factor_size = self._analyses.factor_size

    def __repr__(self) -> str:
        return f"<SparseLU of {self.rows} rows and {self.nnz} entries, {self.factor_size} in its factors>"

    @property
    def indptr(self) -> Any:
        """A NumPy array that counts from 0, like `indices` and `slots`."""
        return self._from_zero(self._analyses.pattern[0])

    @property
    def indices(self) -> Any:
        return self._from_zero(self._analyses.pattern[1])

    @property
    def slots(self) -> Any:
        """Where each entry lies among a system's `factor_size` factors."""
        return self._from_zero(self._analyses.slots)

    def values_of(self, matrix: Any) -> Any:
        """A scipy.sparse matrix's values as a NumPy array in the order of `indices`, with 0 where it stores none.

        Its own `data` is not safe to use: SciPy sorts that in place, and drops zeros from it, as it sees fit.
        """
        numpy, csr = importlib.import_module("numpy"), _csr_of(matrix).copy()
        if csr.shape[0] != self.rows:
            raise ValueError(f"the matrix has {csr.shape[0]} rows, but the pattern has {self.rows}")
        csr.sum_duplicates()
        csr.eliminate_zeros()
        own, given = (
            numpy.repeat(numpy.arange(self.rows), numpy.diff(each.indptr)) * self.rows + each.indices
            for each in (self, csr)
        )
        _, places, found = numpy.intersect1d(own, given, assume_unique=True, return_indices=True)
        if len(found) < len(given):
            row, column = divmod(numpy.delete(given, found)[0], self.rows)
            raise ValueError(f"the matrix has a value in row {row} and column {column}, which is outside the pattern")
        values = numpy.zeros(self.nnz, "float32" if csr.dtype == "float32" else numpy.result_type(csr.dtype, float))
        values[places] = csr.data[found]
        return values

    def factor(
        self,
        values: Array,
        *,
        out: "Array | Factors[Array] | None" = None,
        assembled: bool = False,
        alpha: Any = 0.0,
        beta: float = 1.0,
        mass: Any = None,
        growth_limit: float | None = None,
        systems: int | None = None,
        info: Any = None,
        prepare_only: bool = False,
    ) -> "Factors[Array]":
        """Factors `alpha * diag(mass) + beta * A` for each system.

        values: A, float32 or float64, with shape (systems, nnz), or interleaved as (groups, nnz, width).
        out: where the factors go: an array with `factor_size` in place of nnz, or earlier Factors to reuse.
        assembled: `values` has the factors' shape, with each entry in its slot. It may then be `out` too.
        alpha, beta, mass: 0, 1 and all ones by default. `alpha` may have one number per system.
        growth_limit: how much growth a small pivot may cause; 2**26 for float64 and 2**12 for float32 by default.
        systems: how many there are, if the last interleaved group is not full.
        info: an int32 array to write `info` to.
        prepare_only: only load the kernel. The Factors are then unset, and good only for preparing `solve`.
        """
        options = assembled, alpha, beta, mass, growth_limit, systems, prepare_only
        info, data = self._factor(values, out, ..., None, info, options)
        if isinstance(out, Factors) and out.lu is self and out.info is info:
            return out
        return Factors(self, data, info)

    def factor_solve(
        self,
        values: Array,
        b: Array,
        *,
        out: Array | None = None,
        factors: "Array | Factors[Array] | None" = None,
        assembled: bool = False,
        alpha: Any = 0.0,
        beta: float = 1.0,
        mass: Any = None,
        growth_limit: float | None = None,
        systems: int | None = None,
        info: Any = None,
        prepare_only: bool = False,
    ) -> Solution[Array]:
        """Factors and solves in one pass. The factors are written only if an array or earlier Factors are given.

        `b` and `out` are as in `Factors.solve`, and the other keywords as in `factor`. With `prepare_only`, both
        results are None.
        """
        options = assembled, alpha, beta, mass, growth_limit, systems, prepare_only
        results: Any = self._factor(values, factors, _exact(b), out, info, options) or (None, None)
        return Solution(results[0], results[1])

    def _factor(self, values: Any, factors: Any, b: Any, x: Any, info: Any, options: tuple[Any, ...]) -> Any:
        """Keywords would cost a tenth of a small call."""
        assembled, alpha, beta, mass, growth_limit, systems, prepare_only = options
        if isinstance(factors, Factors):
            factors, info = factors.data, factors.info if info is None else info
        if type(alpha) is not float or mass is not None:
            alpha, mass = _exact(alpha), _exact(mass)
        size = self.factor_size if assembled else self.nnz
        # fmt: off
        return _native.lu_run(FRAMEWORKS[type(values)], self._analyses, prepare_only, self.rows, systems, factors, b, x,
                              info, values, size, assembled, alpha, beta, mass, growth_limit)
        # fmt: on

    def _from_zero(self, integers: bytes) -> Any:
        return importlib.import_module("numpy").frombuffer(integers, "int64") - self._analyses.pattern[2]


@dataclass(frozen=True, eq=False)
class Factors(Generic[Array]):
    """The factors of a batch. `info` is 0 for each good system, and else the row, from 1, whose pivot failed."""

    lu: SparseLU
    data: Array
    info: Array

    def solve(self, b: Array, *, out: Array | None = None, info: Any = None, prepare_only: bool = False) -> Array:
        """Returns x in the shape of `b`, with NaN for each system that failed. `out` may be `b` itself.

        `b` has shape (systems, rows), or (systems, sides, rows) for several right-hand sides. Where the factors are
        interleaved, it has (groups, rows, width) or (groups, sides, rows, width). `prepare_only` only loads the kernel,
        and returns None. `info` is an int32 array, such as the factors' own. Where a solution fails its check, and is
        NaN although no pivot failed, it gets a row that this misses; the rest of it stays as it is.
        """
        framework, lu = FRAMEWORKS[type(self.data)], self.lu
        x: Any = _native.lu_run(
            framework, lu._analyses, prepare_only, lu.rows, self.info, self.data, _exact(b), out, info
        )
        solution: Array = x[0] if type(x) is tuple else x
        return solution


def _csr_of(matrix: Any) -> Any:
    if not hasattr(matrix, "tocsr"):
        raise TypeError(f"the matrix has type {type(matrix).__name__}, but must be a scipy.sparse matrix")
    if len(matrix.shape) != 2 or matrix.shape[0] != matrix.shape[1]:
        raise ValueError(f"the matrix has shape {matrix.shape}, but must be square")
    return matrix.tocsr()


def _integers(name: str, numbers: Any) -> "array.array[int]":
    try:
        return array.array("q", iter(numbers.tolist() if hasattr(numbers, "tolist") else numbers))
    except TypeError as error:
        raise TypeError(f"{name} must be a one-dimensional array or list of integers: {error}") from None
    except OverflowError:
        raise ValueError(f"{name} holds a number that does not fit in 64 bits") from None


def _exact(numbers: Any) -> Any:
    """PyTorch would round a list to float32."""
    if isinstance(numbers, _LISTS):
        numbers = importlib.import_module("numpy").array(numbers)
        return numbers.astype("float64") if numbers.dtype.kind in "biu" else numbers
    return numbers
