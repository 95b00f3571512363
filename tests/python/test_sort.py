"""cprim.sort, cprim.argsort, cprim.merge and cprim.merge_sort."""

import ctypes

import ml_dtypes
import numpy as np
import pytest
import torch

import cprim
from kinds import KINDS, MUTABLE_KINDS
from oracle import assert_same_bits
from standard_array import StandardArray
from tensors import DEVICES, from_torch, needs_gpu, to_torch

DTYPES = ["f2", "f4", "f8", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", ml_dtypes.bfloat16]
INT = ctypes.POINTER(ctypes.c_int32)


@ctypes.CFUNCTYPE(ctypes.c_bool, INT, INT, ctypes.c_void_p)
def lesser_last_digit(a, b, data):
    return a[0] % 10 < b[0] % 10


def ties(shape, dtype="i4", seed=0):
    keys = np.random.default_rng(seed).integers(0, 100, shape).astype(dtype)
    if keys.dtype.kind not in "iu":
        keys.flat[::7] = np.resize(np.array([np.nan, -0.0, -np.inf, -np.nan, 0.0, -3], dtype), keys.flat[::7].size)
    return keys


def stable_order(keys, descending=False, axis=-1):
    ranks = np.unique(keys.astype("f8"), return_inverse=True)[1].reshape(keys.shape)
    return np.argsort(-ranks if descending else ranks, axis, kind="stable")


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("dtype", DTYPES)
def test_every_type_in_both_directions(device, dtype):
    keys = ties(1000, dtype)
    order = stable_order(keys)
    assert_same_bits(from_torch(cprim.sort(to_torch(keys, device))), keys[order])
    indices = cprim.argsort(to_torch(keys, device), descending=True)
    assert_same_bits(from_torch(indices), stable_order(keys, descending=True))


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_array(kind):
    keys, values = ties(40_000, "f4"), ties((40_000, 3), "i2", 1)
    order = stable_order(keys)
    given = kind.make(keys)
    result = cprim.sort(given, kind.make(values))
    assert type(result[0]) is type(given)
    assert_same_bits(kind.read(given), keys)
    assert_same_bits(kind.read(result[0]), keys[order])
    assert_same_bits(kind.read(result[1]), values[order])
    np.testing.assert_array_equal(kind.read(cprim.argsort(given)), order)
    assert_same_bits(kind.read(cprim.merge_sort(given)), keys[order])
    halves = (cprim.sort(half) for half in (given[:999], given[999:]))
    assert_same_bits(kind.read(cprim.merge(*halves)), keys[order])


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("dim", [0, 1, -2, 2])
def test_any_dimension(kind, dim):
    keys, values = ties((5, 6, 7)), ties((5, 6, 7, 2), seed=1)
    order = stable_order(keys, axis=dim)
    sorted_keys, indices = cprim.argsort(kind.make(keys), dim=dim, return_keys=True, index_dtype="int32")
    assert_same_bits(kind.read(indices), order.astype("i4"))
    assert_same_bits(kind.read(sorted_keys), np.sort(keys, dim))
    moved = cprim.sort(kind.make(keys), values, dim=dim)[1]
    assert_same_bits(kind.read(moved), np.take_along_axis(values, order[..., None], dim % 3))


def test_a_dimension_of_an_array_that_has_only_the_standard():
    keys = ties((6, 6))
    sorted_keys, indices = cprim.argsort(StandardArray(keys), dim=0, return_keys=True)
    assert_same_bits(sorted_keys.array, np.sort(keys, 0))
    assert_same_bits(indices.array, stable_order(keys, axis=0))


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("descending", [False, True])
@pytest.mark.parametrize("shape", [(3, 101), (40_000,)])
def test_sorted_reversed_and_narrow_keys_on_the_cpu(dtype, descending, shape):
    mixed = ties(shape, dtype)
    if mixed.dtype.kind in "iu":
        mixed = (mixed.astype("i8") * 613 - (30_000 if mixed.dtype.kind == "i" else 0)).astype(dtype)
    rising = np.take_along_axis(mixed, stable_order(mixed), -1)
    distinct = np.broadcast_to(np.arange(101).astype(dtype), (3, 101))
    runs = [np.concatenate([rising[..., first::count] for first in range(count)], -1) for count in (2, 3, 8, 9)]
    nearly = [np.roll(rising, -1, -1), *runs, *(keys[..., ::-1] for keys in runs)]
    for keys in (mixed, rising, rising[..., ::-1], *nearly, distinct, distinct[:, ::-1]):
        order = stable_order(keys, descending)
        expected = np.take_along_axis(keys, order, -1)
        assert_same_bits(cprim.argsort(keys, descending=descending), order)
        assert_same_bits(cprim.argsort(keys, descending=descending, index_dtype="int32"), order.astype("i4"))
        assert_same_bits(cprim.sort(keys, descending=descending), expected)
        pair = keys.copy(), np.indices(keys.shape)[-1].copy()
        cprim.sort(*pair, descending=descending, out=pair)
        assert_same_bits(pair[0], expected)
        assert_same_bits(pair[1], order)


@pytest.mark.parametrize("kind", KINDS)
def test_segments(kind):
    keys, offsets = ties(30_000), [5, 5, 8, 300, 29_000]
    order = np.arange(len(keys))
    for begin, end in zip(offsets, offsets[1:], strict=False):
        order[begin:end] = begin + stable_order(keys[begin:end])
    np.testing.assert_array_equal(kind.read(cprim.argsort(kind.make(keys), offsets=offsets)), order)
    assert_same_bits(kind.read(cprim.sort(kind.make(keys), offsets=np.array(offsets))), keys[order])


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(("begin", "end"), [(0, 0), (3, 3), (2, 5), (4, None)])
def test_bit_ranges(device, begin, end):
    keys = ties(500)
    order = stable_order(keys % (1 << (16 if end is None else end)) >> begin)
    assert_same_bits(from_torch(cprim.sort(to_torch(keys, device), begin_bit=begin, end_bit=end)), keys[order])


@pytest.mark.parametrize("kind", MUTABLE_KINDS)
def test_out_and_in_place(kind):
    keys, values = ties((4, 50)), ties((4, 50), seed=1)
    order = stable_order(keys)
    given, wide = kind.make(keys), kind.make(np.zeros((4, 100), "i4"))
    assert cprim.sort(given, kind.make(values), out=(given, wide[:, ::2]))[0] is given
    assert_same_bits(kind.read(given), np.sort(keys))
    np.testing.assert_array_equal(kind.read(wide)[:, ::2], np.take_along_axis(values, order, -1))
    assert not kind.read(wide)[:, 1::2].any()
    assert cprim.argsort(kind.make(keys), dim=0, return_keys=True, out=[None, given])[1] is given
    assert cprim.argsort(kind.make(keys), dim=0, out=given) is given
    np.testing.assert_array_equal(kind.read(given), stable_order(keys, axis=0))


def test_awkward_inputs_sort_like_clean_ones():
    keys = ties((30, 40), "f8")
    misaligned = np.frombuffer(b"x" + keys.tobytes(), "f8", offset=1).reshape(keys.shape)
    for awkward in (np.asfortranarray(keys), keys[::-1, ::-1].copy()[::-1, ::-1], misaligned):
        assert_same_bits(cprim.argsort(awkward), stable_order(keys))
        assert_same_bits(cprim.sort(keys, awkward)[1], cprim.sort(keys))


def test_an_out_that_is_aligned_only_to_its_elements():
    words = ties((50, 2), "i8")
    out = np.zeros(words.size + 1, "i8")[1:].reshape(words.shape)
    assert cprim.merge_sort(words, item_type="int128", out=out) is out
    assert_same_bits(out, words[np.lexsort(words.T)])


@pytest.mark.parametrize("shape", [(0,), (0, 3), (3, 0), (1,)])
def test_nothing_to_sort(shape):
    keys = np.ones(shape, "f4")
    assert_same_bits(cprim.sort(keys, keys)[1], keys)
    assert_same_bits(cprim.argsort(keys), np.zeros(shape, "i8"))
    assert_same_bits(cprim.merge(keys.ravel(), keys.ravel()), np.ones(2 * keys.size, "f4"))


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("descending", [False, True])
def test_own_comparison(device, descending):
    keys, labels = ties(3000), np.arange(3000)
    options = {"less": lesser_last_digit if device == "cpu" else "a % 10 < b % 10", "descending": descending}
    order = stable_order(keys % 10, descending)
    parts = [
        cprim.merge_sort(to_torch(keys[part], device), labels[part], **options)
        for part in (slice(1000), slice(1000, None))
    ]
    merged = cprim.merge(parts[0][0], parts[1][0], parts[0][1], parts[1][1], **options)
    assert_same_bits(from_torch(merged[0]), keys[order])
    assert_same_bits(from_torch(merged[1]), order)


@pytest.mark.parametrize("device", DEVICES)
def test_wide_integers(device):
    words = ties((2000, 2), "i8") - 50
    order = np.lexsort((words[:, 0].view("u8"), words[:, 1]))
    assert_same_bits(from_torch(cprim.merge_sort(to_torch(words, device), item_type="int128")), words[order])


@needs_gpu
def test_a_graph_follows_new_offsets():
    keys, offsets = torch.randn(100_000, device="cuda"), torch.tensor([0, 10, 100_000], device="cuda")
    assert cprim.sort(keys, offsets=offsets, prepare_only=True) is None
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, capture_error_mode="thread_local"):  # JAX has threads that call CUDA
        result = cprim.sort(keys, offsets=offsets)
    for cut in (60_000, 3):
        offsets[1] = cut
        graph.replay()
        assert torch.equal(result, torch.cat([keys[:cut].sort().values, keys[cut:].sort().values]))


