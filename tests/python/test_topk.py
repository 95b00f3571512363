"""Every keyword of cprim.topk and cprim.kth_value, in every framework."""

import jax
import ml_dtypes
import numpy as np
import pytest

import cprim
from kinds import KINDS, MUTABLE_KINDS
from oracle import assert_result, assert_same_bits, dense_topk, ragged_topk, random_array

every_kind = pytest.mark.parametrize("kind", KINDS)
mutable_kinds = pytest.mark.parametrize("kind", MUTABLE_KINDS)

DTYPES = [ml_dtypes.bfloat16, *(np.dtype(code).type for code in "efdbhilBHIL")]
X = random_array((4, 40))
BATCH = random_array((3, 9, 5))


def ints(*numbers):
    return np.array(numbers, np.int32)


@pytest.mark.parametrize("dtype", DTYPES)
@every_kind
def test_result_has_the_kind_device_and_dtype_of_the_input(kind, dtype):
    host = random_array((3, 50), dtype)
    with jax.enable_x64():
        x = kind.make(host)
        result = cprim.topk(x, 7)
    assert_result(result, dense_topk(host, 7), kind.read)
    assert type(result.values) is type(result.indices) is type(x)
    assert result.values.device == result.indices.device == x.device
    assert kind.read(result.indices).dtype == np.int64


@pytest.mark.parametrize("largest", [True, False])
@pytest.mark.parametrize("order", [True, "index"])
@every_kind
def test_directions_and_orders(kind, largest, order):
    result = cprim.topk(kind.make(X), 9, -1, largest, order)
    assert_result(result, dense_topk(X, 9, largest=largest, order=order), kind.read)


@every_kind
def test_any_order_gives_the_same_set(kind):
    values, indices = map(kind.read, cprim.topk(kind.make(X), 9, sorted=False))
    rising = np.argsort(indices)
    result = np.take_along_axis(values, rising, -1), np.take_along_axis(indices, rising, -1)
    assert_result(result, dense_topk(X, 9, order="index"))


@every_kind
def test_magnitude(kind):
    assert_result(cprim.topk(kind.make(X), 9, magnitude=True), dense_topk(X, 9, magnitude=True), kind.read)


@pytest.mark.parametrize("dim", range(-3, 3))
@every_kind
def test_every_axis(kind, dim):
    assert_result(cprim.topk(kind.make(BATCH), 3, dim), dense_topk(BATCH, 3, dim), kind.read)


@every_kind
def test_long_row(kind):
    host = np.random.default_rng(0).standard_normal((1, 1 << 22), np.float32)
    best = np.argsort(-host, kind="stable")[:, :100]
    assert_result(cprim.topk(kind.make(host), 100), (host[0, best], best), kind.read)


@pytest.mark.parametrize(
    ("shape", "k", "dim", "expected"),
    [((0, 5), 2, 1, (0, 2)), ((3, 0), 0, 1, (3, 0)), ((3, 5), 0, 0, (0, 5)), ((2, 4, 0), 3, 1, (2, 3, 0))],
)
@every_kind
def test_empty(kind, shape, k, dim, expected):
    values, indices = cprim.topk(kind.make(np.zeros(shape, np.float32)), k, dim)
    assert tuple(values.shape) == tuple(indices.shape) == expected


@every_kind
def test_bounds_make_k_free_of_an_empty_batch_or_width(kind):
    assert tuple(cprim.topk(kind.make(X[:0]), 50, lengths=[]).values.shape) == (0, 50)
    result = cprim.topk(kind.make(X[:, :0]), 2, lengths=[1] * 4)
    assert_result(result, ragged_topk(X[:, :0], 2), kind.read)


@pytest.mark.parametrize("dtype", [np.int32, np.int64, np.int8, np.uint16, np.uint32, list, np.ndarray])
@every_kind
def test_lengths_of_any_integer_type(kind, dtype):
    lengths = ints(0, 3, 17, 99)
    given = lengths.tolist() if dtype is list else lengths if dtype is np.ndarray else kind.make(lengths.astype(dtype))
    expected = ragged_topk([row[:length] for row, length in zip(X, lengths, strict=True)], 45)
    assert_result(cprim.topk(kind.make(X), 45, lengths=given), expected, kind.read)


@every_kind
def test_windows(kind):
    x, starts, ends = kind.make(X), ints(0, 5, 38, 20), ints(10, 40, 40, 10)
    expected = ragged_topk([row[start:end] for row, start, end in zip(X, starts, ends, strict=True)], 6)
    assert_result(cprim.topk(x, 6, starts=kind.make(starts), ends=kind.make(ends)), expected, kind.read)
    assert_result(cprim.topk(x, 6, starts=kind.make(starts), lengths=kind.make(ends - starts)), expected, kind.read)


