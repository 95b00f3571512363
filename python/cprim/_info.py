"""What cprim can run on."""

from typing import NamedTuple

from cprim import _native

_CPU = -1


class Gpu(NamedTuple):
    """A usable GPU. Versions have CUDA's form: 13000 is 13.0."""

    device: int
    name: str
    multiprocessors: int
    architecture: int
    driver_version: int
    compiler_version: int
    memory_bytes: int
    kernels_compiled: int
    kernels_from_disk: int


class Info(NamedTuple):
    """`gpu_errors` says why a GPU, or any GPU at all, is missing from `gpus`."""

    version: str
    cpu_threads: int
    cache_directory: str | None
    gpus: list[Gpu]
    gpu_errors: list[str]


def info() -> Info:
    """Describes the library and the devices. It starts the CUDA driver, so do not fork afterwards."""
    gpus, errors = [], []
    try:
        count = _native.gpu_count()
    except RuntimeError as error:
        count = 0
        errors.append(str(error))
    for device in range(count):
        try:
            gpus.append(Gpu(device, *_native.describe(device)))
        except (RuntimeError, MemoryError) as error:
            errors.append(f"GPU {device}: {error}")
    return Info(_native.version, _native.describe(_CPU)[1], _native.cache_directory(), gpus, errors)
