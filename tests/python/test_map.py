"""cprim.transform and cprim.adjacent_difference."""

import ctypes

import ml_dtypes
import numpy as np
import pytest
import torch

import cprim
from kinds import KINDS, MUTABLE_KINDS
from oracle import assert_same_bits
from source_cases import CASES, WRITING_CASES, numbers
from tensors import DEVICES, needs_gpu

DTYPES = ["f2", "f4", "f8", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", ml_dtypes.bfloat16]
FLOAT = ctypes.POINTER(ctypes.c_float)


def on_gpu(kinds):
    return [kind for kind in kinds if kind.marks]


@ctypes.CFUNCTYPE(None, FLOAT, ctypes.POINTER(FLOAT), ctypes.c_void_p)
def a_times_2_plus_b(result, operands, data):
    result[0] = operands[0][0] * 2 + operands[1][0]


@ctypes.CFUNCTYPE(None, FLOAT, FLOAT, FLOAT, ctypes.c_void_p)
def ten_a_plus_b(result, a, b, data):
    result[0] = 10 * a[0] + b[0]


@pytest.mark.parametrize("kind", on_gpu(KINDS))
@pytest.mark.parametrize("case", CASES)
def test_source(kind, case):
    case(kind.make, kind.read)


@pytest.mark.parametrize("kind", on_gpu(MUTABLE_KINDS))
@pytest.mark.parametrize("case", WRITING_CASES)
def test_source_with_out(kind, case):
    case(kind.make, kind.read)


@needs_gpu
def test_a_compile_error_names_the_line():
    with pytest.raises(RuntimeError, match=r'source\(2\).*"oops"'):
        cprim.transform("float b = a;\nreturn oops;", torch.ones(3, device="cuda"))


def test_source_on_the_host_points_to_numpy():
    for call in (lambda x: cprim.transform("a + 1", x), lambda x: cprim.adjacent_difference(x, "a + b")):
        with pytest.raises(ValueError, match="only on a GPU.*NumPy"):
            call(np.ones(3))


def test_function_pointers_on_the_host():
    a, b = numbers("f4", 50), numbers("f4", 50, 1)
    assert_same_bits(cprim.transform(a_times_2_plus_b, a, b), a * 2 + b)
    assert_same_bits(cprim.transform(a_times_2_plus_b, 1.5, b), 3 + b)
    assert_same_bits(cprim.transform(a_times_2_plus_b, a[:1, None], b), a[0] * 2 + b)
    assert_same_bits(cprim.adjacent_difference(a, ten_a_plus_b), np.append(a[:1], 10 * a[1:] + a[:-1]))


@pytest.mark.parametrize("device", DEVICES)
def test_any_strides_give_the_same_result(device):
    op = "a * 2 + b" if device == "cuda" else a_times_2_plus_b
    a, b = torch.arange(60.0, device=device).reshape(6, 10).T, torch.arange(6.0, device=device).expand(10, 6)
    room = torch.zeros(10, 13, device=device)
    out = room[:, 1::2]
    assert cprim.transform(op, a, b, out=out) is out
    assert torch.equal(out, a * 2 + b) and not room[:, ::2].any()

    column, expected = room[:, 3], torch.diff(room[:, 3], prepend=room[:1, 0])
    assert torch.equal(cprim.adjacent_difference(column, out=column), expected)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("count", [0, 1, 2, 300_001])
def test_differences_are_numpys(dtype, count):
    x = (np.random.default_rng(0).random(count) * 120).astype(dtype)
    assert_same_bits(cprim.adjacent_difference(x), np.concatenate([x[:1], x[1:] - x[:-1]]))
    assert_same_bits(cprim.adjacent_difference(x, right=True), np.concatenate([x[:-1] - x[1:], x[-1:]]))


@pytest.mark.parametrize("kind", KINDS)
def test_differences_in_each_framework(kind):
    x = numbers("i4", 10_000)
    assert_same_bits(kind.read(cprim.adjacent_difference(kind.make(x))), np.diff(x, prepend=np.int32(0)))


def test_wide_integers_borrow_across_words():
    words = np.array([9, 1, 0, 0, 1], np.uint64)[1:].reshape(2, 2)  # and are not aligned to 16 bytes
    assert cprim.adjacent_difference(words, item_type="int128").tolist() == [[1, 0], [2**64 - 1, 0]]


def test_out_needs_only_the_alignment_of_its_elements():
    x = (1 << np.arange(7))[1:].reshape(3, 2)
    expected = np.diff(x, axis=0, prepend=0)
    assert cprim.adjacent_difference(x, out=x, item_type="int128") is x
    np.testing.assert_array_equal(x, expected)
    assert cprim.scan(x, out=x, item_type="int128").tolist() == [[2, 4], [8, 16], [32, 64]]


X = np.ones(4, np.float32)
OP = a_times_2_plus_b


@pytest.mark.parametrize(
    ("error", "words", "call"),
    [
        (TypeError, "at least one", lambda: cprim.transform(OP, 1, 2)),
        (TypeError, "C source", lambda: cprim.transform(lambda a: a, X)),
        (ValueError, "9 inputs", lambda: cprim.transform(OP, *[X] * 9)),
        (ValueError, r"input b has shape \(3,\)", lambda: cprim.transform(OP, X, X[:3])),
        (TypeError, "input b has type Tensor", lambda: cprim.transform(OP, X, torch.ones(4))),
        (TypeError, "input b has type str", lambda: cprim.transform(OP, X, "2")),
        (TypeError, "complex", lambda: cprim.transform(OP, X, 2j)),
        (TypeError, "complex", lambda: cprim.transform(OP, X, np.complex64(2j))),
        (ValueError, "64 bits", lambda: cprim.transform(OP, X, 1 << 64)),
        (ValueError, "64 bits", lambda: cprim.transform(OP, X, -(1 << 63) - 1)),
        (TypeError, "dtype is", lambda: cprim.transform(OP, X, X, dtype=complex)),
        (TypeError, "out has dtype float32", lambda: cprim.transform(OP, X, X, dtype="int8", out=X)),
        (ValueError, "out has shape", lambda: cprim.transform(OP, X, X, out=X[:3])),
        (ValueError, "needs out", lambda: cprim.transform(OP, X, X, out_item_type="pair")),
        (ValueError, "1 entries", lambda: cprim.transform(OP, X, X, item_type=("pair",))),
        (ValueError, "overlaps", lambda: cprim.adjacent_difference(X[1:], out=X[:3])),
        (ValueError, "2 dimensions", lambda: cprim.adjacent_difference(X.reshape(2, 2))),
        (ValueError, "has 8 bytes", lambda: cprim.adjacent_difference(X.reshape(2, 2), item_type="int128")),
        (ValueError, "cannot be subtracted", lambda: cprim.adjacent_difference(X.reshape(2, 2), item_type="pair")),
        (ValueError, "read-only", lambda: cprim.adjacent_difference(X, out=np.broadcast_to(X, 4))),
    ],
)
def test_bad_arguments(error, words, call):
    with pytest.raises(error, match=words):
        call()
    assert X.tolist() == [1] * 4
