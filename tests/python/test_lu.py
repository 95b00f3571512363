"""cprim.SparseLU against dense solves. tests/lu has the back ends' own tests."""

import io
import pickle
import runpy
import textwrap
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import scipy.io
import scipy.sparse
import torch

import cprim
from kinds import KINDS, MUTABLE_KINDS, misaligned
from tensors import needs_gpu

ROOT = Path(__file__).parents[2]
ROWS, SYSTEMS = 23, 10


class Batch:
    """Diagonally dominant systems with a random pattern."""

    def __init__(self, dtype=np.float64, rows=ROWS, density=0.15, seed=0):
        random = np.random.default_rng(seed)
        pattern = (random.random((rows, rows)) < density) | np.eye(rows, dtype=bool)
        self.dense = (random.uniform(-1, 1, (SYSTEMS, rows, rows)) * pattern + rows * np.eye(rows)).astype(dtype)
        self.values = np.ascontiguousarray(self.dense[:, pattern])
        self.b = random.uniform(-1, 1, (SYSTEMS, rows)).astype(dtype)
        self.lu = cprim.SparseLU(scipy.sparse.coo_array(pattern))
        self.x = self.lu.factor(self.values).solve(self.b)


def expect_solves(dense, x, b):
    """Each row's backward error is a few roundings, and x is what a dense solver finds."""
    epsilon, (dense, x, b) = np.finfo(x.dtype).eps, (array.astype(np.float64) for array in (dense, x, b))
    residual = np.abs(np.einsum("sij,sj->si", dense, x) - b)
    assert (residual <= 16 * epsilon * np.abs(dense).sum(-1) * np.abs(x).max(-1, keepdims=True)).all()
    scales = np.abs(dense).max(-1, keepdims=True)
    expected = np.linalg.solve(dense / scales, b[..., None] / scales)[..., 0]
    np.testing.assert_allclose(x, expected, rtol=0, atol=100 * epsilon * np.abs(expected).max())


def interleaved(array, width):
    padded = np.concatenate([array, np.full((-len(array) % width, *array.shape[1:]), -7, array.dtype)])
    return np.ascontiguousarray(np.moveaxis(padded.reshape(-1, width, *array.shape[1:]), 1, -1))


@pytest.mark.parametrize("kind", KINDS)
def test_every_framework_gets_its_own_kind_of_result(kind):
    batch = Batch(np.float32)
    values, b = kind.make(batch.values), kind.make(batch.b)
    lu = cprim.SparseLU(kind.make(batch.lu.indptr.astype(np.int32)), kind.make(batch.lu.indices.astype(np.int32)))
    factors = lu.factor(values, alpha=[2.0] * SYSTEMS, mass=np.arange(ROWS))
    x, fused = factors.solve(b), lu.factor_solve(values, b, alpha=2, mass=kind.make(np.arange(ROWS, dtype=np.int32)))
    assert type(x) is type(factors.info) is type(fused.x) is type(b)
    assert not kind.read(factors.info).any() and not kind.read(fused.info).any()
    expect_solves(batch.dense + 2 * np.diag(np.arange(ROWS)), kind.read(x), batch.b)
    np.testing.assert_array_equal(kind.read(fused.x), kind.read(x))
    np.testing.assert_array_equal(kind.read(values), batch.values)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(("rows", "density"), [(1, 1), (7, 0.5), (60, 0.05), (150, 0.02), (40, 1)])
def test_random_patterns_with_scaled_rows(dtype, rows, density):
    batch = Batch(dtype, rows, density, seed=rows)
    scales = (10 ** np.random.default_rng(1).uniform(-12, 12, (SYSTEMS, rows))).astype(dtype)
    dense, b = batch.dense * scales[..., None], batch.b * scales
    x, info = batch.lu.factor_solve(dense[:, batch.dense[0] != 0], b)
    assert not info.any()
    expect_solves(dense, x, b)


@pytest.mark.parametrize(("values", "info"), [([1e-20, 1, 1, 1], 1), ([1, 1, 1, 1], 2), ([1, 1, 1, 0], 0)])
@pytest.mark.parametrize("base", [0, 1])
def test_a_failed_system_leaves_its_neighbours_alone(values, info, base):
    lu = cprim.SparseLU(np.array([0, 2, 4]) + base, np.array([0, 1, 0, 1]) + base)
    factors = lu.factor(np.array([[2.0, 0, 0, 2], values, [4, 0, 0, 4]]))
    assert factors.info.tolist() == [0, info, 0]
    np.testing.assert_array_equal(
        factors.solve(np.ones((3, 2))), [[0.5] * 2, [np.nan] * 2 if info else [1, 0], [0.25] * 2]
    )


