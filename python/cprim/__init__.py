"""GPU parallel primitives for NumPy, PyTorch, CuPy and JAX arrays.

`cprim.torch` and `cprim.distributed` import PyTorch, so they load only when they are used.
"""

import importlib
from typing import TYPE_CHECKING

from cprim._copy import batch_copy
from cprim._info import Gpu, Info, info
from cprim._lu import Factors, Solution, SparseLU
from cprim._map import adjacent_difference, transform
from cprim._native import version as __version__
from cprim._runs import non_trivial_runs, reduce_by_key, run_length_encode
from cprim._scan import reduce, scan
from cprim._sort import argsort, merge, merge_sort, sort
from cprim._source import Source
from cprim._topk import TopK, kth_value, topk

__all__ = [
    "Factors",
    "Gpu",
    "Info",
    "Solution",
    "Source",
    "SparseLU",
    "TopK",
    "__version__",
    "adjacent_difference",
    "argsort",
    "batch_copy",
    "info",
    "kth_value",
    "merge",
    "merge_sort",
    "non_trivial_runs",
    "reduce",
    "reduce_by_key",
    "run_length_encode",
    "scan",
    "sort",
    "topk",
    "transform",
]

if TYPE_CHECKING:
    from cprim import distributed as distributed
    from cprim import torch as torch
else:

    def __getattr__(name):
        if name not in ("torch", "distributed"):
            raise AttributeError(f"module 'cprim' has no attribute {name!r}")
        return importlib.import_module(f"cprim.{name}")
