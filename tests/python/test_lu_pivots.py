"""Which pivots fail, and how right the other solutions are, with rows scaled over many orders of magnitude."""

import numpy as np
import pytest
import scipy.sparse

import cprim
from kinds import MUTABLE_KINDS

KINDS = [kind for kind in MUTABLE_KINDS if kind.id in ("numpy", "torch-gpu")]
SYSTEMS = 600
LIMITS = {np.float32: 2**12, np.float64: 2**26}


def exact_solutions(dense, sides):
    """Gauss-Jordan with pivoting, in extended precision."""
    both = np.concatenate([dense, sides], -1).astype(np.longdouble) / np.abs(dense).max(-1, keepdims=True)
    rows, systems = dense.shape[1], np.arange(len(dense))
    for step in range(rows):
        chosen = step + np.abs(both[:, step:, step]).argmax(1)
        pivot_row = both[systems, chosen] / both[systems, chosen, step, None]
        both[systems, chosen] = both[:, step]
        both -= both[:, :, step, None] * pivot_row[:, None]
        both[:, step] = pivot_row
    return both[..., rows:]


def backward_errors(dense, x, b):
    """Each row's. They are componentwise, so that scaling neither rows nor columns changes them."""
    return (np.abs(b - dense @ x) / (np.abs(dense) @ np.abs(x) + np.abs(b)))[..., 0]


