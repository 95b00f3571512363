"""What the command computes and prints."""

import io
import os
import subprocess
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

TYPES = ["f2", "f4", "f8", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8"]
SAVE_BOTH = ["--values", "v.npy", "--indices", "i.npy"]


def random_array(shape, dtype="f4"):
    """Random bits: extremes, denormals and NaNs included."""
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    return np.frombuffer(np.random.default_rng(1).bytes(size), dtype).reshape(shape)


def best_positions(array, k, smallest=False):
    ranks = np.unique(array, return_inverse=True)[1].reshape(array.shape)
    return np.argsort(ranks if smallest else -ranks, kind="stable")[..., :k]


def check_saved(array, k, smallest=False):
    values, indices = np.load("v.npy"), np.load("i.npy")
    np.testing.assert_array_equal(indices, best_positions(array, k, smallest).astype(np.int64), strict=True)
    expected = np.take_along_axis(array, indices, -1).astype(array.dtype.newbyteorder("="))
    assert (values.dtype, values.shape, values.tobytes()) == (expected.dtype, expected.shape, expected.tobytes())


def table(done):
    heading, *lines = done.stdout.decode().splitlines()
    assert heading.split() == ["row", "index", "value"]
    return [line.split() for line in lines]


@pytest.mark.parametrize("smallest", [False, True])
@pytest.mark.parametrize("byte_order", "<>")
@pytest.mark.parametrize("code", TYPES)
def test_types(cprim, code, byte_order, smallest):
    array = random_array((3, 700), byte_order + code)
    np.save("x.npy", array)
    cprim("topk", "x.npy", "-k", 40, *SAVE_BOTH, *["--smallest"] * smallest)
    check_saved(array, 40, smallest)


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize(
    ("shape", "k"),
    [((9,), 9), ((4, 9), 1), ((2, 3, 4, 9), 3), ((2,) * 12, 1), ((1,) * 30 + (3, 5), 2), ((3, 300_000), 5000)]
    + [((0, 5), 3), ((4, 0), 0), ((0,), 0), ((2, 0, 3), 3), ((3, 5), 0)],
)
def test_shapes(cprim, shape, k, order):
    array = np.asarray(random_array(shape), order=order)
    np.save("x.npy", array)
    cprim("topk", "x.npy", "-k", k, *SAVE_BOTH)
    check_saved(array, k)

    printed = table(cprim("topk", "x.npy", "-k", k))
    expected = [
        [",".join(map(str, at[:-1])) or "0", str(position)] for at, position in np.ndenumerate(best_positions(array, k))
    ]
    assert [line[:2] for line in printed] == expected
    np.testing.assert_array_equal(np.float32([line[2] for line in printed]), np.load("v.npy").ravel())


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
def test_format_versions_through_pipes(cprim, version):
    array, sent = random_array((2, 400_000)), io.BytesIO()
    np.lib.format.write_array(sent, array, version)
    done = cprim("topk", "-", "-k", 3, "--indices", "-", input=sent.getvalue())
    np.testing.assert_array_equal(np.load(io.BytesIO(done.stdout)), best_positions(array, 3))


def test_printed_table(cprim):
    np.save("x.npy", np.float32([[0.1, 100, -0.0, np.nan, 0], [-np.inf, 1e30, 2.5, 2.5, 1e-7]]))
    assert cprim("topk", "x.npy", "-k", 4).stdout.decode().splitlines() == [
        "row  index  value",
        "0        3  nan",
        "0        1  100",
        "0        0  0.1",
        "0        2  -0",
        "1        1  1e+30",
        "1        2  2.5",
        "1        3  2.5",
        "1        4  1e-07",
    ]


@pytest.mark.parametrize("dtype", [*TYPES, ml_dtypes.bfloat16])
def test_printed_values_read_back(cprim, dtype):
    dtype = np.dtype(dtype)
    array = np.arange(2**16, dtype="u2").view(dtype) if dtype.itemsize == 2 else random_array((5000,), dtype)
    np.save("x.npy", array[:, None])
    lines = table(cprim("topk", "x.npy", "-k", 1, *["--bfloat16"] * (dtype == ml_dtypes.bfloat16)))
    read = np.array([(int if dtype.kind in "iu" else float)(line[2]) for line in lines], dtype)
    with np.errstate(invalid="ignore"):
        is_nan = np.isnan(array)
    assert np.isnan(read[is_nan]).all()
    assert read[~is_nan].tobytes() == array[~is_nan].tobytes()


def test_bfloat16_is_saved_as_it_came(cprim):
    np.save("x.npy", np.array([1, -2, 3.5], ml_dtypes.bfloat16))
    cprim("topk", "x.npy", "-k", 2, "--bfloat16", "--values", "v.npy")
    assert np.load("v.npy").view(ml_dtypes.bfloat16).tolist() == [3.5, 1]


def test_names_that_look_like_options(cprim):
    np.save("--help.npy", [1, 3, 2])
    Path("--help.npy").rename("--help")
    assert table(cprim("topk", "-k1", "--", "--help")) == [["0", "1", "3"]]


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize(("shape", "k"), [((2, 3, 3000), 20), ((0, 5), 3), ((3, 5), 0)])
def test_on_the_gpu(cprim, gpu, shape, k, order):
    array = np.asarray(random_array(shape), order=order)
    np.save("x.npy", array)
    cprim("topk", "x.npy", "-k", k, "--device", "gpu", *SAVE_BOTH, environment=gpu)
    check_saved(array, k)


@pytest.mark.parametrize(("device", "compiles"), [([], True), (["--device", "cpu"], False)])
def test_the_gpu_is_the_default(cprim, gpu, tmp_path, device, compiles):
    np.save("x.npy", np.float32([1, 3, 2]))
    done = cprim("topk", "x.npy", "-k", 1, *device, environment=gpu | {"CPRIM_CACHE_DIR": str(tmp_path / "cache")})
    assert table(done) == [["0", "1", "3"]]
    assert (tmp_path / "cache").exists() == compiles


def test_info_with_a_gpu(cprim, gpu):
    text = cprim("info", environment=gpu | {"CPRIM_CACHE_DIR": "/a\x1bb"}).stdout.decode()
    for part in "CPU: ", "GPU 0: ", "driver: CUDA 1", "compiler: NVRTC 1", "kernel cache: /a\\x1bb\n":
        assert part in text


def test_info_says_why_there_is_no_gpu(cprim):
    (line,) = (line for line in cprim("info").stdout.decode().splitlines() if line.startswith("GPU"))
    assert "NVIDIA driver" in line


def test_help_and_version(cprim):
    assert cprim("--help").stdout == cprim("topk", "-h").stdout
    assert b"--indices" in cprim("--help").stdout
    assert cprim("info").stdout.startswith(cprim("--version").stdout)


def test_demo_gives_one_answer_and_names_its_device(build, gpu):
    on_cpu = subprocess.check_output(build / "cprim_demo", env=os.environ | {"CUDA_VISIBLE_DEVICES": ""}, text=True)
    on_gpu = subprocess.check_output(build / "cprim_demo", env=os.environ | gpu, text=True)
    assert "on the CPU" in on_cpu
    assert "on the GPU" in on_gpu
    assert on_cpu[on_cpu.index("row 0:") :] == on_gpu[on_gpu.index("row 0:") :]
