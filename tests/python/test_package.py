"""The package as a whole: imports, info, threads and NVRTC."""

import importlib.metadata
import inspect
import os
import pickle
import pydoc
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import torch

import cprim
from oracle import assert_result, dense_topk, random_array
from tensors import DEVICES, HAS_GPU, from_torch, to_torch


def output_of(program):
    return subprocess.check_output([sys.executable, "-c", program], text=True).strip()


def test_import_loads_no_framework():
    program = "import cprim, sys; print({'numpy', 'torch', 'cupy', 'jax'} & set(sys.modules))"
    assert output_of(program) == "set()"


def test_submodules_load_when_named():
    assert output_of("import cprim; print(cprim.torch.topk.__module__, cprim.distributed.topk.__module__)") == (
        "cprim.torch cprim.distributed"
    )


DIRECT = [getattr(cprim, name) for name in cprim.__all__ if isinstance(getattr(cprim, name), cprim._native.Direct)]


@pytest.mark.parametrize("function", DIRECT, ids=repr)
def test_functions_of_the_extension_pass_for_python_ones(function):
    parameters = inspect.signature(function).parameters
    assert pickle.loads(pickle.dumps(function)) is function
    assert "prepare_only: bool = False" in pydoc.render_doc(function)
    assert function.__doc__.splitlines()[0] in pydoc.render_doc(cprim)

    x = np.arange(4.0)
    required = {name: 2 if name == "k" else x for name, each in parameters.items() if each.default is each.empty}
    defaults = {name: each.default for name, each in parameters.items()}
    np.testing.assert_equal(function(*required.values()), function(**defaults | required))
    for message, arguments, keywords in [
        ("missing", (), {"out": None}),
        ("multiple values", required.values(), required),
        ("unexpected keyword", required.values(), {"outs": None}),
        ("positional arguments? but", [x] * len(parameters), {}),
    ]:
        with pytest.raises(TypeError, match=f"{function.__name__}.*{message}"):
            function(*arguments, **keywords)


def test_info_lists_the_gpus_or_says_why_not():
    info = cprim.info()
    assert info.version == cprim.__version__
    assert info.cpu_threads >= 1
    assert [gpu.name for gpu in info.gpus] == [
        torch.cuda.get_device_name(at) for at in range(torch.cuda.device_count())
    ]
    assert bool(info.gpu_errors) != HAS_GPU


@pytest.mark.parametrize("program", sorted(Path(__file__).parent.glob("emulated_*.py")), ids=lambda path: path.stem)
def test_device_path_on_the_emulator(program, emulator, tmp_path):
    if not Path(emulator["CPRIM_NVRTC"]).exists():
        pytest.skip("the emulator is not built")
    environment = os.environ | emulator | {"CPRIM_CACHE_DIR": str(tmp_path)}
    subprocess.run([sys.executable, program], env=environment, check=True)


def test_nvrtc_is_found_by_name_in_its_wheel():
    try:
        importlib.metadata.version("nvidia-cuda-nvrtc")
    except importlib.metadata.PackageNotFoundError:
        pytest.skip("NVRTC's wheel is not installed")
    program = """
import ctypes, cprim._nvrtc
cprim._nvrtc.load_from_wheels()
nvrtc, program = ctypes.CDLL("libnvrtc.so.13"), ctypes.c_void_p()
assert nvrtc.nvrtcCreateProgram(ctypes.byref(program), b"__global__ void f() {}", None, 0, None, None) == 0
assert nvrtc.nvrtcCompileProgram(program, 0, None) == 0
print(*{line.split()[-1] for line in open("/proc/self/maps") if "libnvrtc" in line})
"""
    libraries = output_of(program).split()
    assert libraries and all("/site-packages/nvidia/" in library for library in libraries)


def test_other_threads_run_during_a_call():
    """With switching off, the second thread can move only while a call has given up the GIL."""
    x, go, moved = np.zeros((64, 1 << 16), np.float32), threading.Event(), threading.Event()
    thread = threading.Thread(target=lambda: go.wait() and moved.set())
    thread.start()
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        go.set()
        assert any(cprim.topk(x, 1) and moved.is_set() for _ in range(5000))
    finally:
        sys.setswitchinterval(interval)
        thread.join()


@pytest.mark.parametrize("device", DEVICES)
def test_many_threads_at_once(device):
    inputs = [random_array((4, 300), seed=seed) for seed in range(64)]
    with ThreadPoolExecutor(8) as pool:
        results = pool.map(lambda x: cprim.topk(to_torch(x, device), 10), inputs)
    for x, result in zip(inputs, results, strict=True):
        assert_result(result, dense_topk(x, 10), from_torch)