@pytest.mark.parametrize("shape", [(3, 5), (15,)])
@every_kind
def test_rows_are_numbered_in_c_order_over_the_other_axes(kind, shape):
    lengths = np.arange(15, dtype=np.int32)
    rows = np.moveaxis(BATCH, 1, -1).reshape(15, 9)
    flat = ragged_topk([row[:length] for row, length in zip(rows, lengths, strict=True)], 4)
    expected = [np.moveaxis(output.reshape(3, 5, 4), -1, 1) for output in flat]
    assert_result(cprim.topk(kind.make(BATCH), 4, 1, lengths=kind.make(lengths.reshape(shape))), expected, kind.read)


@every_kind
def test_offsets_with_and_without_ids(kind):
    flat, offsets, ids = X.ravel(), ints(0, 30, 30, 33, 160), np.arange(160, dtype=np.int32) * 3
    rows = np.split(flat, offsets[1:-1])
    assert_result(cprim.topk(kind.make(flat), 5, offsets=kind.make(offsets)), ragged_topk(rows, 5), kind.read)
    result = cprim.topk(kind.make(flat), 5, offsets=kind.make(offsets), ids=kind.make(ids))
    assert_result(result, ragged_topk(rows, 5, label=lambda row, at: ids[offsets[row] + at]), kind.read)


@every_kind
def test_one_k_per_row(kind):
    result = cprim.topk(kind.make(X), kind.make(ints(-1, 1, 5, 30)), max_k=8)
    assert_result(result, ragged_topk(X, 8, ks=[0, 1, 5, 8]), kind.read)


@every_kind
def test_bases(kind):
    x, bases = kind.make(X), ints(7, 0, 1000, 40)
    assert_result(cprim.topk(x, 5, base=100), ragged_topk(X, 5, label=lambda row, at: at + 100), kind.read)
    expected = ragged_topk(X, 5, label=lambda row, at: at + bases[row])
    assert_result(cprim.topk(x, 5, base=kind.make(bases)), expected, kind.read)


@every_kind
def test_ids_skip_absent_items(kind):
    ids = np.arange(X.size, dtype=np.int32).reshape(X.shape)[:, ::-1].copy()
    ids[:, ::2] = -1
    expected = ragged_topk(X[:, 1::2], 25, label=lambda row, at: ids[row, 1::2][at])
    assert_result(cprim.topk(kind.make(X), 25, ids=kind.make(ids)), expected, kind.read)


@every_kind
def test_one_row_of_ids_serves_all_rows_along_any_axis(kind):
    ids = np.arange(100, 109, dtype=np.int32)
    values, positions = dense_topk(BATCH, 4, 1)
    assert_result(cprim.topk(kind.make(BATCH), 4, 1, ids=kind.make(ids)), (values, ids[positions]), kind.read)


