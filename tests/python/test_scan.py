"""cprim.reduce, cprim.scan and the three calls for runs."""

import ctypes
import functools
import itertools
import struct
import sys
import tracemalloc

import jax.numpy as jnp
import ml_dtypes
import numpy as np
import pytest
import torch

import cprim
from kinds import KINDS, MUTABLE_KINDS
from oracle import assert_same_bits
from scan_cases import CASES, sample, source, starts_of
from tensors import DEVICES, needs_gpu

INTEGERS = ["i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8"]
UFUNCS = {"sum": np.add, "min": np.minimum, "max": np.maximum, "product": np.multiply, "prod": np.multiply}
BITWISE = {"and": np.bitwise_and, "or": np.bitwise_or, "xor": np.bitwise_xor}
X = np.arange(6, dtype=np.int32)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("case", CASES)
def test_every_kind_of_array(kind, case):
    case(kind.make, kind.read)


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind.marks])
def test_source(kind):
    source(kind.make, kind.read)


@pytest.mark.parametrize("dtype", [*INTEGERS, "f2", "f4", "f8", ml_dtypes.bfloat16])
def test_operators_agree_with_numpy(dtype):
    x, keys = sample(dtype, 60), sample("i1", 60, seed=1)
    for op, ufunc in (UFUNCS | BITWISE if dtype in INTEGERS else UFUNCS).items():
        assert_same_bits(cprim.scan(x, op), ufunc.accumulate(x, dtype=dtype))
        assert_same_bits(cprim.reduce(x, op), np.array(ufunc.reduce(x, dtype=dtype)))
        assert_same_bits(cprim.reduce_by_key(keys, x, op)[1], ufunc.reduceat(x, starts_of(keys), dtype=dtype))
    assert_same_bits(cprim.scan(x[:1], exclusive=True, initial=3), np.array([3], dtype))


def test_nans_and_zeros():
    x = np.array([-0.0, 0.0, np.nan, -np.nan, np.inf, 1], np.float32)
    values, lengths = cprim.run_length_encode(x)
    assert_same_bits(values, x[[0, 2, 4, 5]])
    assert lengths.tolist() == [2, 2, 1, 1]
    assert_same_bits(cprim.scan(x, "max"), x[[0, 0, 2, 2, 2, 2]])
    assert cprim.reduce(x, "argmin") == cprim.reduce(x, "argmax") == 2


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8", ml_dtypes.bfloat16])
@pytest.mark.parametrize(("op", "sign"), [("min", 1), ("max", -1)])
def test_the_first_extreme_is_found_at_any_place_and_address(dtype, op, sign):
    pairs = [(-0.0, 0.0), (0.0, -0.0), (np.nan, -np.nan), (-np.nan, -sign * np.inf), (sign, sign), (-sign, -sign)]
    for count, skipped in [(64, 0), (65, 1), (200, 3), (333, 7), (9000, 13)]:
        for place, (first, last) in itertools.product(range(count - 1, -1, -1 - count // 300 * 7), pairs):
            x = np.full(skipped + count, 2 * sign, dtype)[skipped:]
            x[-1], x[place] = last, first
            assert cprim.reduce(x, op).tobytes() == x[place].tobytes()
            assert cprim.reduce(x, f"arg{op}") == place


def test_short_and_long_segments_widen_alike():
    offsets = np.cumsum([0, *[1] * 600, 511, 512, 513, *[7] * 200, 2000, 1])
    x, keys = sample("i1", offsets[-1]), np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))
    sums = np.add.reduceat(x, offsets[:-1], dtype="i8")
    assert_same_bits(cprim.reduce(x, offsets=offsets, dtype="int64"), sums)
    assert_same_bits(cprim.reduce_by_key(keys, x.astype("f2"))[1], sums.astype("f2"))


