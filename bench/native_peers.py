"""CUB and the read floor, from the libraries that bench/peers/build makes."""

import ctypes
from pathlib import Path

import torch

from cases import Case
from timing import Call

CUB_TYPES = ("f32", "f16", "bf16")
NOT_SUPPORTED = 801  # cudaErrorNotSupported


class _CubCall(ctypes.Structure):
    """`struct call` of cub_topk.cu."""

    _fields_ = (
        *((name, ctypes.c_void_p) for name in ("input", "values", "indices", "lengths", "scratch")),
        ("scratch_bytes", ctypes.c_size_t),
        ("stream", ctypes.c_void_p),
        *((name, ctypes.c_int64) for name in ("rows", "cols", "k")),
        ("type", ctypes.c_int),
        ("sorted", ctypes.c_bool),
        ("whole_device", ctypes.c_bool),
    )


def _check(error: int) -> None:
    if error:
        raise RuntimeError(f"CUDA error {error}")


class NativePeers:
    def __init__(self, folder: Path) -> None:
        self._library = ctypes.CDLL(str(folder.resolve() / "libcub_topk.so"))
        self._read_floor = ctypes.CDLL(str(folder.resolve() / "libread_floor.so")).read_floor
        self._library.cub_topk.argtypes = [ctypes.POINTER(_CubCall)]
        self._read_floor.argtypes = [ctypes.c_void_p, ctypes.c_size_t, ctypes.c_void_p, ctypes.c_void_p]
        version = self._library.cub_version()
        self.cub_version = f"{version // 100000}.{version // 100 % 1000}.{version % 100}"

    def read_floor(self, case: Case, sink: torch.Tensor) -> Call:
        stream = torch.cuda.current_stream().cuda_stream
        return lambda x: _check(self._read_floor(x.data_ptr(), case.read_bytes, sink.data_ptr(), stream))

    def cub(
        self, case: Case, values: torch.Tensor, indices: torch.Tensor, lengths: torch.Tensor | None, whole_device: bool
    ) -> Call | None:
        """DeviceTopK if `whole_device`, else DeviceBatchedTopK. None where it cannot do the case."""
        if case.type not in CUB_TYPES or case.axis != -1:
            return None
        arguments = _CubCall(
            values=values.data_ptr(),
            indices=indices.data_ptr(),
            lengths=None if lengths is None else lengths.data_ptr(),
            stream=torch.cuda.current_stream().cuda_stream,
            rows=case.rows,
            cols=case.cols,
            k=case.k,
            type=CUB_TYPES.index(case.type),
            sorted=case.order == "value",
            whole_device=whole_device,
        )
        error = self._library.cub_topk(arguments)
        if error == NOT_SUPPORTED:
            return None
        _check(error)
        scratch = torch.empty(max(arguments.scratch_bytes, 1), dtype=torch.uint8, device=values.device)

        def call(x: torch.Tensor) -> None:
            arguments.input, arguments.scratch = x.data_ptr(), scratch.data_ptr()
            _check(self._library.cub_topk(arguments))

        return call