@pytest.mark.parametrize("kind", MUTABLE_KINDS)
def test_interleaved_and_in_place(kind):
    batch, width = Batch(), 4
    assembled = np.full((SYSTEMS, batch.lu.factor_size), np.nan)
    assembled[:, batch.lu.slots] = batch.values
    data, b = (
        kind.make(interleaved(assembled, width)),
        kind.make(interleaved(np.stack([batch.b, 2 * batch.b], 1), width)),
    )
    factors = batch.lu.factor(data, assembled=True, out=data, systems=SYSTEMS)
    assert factors.data is data and factors.info.shape == (SYSTEMS,)
    strided = kind.make(np.full((*b.shape[:-1], 2 * width), -7.0))[..., ::2]
    factors.solve(b, out=strided)
    assert factors.solve(b, out=b) is b
    np.testing.assert_array_equal(kind.read(strided), kind.read(b))
    np.testing.assert_allclose(kind.read(b), interleaved(np.stack([batch.x, 2 * batch.x], 1), width), rtol=1e-11)


@pytest.mark.parametrize("kind", MUTABLE_KINDS)
def test_outputs_are_reused_and_may_be_strided(kind):
    batch = Batch()
    values, b = kind.make(batch.values), kind.make(batch.b)
    first = batch.lu.factor(2 * values)
    again = batch.lu.factor(values, out=first)
    assert again.data is first.data and again.info is first.info
    stale = batch.lu.factor(0 * values)
    batch.lu.factor_solve(values, b, factors=stale)
    assert not kind.read(stale.info).any()
    np.testing.assert_array_equal(kind.read(stale.solve(b)), kind.read(again.solve(b)))

    wide, kept = kind.make(np.zeros((SYSTEMS, 2 * ROWS))), kind.make(np.zeros((batch.lu.factor_size, SYSTEMS))).T
    info = batch.lu.factor_solve(values, b, out=wide[:, ::2], factors=kept).info
    np.testing.assert_array_equal(kind.read(wide)[:, ::2], kind.read(again.solve(b)))
    np.testing.assert_array_equal(kind.read(wide)[:, ::2], kind.read(cprim.Factors(batch.lu, kept, info).solve(b)))
    assert not kind.read(wide)[:, 1::2].any()


def test_awkward_inputs_give_the_same_bits():
    batch = Batch()
    for change in (
        np.asfortranarray,
        misaligned,
        lambda array: array.repeat(2, 1)[:, ::2],
        lambda array: array.astype(">f8"),
    ):
        np.testing.assert_array_equal(batch.lu.factor(change(batch.values)).solve(change(batch.b)), batch.x)
    np.testing.assert_array_equal(batch.lu.factor(batch.values[::-1]).solve(batch.b[::-1]), batch.x[::-1])


def test_a_list_of_alphas_keeps_its_digits():
    values, b = torch.zeros(1, 1, dtype=torch.float64), torch.ones(1, 1, dtype=torch.float64)
    assert cprim.SparseLU([0, 1], [0]).factor_solve(values, b, alpha=[0.1]).x.item() == 10


def test_empty_input():
    batch = Batch()
    assert batch.lu.factor(batch.values[:0]).solve(batch.b[:0]).shape == (0, ROWS)
    x, info = batch.lu.factor_solve(0 * batch.values, np.empty((SYSTEMS, 0, ROWS)))
    assert x.shape == (SYSTEMS, 0, ROWS) and info.all()
    assert cprim.SparseLU([0], []).factor(np.empty((2, 0))).info.tolist() == [0, 0]


def test_matrix_market_and_pickling():
    text = "%%MatrixMarket matrix coordinate real general\n2 2 3\n2 2 4\n1 2 1\n1 1 2\n"
    matrix = scipy.io.mmread(io.StringIO(text))
    lu = cprim.SparseLU(matrix)
    factors = pickle.loads(pickle.dumps(lu.factor(lu.values_of(matrix)[None])))
    assert factors.solve([[4.0, 8]]).tolist() == [[1, 2]]


@pytest.mark.parametrize("form", ["bsr", "coo", "csc", "csr", "dia", "dok", "lil"])
def test_values_of_a_matrix_follow_the_pattern(form):
    unsorted = scipy.sparse.csr_array(([1.0, 4, 0, 3, 5, 2], [1, 0, 2, 1, 2, 0], [0, 2, 4, 6]))
    lu = cprim.SparseLU(unsorted)
    unsorted.sort_indices()  # as abs(), max() and others do
    assert lu.values_of(unsorted.asformat(form)).tolist() == [1, 4, 0, 3, 5, 2]
    assert unsorted.nnz == 6

    repeats = scipy.sparse.coo_matrix(([1, 2, 0], ([2, 2, 2], [0, 0, 1])), (3, 3)).asformat(form)
    assert lu.values_of(repeats).tolist() == [0, 0, 0, 0, 0, 3]
    assert (lu.values_of(repeats).dtype, lu.values_of(repeats.astype("f4")).dtype) == (np.float64, np.float32)
    with pytest.raises(ValueError, match="row 0 and column 2, which is outside"):
        lu.values_of(repeats.T)
    with pytest.raises(ValueError, match="has 2 rows"):
        lu.values_of(scipy.sparse.eye_array(2))