def test_more_chunks_than_threads_share_out_at_once():
    x = sample("u1", (1 << 23) + 100_000)
    assert_same_bits(cprim.scan(x), x.cumsum(dtype="u1"))
    keys = np.repeat(x[:100], len(x) // 100 + 1)[: len(x)]
    assert_same_bits(cprim.reduce_by_key(keys, x)[1], np.add.reduceat(x, starts_of(keys), dtype="u1"))


@pytest.mark.parametrize("kind", MUTABLE_KINDS)
def test_views_reduce_as_their_copies_do(kind):
    for dtype in ("i2", "f4"):
        host = (np.random.default_rng(0).normal(size=(6, 50)) * 100).astype(dtype)
        for view in (lambda x: x.T, lambda x: x[:, :6].T, lambda x: x[::2].T, lambda x: x[:1].T):
            for op in ("sum", "argmax"):
                given, copy = view(kind.make(host)), kind.make(np.ascontiguousarray(view(host)))
                assert_same_bits(kind.read(cprim.reduce(given, op)), kind.read(cprim.reduce(copy, op)))


VIEWS = {
    "every other": lambda x: x.ravel()[::2],
    "every third, backwards": lambda x: x.ravel()[::-3],
    "backwards": lambda x: x[::-1, ::-1],
    "Fortran order": np.asfortranarray,
    "transposed": lambda x: x.T,
    "transposed with gaps": lambda x: x[::-1, ::2].T,
    "three columns, transposed": lambda x: x.reshape(3, -1).T,
    "seven rows, transposed": lambda x: x.reshape(-1, 7).T,
    "short rows": lambda x: x[:, 1:4],
    "three axes reversed": lambda x: x.reshape(len(x), 7, -1).T,
    "four axes mixed": lambda x: x.reshape(3, len(x) // 3, 7, -1)[:, ::-1].transpose(2, 0, 3, 1),
    "repeated": lambda x: np.broadcast_to(x[:, :1], x.shape),
}


def assert_reduces_as_its_copy(view, op, **options):
    assert not view.flags.c_contiguous
    assert_same_bits(cprim.reduce(view, op, **options), cprim.reduce(view.copy(), op, **options))


@pytest.mark.parametrize("view", VIEWS)
@pytest.mark.parametrize("shape", [(3, 14), (75, 203), (549, 1099)], ids=["a leaf", "leaves", "chunks"])
def test_strided_items_reduce_as_their_copy_does(view, shape):
    numbers = np.random.default_rng(0).normal(size=shape)
    for dtype, wider in [("i1", "i8"), ("u2", "u4"), ("i8", "i8"), ("f2", "f4"), ("f4", "f8"), ("f8", "f8")]:
        x = VIEWS[view]((numbers if dtype[0] == "f" else (numbers * 1000).astype(int)).astype(dtype))
        for op, result_type in itertools.product(["sum", "min", "argmax"], [None, np.dtype(wider)]):
            assert_reduces_as_its_copy(x, op, dtype=result_type)


def awkward_sums(shape, dtype):
    """Pairs of items and an operator: any order shows in their rounding, the sign of a zero or the bits of a NaN."""
    x = np.random.default_rng(0).normal(size=shape).astype(dtype)
    nans = np.where(x > 3, (np.array(np.nan, dtype).view(f"u{dtype[1]}") + (x > 3.2)).view(dtype), x)
    return [(x, "sum"), (1 + x / 1000, "product"), (-abs(0 * x), "sum"), (nans, "sum")]


@pytest.mark.parametrize("stride", [3, -4, 17])
@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_spaced_items_reduce_as_their_copy_does(stride, dtype):
    for count in (15, 16, 32, 33, 95, 2048, 4096, 4097, 30_011):
        for items, op in awkward_sums(count * abs(stride), dtype):
            assert_reduces_as_its_copy(items[::stride], op)
            assert_reduces_as_its_copy((items.view(f"i{dtype[1]}") | 1)[::stride], op)


@pytest.mark.parametrize(
    "shape", [(1024, 2), (1025, 3), (2048, 2), (2051, 300), (4096, 3), (4097, 259), (9001, 5), (200_003, 4)], ids=str
)
@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_long_transposed_rows_reduce_as_their_copy_does(shape, dtype):
    for items, op in awkward_sums(shape, dtype):
        for view in (items, items[::-1], items[:, 1:], np.broadcast_to(items[0], shape)):
            assert_same_bits(cprim.reduce(view.T, op), cprim.reduce(view.T.copy(), op))


@pytest.mark.parametrize("view", VIEWS)
@pytest.mark.parametrize("dtype", ["f2", "f4", "f8"])
def test_strided_extremes_are_the_first_zero_or_nan_in_c_order(view, dtype):
    rng, bits = np.random.default_rng(0), f"u{dtype[1]}"
    for _ in range(8):
        zeros = rng.choice(np.array([0.0, -0.0, 1.0], dtype), (75, 203))
        nans = np.array(np.nan, dtype).view(bits) + rng.integers(0, 200, zeros.shape, bits)
        assert_reduces_as_its_copy(VIEWS[view](zeros), "min")
        assert_reduces_as_its_copy(VIEWS[view](np.where(zeros == 1, nans.view(dtype), zeros)), "max")


def test_a_strided_input_is_not_copied():
    x = np.ones((1024, 1024), "f4").T
    tracemalloc.start()
    try:
        assert cprim.reduce(x) == x.size
        assert tracemalloc.get_traced_memory()[1] < x.nbytes / 8
    finally:
        tracemalloc.stop()


def test_halves_accumulate_in_float32():
    ones = np.ones(5000, np.float16)
    assert cprim.reduce(ones) == cprim.scan(ones)[-1] == cprim.reduce_by_key(ones, ones)[1][0] == 5000


def test_no_items():
    x = np.zeros(0, np.float32)
    assert (cprim.reduce(x), cprim.reduce(x, "min"), cprim.reduce(x, "argmin")) == (0, np.inf, -1)
    outputs = cprim.scan(x), cprim.reduce(x, offsets=[0]), *cprim.reduce_by_key(x, x), *cprim.non_trivial_runs(X[:1])
    assert all(output.shape == (0,) for output in outputs)


def test_128_bits():
    def wide(*numbers):
        return np.frombuffer(b"".join(n.to_bytes(16, "little", signed=True) for n in numbers), np.int64).reshape(-1, 2)

    assert_same_bits(cprim.scan(np.full(3, -(2**62)), dtype="int128"), wide(-(2**62), -(2**63), -3 * 2**62))
    x = wide(2**64, 2**64, 0, -5)
    assert_same_bits(cprim.reduce(x, "min", item_type="int128"), wide(-5)[0])
    assert_same_bits(cprim.scan(x[:1], initial=2**100, item_type="int128"), wide(2**100 + 2**64))
    keys, sums = cprim.reduce_by_key(x, x, key_type="int128", item_type="int128")
    assert_same_bits(keys, x[1:])
    assert_same_bits(sums, wide(2**65, 0, -5))


def test_a_function_pointer_on_the_host():
    number = ctypes.POINTER(ctypes.c_int32)

    @ctypes.CFUNCTYPE(None, number, number, number, ctypes.c_void_p)
    def later_if_odd(result, a, b, data):
        result[0] = b[0] if b[0] % 2 else a[0]

    assert cprim.scan(X, later_if_odd).tolist() == [0, 1, 1, 3, 3, 5]
    sums = cprim.reduce(X.reshape(6, 1), later_if_odd, offsets=[0, 0, 5], identity=struct.pack("i", 9), item_type="s")
    assert sums.tolist() == [[9], [3]]
    assert cprim.reduce(np.arange(9999, dtype="i4")[::-1], later_if_odd) == 1


def test_a_long_floating_scan_has_the_same_bits_in_place():
    x = np.random.default_rng(0).normal(size=100_000)
    assert_same_bits(cprim.scan(x), cprim.scan(x, out=x))


@pytest.mark.parametrize("count", [600, 6000])
def test_any_layout_gives_the_same_result(count):
    x = sample("f8", count)
    misaligned = np.frombuffer(b"\0" + x.tobytes(), x.dtype, offset=1)
    for same in (np.repeat(x, 2)[::2], x[::-1].copy()[::-1], misaligned, x.astype(">f8")):
        assert_same_bits(cprim.scan(same), x.cumsum())
        assert_same_bits(cprim.reduce_by_key(same, same)[1], np.add.reduceat(x, starts_of(x)))
        assert np.array_equal(same, x)
    assert cprim.reduce(np.asfortranarray(x.reshape(20, -1)), "argmax") == x.argmax()


@pytest.mark.parametrize("kind", MUTABLE_KINDS)
def test_out(kind):
    host = sample("i4", 100)
    x, wide = kind.make(host), kind.make(np.zeros((100, 2), np.int64))
    cprim.scan(x, out=wide[:, 1])
    np.testing.assert_array_equal(kind.read(wide), np.stack([0 * host, host.cumsum()], axis=1))

    out = kind.make(np.zeros(90, np.int32)), kind.make(np.zeros(90, np.int32)), kind.make(np.array(0))
    cprim.run_length_encode(x, out=out, trim=False)
    values, lengths, count = map(kind.read, out)
    np.testing.assert_array_equal(np.repeat(values[:count], lengths[:count]), host)
    offsets, _ = cprim.non_trivial_runs(x, out=(None, out[1]))
    assert kind.read(offsets).dtype == np.int32

    index = kind.make(np.array(0, np.int32))
    assert cprim.reduce(x, "argmax", out=index) is index and kind.read(index) == host.argmax()
    assert cprim.scan(x, out=x) is x
    np.testing.assert_array_equal(kind.read(x), host.cumsum())


@pytest.mark.parametrize("step", [1, 2])
def test_runs_leave_the_rest_of_out_alone(step):
    for call in (cprim.run_length_encode, cprim.non_trivial_runs, functools.partial(cprim.reduce_by_key, values=X)):
        out = [np.full(6 * step, 77, np.int32)[::step] for _ in range(2)]
        assert len(call(X // 3, out=out)[0]) == 2
        assert out[0][2:].tolist() == out[1][2:].tolist() == [77] * 4


def test_a_call_keeps_no_reference():
    x, out = X.copy(), np.zeros(12, np.int32)[::2]
    before = [sys.getrefcount(each) for each in (x, out, x.dtype)]
    cprim.scan(x, out=out), cprim.scan(out, out=x), cprim.reduce(x, "argmax", return_values=True)
    assert [sys.getrefcount(each) for each in (x, out, x.dtype)] == before


@pytest.mark.parametrize("device", DEVICES)
def test_prepare_only_runs_nothing(device):
    x = torch.ones(10, device=device)
    assert cprim.scan(x, out=x, prepare_only=True) is None
    assert cprim.reduce(x, "argmin", prepare_only=True) is None
    assert cprim.reduce_by_key(x, x, prepare_only=True) is None
    assert x.tolist() == [1] * 10


@needs_gpu
def test_an_untrimmed_call_replays_in_a_graph():
    keys = torch.zeros(100_000, dtype=torch.int32, device="cuda")
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, capture_error_mode="thread_local"):  # JAX has threads that call CUDA
        _, lengths, count = cprim.run_length_encode(keys, trim=False)
    for length in (10, 250):
        keys.copy_(torch.arange(100_000) // length)
        graph.replay()
        assert lengths[:count].tolist() == [length] * (100_000 // length)


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: cprim.reduce(X, "mean"), ValueError, "op is 'mean'.*'argmax'"),
        (lambda: cprim.scan(X, "argmax"), ValueError, "op is 'argmax'"),
        (lambda: cprim.scan(X, "a + b"), ValueError, "only on a GPU"),
        (lambda: cprim.scan(X, max), TypeError, "op has type"),
        (lambda: cprim.scan(X.astype("f4"), "xor"), ValueError, "work on integers"),
        (lambda: cprim.scan(X.reshape(2, 3)), ValueError, "2 dimensions"),
        (lambda: cprim.scan(X, dtype="int8"), ValueError, "is i8, but items of i32"),
        (lambda: cprim.scan(X, dtype="int64", out=X.copy()), TypeError, "out has dtype int32"),
        (lambda: cprim.scan(X, out=X[:5].copy()), ValueError, "out has shape"),
        (lambda: cprim.scan(X[:5], out=X[1:]), ValueError, "overlaps"),
        (lambda: cprim.scan(X, initial=2**31), ValueError, "does not fit a 4-byte int32"),
        (lambda: cprim.scan(X.astype("f4"), initial=1e40), ValueError, "does not fit a 4-byte float32"),
        (lambda: cprim.scan(X.astype(ml_dtypes.bfloat16), initial=3.4e38), ValueError, "does not fit"),
        (lambda: cprim.scan(X, out=np.frombuffer(bytes(24), "i4")), ValueError, "out is read-only"),
        (lambda: cprim.scan(X, out=np.ndarray(6, "i4", bytearray(4), strides=[0])), ValueError, "overlaps itself"),
        (lambda: cprim.scan(torch.ones(6), out=torch.ones(1).expand(6)), ValueError, "overlaps itself"),
        (lambda: cprim.reduce(X, "argmin", return_values=True, out=X), TypeError, "must be a pair"),
        (lambda: cprim.reduce(X, "argmin", identity="x"), TypeError, "identity is 'x'"),
        (lambda: cprim.scan(X, initial=1.5), TypeError, "initial is 1.5"),
        (lambda: cprim.scan(X.astype("f4"), initial="1"), TypeError, "initial is '1'"),
        (lambda: cprim.scan(jnp.array(X), dtype="int64"), TypeError, "no such array"),
        (lambda: cprim.reduce(X, offsets=[]), ValueError, "one entry more"),
        (lambda: cprim.reduce(X.reshape(2, 3), offsets=[0, 1]), ValueError, "2 dimensions"),
        (lambda: cprim.reduce(X, return_values=True), ValueError, "are for 'argmin'"),
        (lambda: cprim.reduce(X.reshape(2, 3), item_type="s"), ValueError, "needs a function"),
        (lambda: cprim.reduce_by_key(X, X[:5]), ValueError, "6 keys, but 5 values"),
        (lambda: cprim.reduce_by_key(X, torch.ones(6)), TypeError, "values has type Tensor"),
        (lambda: cprim.run_length_encode(X.reshape(2, 3), item_type="s"), ValueError, "must be None, 'int128'"),
        (lambda: cprim.run_length_encode(X, max_runs=5), ValueError, "there are 6 runs"),
        (lambda: cprim.run_length_encode(X, max_runs=0), ValueError, "at least 1"),
        (lambda: cprim.run_length_encode(X, out=(X[:0], None)), ValueError, "at least 1"),
        (lambda: cprim.run_length_encode(X, out=(np.zeros(6), None)), TypeError, "must have int32"),
        (lambda: cprim.run_length_encode(X, out=(None, np.zeros(6))), TypeError, "int32 or int64"),
        (lambda: cprim.run_length_encode(X, out=X), TypeError, "out must hold"),
    ],
)
def test_refusals(call, error, words):
    with pytest.raises(error, match=words):
        call()
