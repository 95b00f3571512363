"""What the tests of built programs share."""

import os
import subprocess
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def build():
    """The CMake build folder, as `make test` leaves it."""
    return Path(os.environ.get("CPRIM_BUILD", Path(__file__).parents[1] / "build")).resolve()


@pytest.fixture(scope="session")
def emulator(build):
    """Environment variables that put the emulator in place of the driver and NVRTC."""
    return {"LD_LIBRARY_PATH": str(build / "emulator"), "CPRIM_NVRTC": str(build / "emulator/libnvrtc.so.13")}


@pytest.fixture(scope="session")
def has_gpu(build):
    return b"multiprocessors" in subprocess.check_output([build / "cprim", "info"])


@pytest.fixture(params=["emulator", "gpu"])
def gpu(request, emulator, has_gpu):
    """Environment variables under which GPU 0 works: once emulated, and once real."""
    if request.param == "gpu" and not has_gpu:
        pytest.skip("no GPU")
    return emulator if request.param == "emulator" else {}