def test_preparing_writes_and_returns_no_solution():
    batch, out = Batch(), np.zeros((SYSTEMS, ROWS))
    assert batch.lu.factor(batch.values, prepare_only=True).solve(batch.b, out=out, prepare_only=True) is None
    assert batch.lu.factor_solve(batch.values, batch.b, out=out, prepare_only=True) == (None, None)
    assert not out.any()


def test_many_threads_share_one_analysis():
    batch = Batch()
    values, b = batch.values.repeat(100, 0), batch.b.repeat(100, 0)
    with ThreadPoolExecutor(8) as pool:
        for scale, x in enumerate(pool.map(lambda scale: batch.lu.factor(2**scale * values).solve(b), range(32))):
            np.testing.assert_array_equal(2**scale * x, batch.x.repeat(100, 0))


@pytest.mark.parametrize(
    ("pattern", "error", "text"),
    [
        (([0, 2], [0, 0]), ValueError, "duplicate of column 0 in row 0"),
        (([0, 1], [1]), ValueError, "column 1 in row 0"),
        (([0, 5], [0]), ValueError, "indices has 1 entries, but indptr counts 5"),
        (([0, 9, 1], [0]), ValueError, "indptr falls"),
        (([2, 3], [2]), ValueError, "start with 0 or 1"),
        (([], []), ValueError, "start with 0 or 1"),
        (([0, 1], [1 << 70]), ValueError, "64 bits"),
        (([0, 1], np.zeros(1)), TypeError, "indices must be"),
        ((np.eye(2),), TypeError, "scipy.sparse"),
        ((scipy.sparse.eye_array(2, 3),), ValueError, "square"),
    ],
)
def test_bad_patterns(pattern, error, text):
    with pytest.raises(error, match=text):
        cprim.SparseLU(*pattern)


@pytest.mark.parametrize(
    ("changes", "error", "text"),
    [
        ({"values": np.ones((3, 5))}, ValueError, r"values has shape \(3, 5\), but must have shape \(3, 2\)"),
        ({"values": np.ones(2)}, ValueError, "1 dimensions"),
        ({"values": np.ones((3, 2), int)}, TypeError, "float32 or float64"),
        ({"b": np.ones((3, 2), np.float32)}, TypeError, "b has dtype float32, but must have float64"),
        ({"b": np.ones((4, 2))}, ValueError, "b has shape"),
        ({"b": torch.ones(3, 2)}, TypeError, "input's kind"),
        ({"b": None}, TypeError, "b has type NoneType"),
        ({"out": np.ones((3, 3))}, ValueError, "out has shape"),
        ({"out": np.broadcast_to(1.0, (3, 2))}, ValueError, "read-only"),
        ({"info": np.ones(3, np.int64)}, TypeError, "int32"),
        ({"alpha": np.ones(2)}, ValueError, "alpha has shape"),
        ({"alpha": "1"}, TypeError, "real number"),
        ({"alpha": ["1", "2", "3"]}, TypeError, "integers or floats"),
        ({"alpha": [None] * 3}, TypeError, "integers or floats"),
        ({"mass": [1]}, ValueError, "mass has shape"),
        ({"systems": 4}, ValueError, "systems is 4"),
        ({"growth_limit": 0}, ValueError, "at least 1"),
        ({"alfa": 1}, TypeError, "alfa"),
    ],
)
def test_bad_arguments(changes, error, text):
    with pytest.raises(error, match=text):
        cprim.SparseLU([0, 1, 2], [0, 1]).factor_solve(**{"values": np.ones((3, 2)), "b": np.ones((3, 2))} | changes)


@needs_gpu
def test_first_use_inside_a_graph_and_factors_from_another_device():
    batch = Batch()
    values, b, graph = torch.tensor(2 * batch.values).cuda(), torch.tensor(batch.b).cuda(), torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, capture_error_mode="thread_local"):  # JAX has threads that call CUDA
        factors = batch.lu.factor(values)
        x = factors.solve(b)
    values /= 2
    graph.replay()
    expect_solves(batch.dense, x.cpu().numpy(), batch.b)
    moved = cprim.Factors(batch.lu, factors.data.cpu().numpy(), factors.info.cpu().numpy())
    expect_solves(batch.dense, moved.solve(batch.b), batch.b)


def test_the_manual_quotes_the_c_example():
    quoted = (ROOT / "docs/lu.md").read_text().split("```c\n")[1].split("```")[0]
    assert textwrap.indent(quoted, "    ") in (ROOT / "examples/lu.c").read_text()


def test_robertson_example_agrees_with_scipy():
    example = runpy.run_path(str(ROOT / "examples/robertson.py"), run_name="__main__")
    assert example["difference"] < 1e-5
    np.testing.assert_allclose(example["result"].sum(1), 1, rtol=1e-10)
