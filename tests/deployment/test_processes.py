"""Threads, fork, a full GPU, and a driver or NVRTC that will not do."""

import os

import pytest

NVRTC = "emulator/libnvrtc.so.13"


def test_threads_and_streams_compile_each_kernel_once(client, cold, gpu, prepared):
    assert client(cold, "threads") == (len(list(prepared(gpu).iterdir())), 0, [])


def test_fork(client, warm):
    errors = client(warm, "fork").errors
    assert len(errors) == 5
    assert all("forked after CUDA had started" in error for error in errors)


def test_a_full_gpu(client, warm):
    errors = client(warm | {"CPRIM_EMULATOR_MEMORY_BYTES": 16 << 20}, "full").errors
    assert len(errors) == 2
    assert all(error.startswith("GPU 0 is out of memory: ") for error in errors)


@pytest.mark.parametrize("gpu", ["emulator"], indirect=True)
@pytest.mark.parametrize(
    ("variable", "bad", "good", "cause"),
    [
        ("CPRIM_EMULATOR_DRIVER_VERSION", 11080, 13000, "the NVIDIA driver is too old: it supports CUDA 11.8"),
        ("CPRIM_EMULATOR_DRIVER_VERSION", 12040, None, "NVRTC is 13.99, but the NVIDIA driver runs only code from"),
        ("CPRIM_EMULATOR_INIT_ERROR", 100, 0, "the NVIDIA driver did not start"),
        ("CPRIM_EMULATOR_INIT_ERROR", 3, 0, "was this process forked"),
        ("CPRIM_EMULATOR_ARCHITECTURE", 70, 90, "it is sm_70, and cprim needs sm_75"),
        ("CPRIM_EMULATOR_ARCHITECTURE", 130, 90, "NVRTC 13.99 is too old for GPU 0 (cprim emulator): it cannot"),
        ("CPRIM_EMULATOR_NVRTC_MAJOR", 11, 13, "NVRTC is too old: it is 11.99, and cprim needs 12.4"),
        ("CPRIM_NVRTC", "missing/libnvrtc.so", NVRTC, "NVRTC was not found (missing/libnvrtc.so"),
        ("CPRIM_NVRTC", "libm.so.6", NVRTC, "it lacks nvrtcVersion"),
    ],
)
def test_a_clear_error_and_then_work(client, warm, build, monkeypatch, variable, bad, good, cause):
    monkeypatch.chdir(build)
    repairs = [] if good is None else [f"{variable}={good}"]
    outcome = client(warm | {variable: bad}, "fail", *repairs)
    assert cause in outcome.errors[0]
    assert outcome.from_disk == len(repairs)


@pytest.mark.parametrize("gpu", ["emulator"], indirect=True)
def test_a_failed_compilation_is_tried_again(client, cold, cache):
    outcome = client(cold | {"PATH": cache}, "fail", f"PATH={os.environ['PATH']}")  # the emulator finds no compiler
    assert outcome.errors[0].startswith("NVRTC could not compile")
    assert outcome.compiled == 1


@pytest.mark.parametrize("gpu", ["emulator"], indirect=True)
def test_a_driver_that_offers_only_what_is_promised(client, warm):
    limits = {"CPRIM_EMULATOR_POOLS": 0, "CPRIM_EMULATOR_POINTER_ATTRIBUTES": 3}
    in_capture, after_fault = client(warm | limits, "trouble").errors
    assert in_capture.startswith("GPU 0 has no memory pools, so a captured call needs")
    assert after_fault.endswith("(CUDA error 700)")


@pytest.mark.parametrize("gpu", ["emulator"], indirect=True)
def test_an_empty_variable_counts_as_unset(client, warm):
    assert client(warm | {"CPRIM_NVRTC": ""}, "select").from_disk == 1


def test_no_driver(client, tmp_path):
    (tmp_path / "libcuda.so.1").touch()  # hides a real one
    assert client({"LD_LIBRARY_PATH": tmp_path}, "fail").errors[0].startswith("no NVIDIA driver was found")


def test_a_driver_without_the_calls(client, tmp_path, build):
    (tmp_path / "libcuda.so.1").symlink_to(build / NVRTC)
    assert "driver is too old: it lacks cu" in client({"LD_LIBRARY_PATH": tmp_path}, "fail").errors[0]
