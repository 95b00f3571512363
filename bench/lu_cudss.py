"""NVIDIA's cuDSS 1, as a uniform batch without pivoting: `pip install nvidia-cudss-cu13`."""

import ctypes
from ctypes import byref, c_int, c_int64, c_size_t, c_void_p
from pathlib import Path

import torch

import cprim

# From cudss_data_types.h and library_types.h.
MATCHING_ALG, PIVOT_TYPE, UBATCH_SIZE = 3, 7, 18
NO_MATCHING, NO_PIVOTING = 0, 1
ANALYSIS, FACTORIZATION, REFACTORIZATION, SOLVE = 0x3, 0x4, 0x8, 0x3F0
F64, I32 = 1, 10
SETTINGS = {MATCHING_ALG: NO_MATCHING, PIVOT_TYPE: NO_PIVOTING}


class Cudss:
    """Analyses and factors a batch that lies system by system. It runs on the default stream."""

    def __init__(self, library: Path, lu: cprim.SparseLU, values: torch.Tensor, b: torch.Tensor, x: torch.Tensor):
        self._library = ctypes.CDLL(str(library))
        self._pattern = [torch.tensor(array, dtype=torch.int32, device="cuda") for array in (lu.indptr, lu.indices)]
        self._handle, self._config, self._data, *self._matrices = (c_void_p() for _ in range(6))
        self._call("Create", byref(self._handle))
        self._call("ConfigCreate", byref(self._config))
        self._call("DataCreate", self._handle, byref(self._data))
        for setting, value in (SETTINGS | {UBATCH_SIZE: len(values)}).items():
            self._call("ConfigSet", self._config, setting, byref(c_int(value)), c_size_t(4))

        rows = c_int64(lu.rows)
        indptr, indices, *arrays = (c_void_p(array.data_ptr()) for array in (*self._pattern, values, x, b))
        csr = rows, rows, c_int64(lu.nnz), indptr, None, indices, arrays[0], I32, I32, F64, 0, 0, 0
        self._call("MatrixCreateCsr", byref(self._matrices[0]), *csr)
        for matrix, array in zip(self._matrices[1:], arrays[1:], strict=True):
            self._call("MatrixCreateDn", byref(matrix), rows, c_int64(1), rows, array, F64, 0)
        self.run(ANALYSIS)
        self.run(FACTORIZATION)

    def run(self, phase: int) -> None:
        self._call("Execute", self._handle, phase, self._config, self._data, *self._matrices)

    def close(self) -> None:
        for matrix in self._matrices:
            self._call("MatrixDestroy", matrix)
        self._call("DataDestroy", self._handle, self._data)
        self._call("ConfigDestroy", self._config)
        self._call("Destroy", self._handle)

    def _call(self, name: str, *arguments: object) -> None:
        if status := getattr(self._library, f"cudss{name}")(*arguments):
            raise RuntimeError(f"cudss{name} returned {status}")