X = np.arange(6, dtype="i4")


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: cprim.sort([2, 1]), TypeError, "cannot take type list"),
        (lambda: cprim.sort(np.array(1.0)), ValueError, "no dimension"),
        (lambda: cprim.sort(X.astype("c8")), TypeError, "dtype complex64"),
        (lambda: cprim.sort(X, dim=1), ValueError, "dim is 1"),
        (lambda: cprim.sort(X.reshape(2, 3), X.reshape(3, 2), dim=0), ValueError, r"values has shape \(3, 2\)"),
        (lambda: cprim.sort(X, dim=0.0), TypeError, "float"),
        (lambda: cprim.sort(X, X[:5]), ValueError, "values has shape"),
        (lambda: cprim.sort(X, np.zeros((6, 33))), ValueError, "limit is 256"),
        (lambda: cprim.sort(X, X, out=X.copy()), TypeError, "out must be a pair"),
        (lambda: cprim.sort(X, out=np.zeros(6)), TypeError, "out has dtype"),
        (lambda: cprim.sort(X, X, out=(np.tile(X, 2)[::2],) * 2), ValueError, "overlaps"),
        (lambda: cprim.sort(X[:5], out=X[1:]), ValueError, "overlaps"),
        (lambda: cprim.sort(X, end_bit=33), ValueError, "end_bit is 33"),
        (lambda: cprim.sort(X, begin_bit=1 << 32), ValueError, "begin_bit is 4294967296"),
        (lambda: cprim.sort(X.reshape(2, 3), offsets=[0, 2]), ValueError, "with offsets"),
        (lambda: cprim.sort(X, offsets=[0, 4, 2]), ValueError, "must ascend"),
        (lambda: cprim.argsort(X, out=np.zeros(6)), TypeError, "int32 or int64"),
        (lambda: cprim.argsort(X, index_dtype="int32", out=np.zeros(6, "i8")), TypeError, "must have int32"),
        (lambda: cprim.merge(X, X.astype("i8")), TypeError, "b has dtype int64"),
        (lambda: cprim.merge(X, X, X), ValueError, "only one of"),
        (lambda: cprim.merge(X, X, X, X[:, None]), ValueError, "b_values has shape"),
        (lambda: cprim.merge_sort(X.reshape(2, 3)), ValueError, "must have 1"),
        (lambda: cprim.merge_sort(X, less="a < b"), ValueError, "only on a GPU"),
        (lambda: cprim.merge_sort(X.reshape(2, 3), item_type="struct p"), ValueError, "no order"),
    ],
)
def test_bad_arguments(call, error, words):
    with pytest.raises(error, match=words):
        call()
    assert X.tolist() == list(range(6))


def test_out_may_be_two_columns_of_one_matrix():
    pairs = np.zeros((3, 2))
    cprim.sort(np.array([3.0, 1, 2]), np.array([7.0, 8, 9]), out=(pairs[:, 0], pairs[::-1, 1]))
    assert pairs.tolist() == [[1, 7], [2, 9], [3, 8]]