@pytest.mark.parametrize("page_rows", [None, [2, 2, 0, 1]])
@every_kind
def test_pages(kind, page_rows):
    table = np.random.default_rng(0).permutation(20).astype(np.int32).reshape(4, 5)
    used = table if page_rows is None else table[page_rows]
    result = cprim.topk(kind.make(X), 6, page_table=kind.make(table), page_size=8, page_rows=page_rows)
    assert_result(result, ragged_topk(X, 6, label=lambda row, at: used[row, at // 8] * 8 + at % 8), kind.read)


@every_kind
def test_index_dtype_in_any_spelling(kind):
    for spelling in ("int32", np.int32, kind.make(ints(0)).dtype):
        result = cprim.topk(kind.make(X), 3, index_dtype=spelling)
        assert_result(result, dense_topk(X, 3), kind.read)
        assert kind.read(result.indices).dtype == np.int32


@every_kind
def test_either_output_may_be_left_out(kind):
    values, indices = dense_topk(X, 3)
    only_values = cprim.topk(kind.make(X), 3, return_indices=False)
    only_indices = cprim.topk(kind.make(X), 3, return_values=False)
    assert only_values.indices is None and only_indices.values is None
    assert_result((only_values.values, only_indices.indices), (values, indices), kind.read)


@mutable_kinds
def test_strided_out_is_filled_and_nothing_around_it(kind):
    values, indices = kind.make(np.full((4, 8), 7, np.float32)), kind.make(np.full((3, 4), 7, np.int32))
    out = values[:, 1:7:2], indices.T
    result = cprim.topk(kind.make(X), 3, out=out)
    assert result.values is out[0] and result.indices is out[1]
    assert_result(out, dense_topk(X, 3), kind.read)
    assert (kind.read(values)[:, [0, 2, 4, 6, 7]] == 7).all()


@mutable_kinds
def test_none_in_out_is_allocated(kind):
    indices = kind.make(np.zeros((4, 3), np.int64))
    values, _ = cprim.topk(kind.make(X), 3, out=(None, indices))
    assert_result((values, indices), dense_topk(X, 3), kind.read)


@mutable_kinds
def test_strided_arguments_equal_their_copies(kind):
    wide = kind.make(np.arange(1, 321, dtype=np.int32).reshape(4, 80) * 7 % 41)
    x = kind.make(random_array((80, 4))).T[:, ::2]
    for options in (
        {"ids": wide[:, ::2], "lengths": wide[:, 3]},
        {"page_table": wide[:, :10:2], "page_size": 8, "page_rows": wide[:, 5]},
        {"page_table": wide[:, :5], "page_size": 8},
    ):
        copies = {name: kind.read(value).tolist() for name, value in options.items() if name != "page_size"}
        expected = cprim.topk(kind.read(x).copy(), 6, **options | copies)
        assert_result(cprim.topk(x, 6, **options), expected, kind.read)


@mutable_kinds
def test_more_strided_axes_than_the_library_joins(kind):
    host = random_array((3,) * 10)
    corner = (slice(2),) * 10
    assert_result(cprim.topk(kind.make(host)[corner], 1, 4), dense_topk(host[corner], 1, 4), kind.read)


@mutable_kinds
def test_prepare_only_writes_nothing_and_leaves_nothing_to_load(kind):
    x, out = kind.make(X), (kind.make(np.zeros((4, 3), np.float32)), kind.make(np.zeros((4, 3), np.int64)))
    assert cprim.topk(x, 3, largest=False, magnitude=True, out=out, prepare_only=True) == (None, None)
    assert not kind.read(out[0]).any() and not kind.read(out[1]).any()
    prepared = cprim.info()
    cprim.topk(x, 3, largest=False, magnitude=True, out=out)
    assert cprim.info() == prepared


@pytest.mark.parametrize("dim", [0, 1, -1])
@every_kind
def test_kth_value(kind, dim):
    x, (values, indices) = kind.make(BATCH), dense_topk(BATCH, 3, dim)
    assert_same_bits(kind.read(cprim.kth_value(x, 3, dim)), values.take(2, dim))
    result = cprim.kth_value(x, 3, dim, keepdim=True, return_indices=True)
    assert_result(result, (values.take([2], dim), indices.take([2], dim)), kind.read)


@every_kind
def test_kth_value_of_a_vector_is_a_scalar_array(kind):
    x, (values, indices) = kind.make(X[0]), dense_topk(X[0], 5)
    result = cprim.kth_value(x, 5, return_indices=True)
    assert type(result.values) is type(x)
    assert_result(result, (values[4, ...], indices[4, ...]), kind.read)


@every_kind
def test_kth_value_with_one_k_per_row_and_with_offsets(kind):
    ks = ints(1, 40, 7, 20)
    expected = dense_topk(X, 40)[0][range(4), ks - 1]
    assert_same_bits(kind.read(cprim.kth_value(kind.make(X), kind.make(ks))), expected)
    flat = cprim.kth_value(kind.make(X.ravel()), kind.make(ks), dim=0, offsets=range(0, 161, 40))
    assert_same_bits(kind.read(flat), expected)


@pytest.mark.parametrize("padding", [0, 1])
@every_kind
def test_kth_value_past_a_bounded_row_is_unused_whatever_the_padding(kind, padding):
    x = kind.make(np.array([[3, 9, 1] + [5] * padding], np.float32))
    value, index = cprim.kth_value(x, [4], lengths=[3], return_indices=True)
    assert (kind.read(value)[0], kind.read(index)[0]) == (-np.inf, -1)


@pytest.mark.parametrize("dim", [0, 1, -2])
@mutable_kinds
def test_kth_value_into_out(kind, dim):
    expected = dense_topk(BATCH, 2, dim)[0].take(1, dim)
    out = kind.make(np.zeros_like(expected))
    assert cprim.kth_value(kind.make(BATCH), 2, dim, out=out) is out
    assert_same_bits(kind.read(out), expected)
