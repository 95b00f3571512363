"""The real NVRTC, with the stand-in driver."""

import os
import re
import subprocess
from pathlib import Path

import pytest


@pytest.fixture
def run(build, cache):
    """Compiles a few kernels, optionally through another program."""
    toolkit = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda"))
    if not os.environ.get("CPRIM_NVRTC") and not any(toolkit.glob("lib64/libnvrtc.so.*")):
        pytest.skip("no NVRTC")
    program = build / "deployment_client"
    libraries = subprocess.check_output(["ldd", program], text=True)
    folders = [str(Path(library).parent) for library in re.findall(r"=> (/\S+)", libraries)]
    loader = re.search(r"/\S*ld-linux\S*", libraries)[0]
    path = ":".join([str(build / "emulator/driver_only"), *folders])

    def compile_with(*loader_options, **variables):
        environment = os.environ | {"LD_LIBRARY_PATH": path, "CPRIM_CACHE_DIR": str(cache)} | variables
        subprocess.run([loader, *loader_options, program, "compile"], env=environment, check=True)
        return len(list(cache.iterdir()))

    return compile_with


def test_a_toolkit_that_is_on_no_search_path_finds_its_built_ins(run):
    assert run("--inhibit-cache") == 1


def test_a_gpu_that_is_newer_than_nvrtc_runs_the_code_of_the_first_of_its_family(run):
    assert run(CPRIM_EMULATOR_ARCHITECTURE="129") == 1
    assert run(CPRIM_EMULATOR_ARCHITECTURE="120") == 1