class Trials:
    """Stiff systems are those of kinetics, with lifetimes over 17 orders of magnitude. The others are dominant."""

    def __init__(self, dtype, rows, stiff):
        self.dtype, self.random, identity = dtype, np.random.default_rng(rows), np.eye(rows)
        self.pattern = self.random.random((rows, rows)) < 2.6 / rows + identity
        self.dense = self.random.uniform(-1, 1, (SYSTEMS, rows, rows)) * self.pattern * (1 - identity)
        if stiff:
            yields = np.abs(self.dense) / (0.1 + np.abs(self.dense).sum(1, keepdims=True))
            self.dense = (identity - yields) * 10 ** self.random.uniform(-8, 9, (SYSTEMS, 1, rows)) + 1e-3 * identity
        else:
            self.dense += 6 * identity

    def shrink_a_pivot(self):
        """Returns its row, as `info` counts."""
        rows = self.random.integers(len(self.pattern), size=SYSTEMS)
        self.dense[np.arange(SYSTEMS), rows, rows] *= 10 ** self.random.uniform(-20, 0, SYSTEMS)
        return rows + 1

    def solve(self, kind):
        """Returns `info`, which scaling must not change. Growth harms most the solutions of all ones."""
        self.dense = self.dense.astype(self.dtype)
        b = self.dense.sum(-1)
        b[::2] = self.random.uniform(-1, 1, b[::2].shape)
        orders = 60 if self.dtype is np.float64 else 15
        scales = (2.0 ** self.random.integers(-orders, orders, b.shape)).astype(self.dtype)
        lu = cprim.SparseLU(scipy.sparse.coo_array(self.pattern))
        plain, scaled = (
            [kind.read(result) for result in lu.factor_solve(kind.make(dense[:, self.pattern]), kind.make(sides))]
            for dense, sides in [(self.dense, b), (self.dense * scales[..., None], b * scales)]
        )
        x, info = scaled
        np.testing.assert_array_equal(info, plain[1])
        assert np.isnan(x[info != 0]).all()
        assert np.isfinite(x[info == 0]).all()
        self.measure(*(array[info == 0].astype(np.float64) for array in (self.dense, x[..., None], b[..., None])))
        return info

    def measure(self, dense, x, b):
        """Both errors are in epsilons. The forward one is relative to what rounding the data alone can cause."""
        epsilon = np.finfo(self.dtype).eps
        self.backward = backward_errors(dense, x, b) / epsilon
        exact = exact_solutions(dense, np.concatenate([b, np.broadcast_to(np.eye(b.shape[1]), dense.shape)], -1))
        sensitivity = np.abs(exact[..., 1:]) @ (np.abs(dense) @ np.abs(exact[..., :1]) + np.abs(b))
        self.forward = np.abs(x - exact[..., :1]).max((1, 2)) / sensitivity.max((1, 2)) / epsilon


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("dtype", LIMITS)
@pytest.mark.parametrize("rows", [6, 24])
class TestScaledRows:
    def test_stiff_kinetics_raise_no_alarm(self, kind, dtype, rows):
        trials = Trials(dtype, rows, stiff=True)
        assert not trials.solve(kind).any()
        assert np.minimum(trials.backward.max(1), trials.forward).max() < 4

    def test_a_tiny_pivot_is_named_unless_the_answer_is_right(self, kind, dtype, rows):
        trials = Trials(dtype, rows, stiff=False)
        tiny, info = trials.shrink_a_pivot(), trials.solve(kind)
        assert (info == tiny).sum() == (info != 0).sum() > SYSTEMS / 5
        assert trials.forward.max() < LIMITS[dtype]
        assert dtype is np.float32 or trials.backward.max() < LIMITS[dtype]

    def test_large_columns_do_not_hide_a_tiny_pivot(self, kind, dtype, rows):
        trials = Trials(dtype, rows, stiff=True)
        tiny, info = trials.shrink_a_pivot(), trials.solve(kind)
        assert (info == tiny).sum() > 0.6 * (info != 0).sum() > SYSTEMS / 10
        assert np.minimum(trials.backward.max(1), trials.forward).max() < LIMITS[dtype]

    def test_a_conserved_sum_is_kept_unless_a_pivot_fails(self, kind, dtype, rows):
        trials = Trials(dtype, rows, stiff=True)
        trials.pattern[-1], trials.dense[:, -1] = True, 2**40
        assert (trials.solve(kind) == 0).sum() > SYSTEMS / 4
        assert trials.backward[:, -1].max() < LIMITS[dtype]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    ("dtype", "matrix", "b"),
    [
        # Growth wipes out an entry, and reaches no diagonal.
        (np.float64, [[1e-20, 0, 1], [1, 1, 1], [0, 0, 1]], [1, 3, 1]),
        (np.float32, [[1e-20, 0, 1], [1, 1, 1], [0, 0, 1]], [1, 3, 1]),
        (np.float64, [[1e-20, 0, 1], [1, 1, 1], [0, 0, 1e20]], [1, 3, 1e20]),
        # The second pivot is tiny against its column, but not against its row.
        (np.float64, [[1e-3, -3e4, 0], [0, 7e-10, -1e-2], [-2e-2, -2e6, 1e-3]], [-2e-2, -850, 0.5]),
    ],
)
def test_growth_that_fails_no_pivot_is_refined_away(kind, dtype, matrix, b):
    lu = cprim.SparseLU(scipy.sparse.coo_array(np.ones((3, 3))))
    dense, b = np.array([matrix], dtype), np.array([b], dtype)
    values = kind.make(dense.reshape(1, -1))
    factors = lu.factor(values)
    x = kind.read(factors.solve(kind.make(b)))
    assert kind.read(factors.info).tolist() == [0]
    np.testing.assert_array_equal(kind.read(lu.factor_solve(values, kind.make(b)).x), x)
    unrefined = kind.read(lu.factor_solve(values, kind.make(b), growth_limit=np.inf).x)
    error, unrefined_error = (backward_errors(dense, each[..., None], b[..., None]).max() for each in (x, unrefined))
    assert error < 64 * np.finfo(dtype).eps < 1e-3 < unrefined_error


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("dtype", LIMITS)
def test_a_solution_in_doubt_is_right_or_reported(kind, dtype):
    """Entries of any size leave a few systems that no refinement mends."""
    random, rows, systems = np.random.default_rng(8), 8, 30000
    dense = random.uniform(-1, 1, (systems, rows, rows)) * (random.random((systems, rows, rows)) < 2.6 / rows)
    dense = ((dense + np.eye(rows)) * 10 ** random.uniform(-9, 9, dense.shape)).astype(dtype)
    b = np.where(np.arange(systems)[:, None] % 2, dense.sum(-1), random.uniform(-1, 1, dense.shape[:2]).astype(dtype))
    lu, values = cprim.SparseLU(scipy.sparse.coo_array(np.ones((rows, rows)))), kind.make(dense.reshape(systems, -1))
    factors = lu.factor(values)
    passed, in_doubt = kind.read(factors.info) == 0, kind.read(factors.data)[:, -1] == 1
    x, info = (kind.read(result) for result in lu.factor_solve(values, kind.make(b)))
    assert 0 < info[passed].astype(bool).sum() < systems / 200
    np.testing.assert_array_equal(np.isnan(x).all(1), info != 0)
    checked = (array[in_doubt & (info == 0)].astype(np.longdouble) for array in (dense, x[..., None], b[..., None]))
    assert backward_errors(*checked).max() < 1.01 * LIMITS[dtype] * np.finfo(dtype).eps

    strided = kind.make(kind.read(factors.info).repeat(2))[::2]
    for own in (strided, factors.info):
        np.testing.assert_array_equal(kind.read(factors.solve(kind.make(b), info=own)), x)
        np.testing.assert_array_equal(kind.read(own), info)
