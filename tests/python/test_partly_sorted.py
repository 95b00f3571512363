"""The CPU's paths for input that is largely in order, against NumPy's stable sort."""

import numpy as np
import pytest

import cprim


def drawn_keys(random: np.random.Generator, dtype: str, count: int) -> np.ndarray:
    """Spread out, repeated, or crowded between outliers, so that they differ only in their lowest bits."""
    keys = random.integers(0, random.choice([3, count + 1, 1 << 62]), count)
    if random.random() < 0.3:
        keys[random.integers(count, size=2)] = [-(1 << 63), (1 << 63) - 1]
    typed = keys.view(dtype) if np.dtype(dtype).itemsize == keys.itemsize else keys.astype(dtype)
    return np.sort(typed)


def disturbed(random: np.random.Generator, keys: np.ndarray) -> np.ndarray:
    count = len(keys)
    match random.integers(4):
        case 0:  # strays
            places = random.integers(count, size=random.integers(1, count // 8 + 2))
            keys[places] = random.choice(keys, len(places))
            return keys
        case 1:  # near their places
            return keys[np.argsort(np.arange(count) + random.random(count) * random.integers(2, 30))]
        case 2:
            return np.roll(keys, random.integers(count))
    run_of = random.geometric(random.uniform(0.2, 0.99), count)
    return np.concatenate([keys[run_of == run][:: random.choice([1, 1, -1])] for run in np.unique(run_of)])


@pytest.mark.parametrize("dtype", ["int8", "int16", "uint32", "float32", "int64", "uint64", "float64"])
def test_partly_sorted_keys(dtype: str) -> None:
    random = np.random.default_rng(0)
    for count in np.geomspace(25, 20000, 200).astype(int):
        keys = disturbed(random, drawn_keys(random, dtype, count))
        order = np.argsort(keys, kind="stable")
        expected, values = keys[order].tobytes(), np.arange(3 * count, dtype="int16").reshape(count, 3)
        assert np.array_equal(cprim.argsort(keys), order)
        assert cprim.sort(keys).tobytes() == expected
        cprim.sort(keys, values, out=(keys, values))
        assert keys.tobytes() == expected
        assert np.array_equal(values[:, 0], (3 * order).astype("int16"))


@pytest.mark.parametrize("descending", [False, True])
@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
def test_floats_merge_with_any_of_their_classes_missing(dtype: str, descending: bool) -> None:
    random, tiny = np.random.default_rng(0), np.finfo(dtype).smallest_subnormal
    sizes = np.array([0, tiny, 1, 2, np.inf, np.nan], dtype)
    for count in random.integers(200, size=(300, 2)):
        a, b = (random.choice(random.choice(np.r_[sizes, -sizes], random.integers(1, 9)), each) for each in count)
        cprim.merge(a, b, descending=descending)  # not sorted yet, which must be harmless
        a, b = (cprim.sort(each, descending=descending) for each in (a, b))
        both, places = np.r_[a, b], np.arange(count.sum())
        ranks = np.unique(both, return_inverse=True)[1]
        order = np.argsort(-ranks if descending else ranks, kind="stable")
        keys, values = cprim.merge(a, b, places[: len(a)], places[len(a) :], descending=descending)
        assert keys.tobytes() == both[order].tobytes() and np.array_equal(values, order)


@pytest.mark.parametrize("dtype", ["int16", "float32", "uint64"])
@pytest.mark.parametrize("steps", [(1, 1), (2, 3), (7, 2)])
def test_series_that_take_turns_regularly_merge_stably(dtype: str, steps: tuple[int, int]) -> None:
    a, b = (np.arange(0, 9000, step, dtype) for step in steps)
    b[-300:] = 20000  # the pattern ends
    both, places = np.r_[a, b], np.arange(len(a) + len(b))
    keys, values = cprim.merge(a, b, places[: len(a)], places[len(a) :])
    assert np.array_equal(values, np.argsort(both, kind="stable")) and np.array_equal(keys, both[values])


@pytest.mark.parametrize("dtype", ["uint8", "float64"])
def test_short_rows_of_which_some_are_sorted(dtype: str) -> None:
    random = np.random.default_rng(0)
    for width in range(1, 70):
        rows = random.integers(9, size=(30, width)).astype(dtype)
        rows[::2].sort()
        assert np.array_equal(cprim.argsort(rows), np.argsort(rows, kind="stable"))
        assert np.array_equal(cprim.sort(rows), np.sort(rows))


@pytest.mark.parametrize("common", [0, 7, np.nan])
@pytest.mark.parametrize("dtype", ["float16", "float64"])
def test_rows_whose_keys_are_mostly_equal(dtype: str, common: float) -> None:
    """A common zero or NaN comes with both signs, and one row has none."""
    random = np.random.default_rng(0)
    for width in [*range(4, 50), 127, 128, 129]:
        equal = common * random.choice([1, 1 if common == 7 else -1], (40, width))
        rows = np.where(random.random(equal.shape) < 0.1, random.integers(-9, 19, equal.shape), equal).astype(dtype)
        rows[5] = random.integers(8, 50, width)
        order = np.argsort(rows, kind="stable")
        expected, values = np.take_along_axis(rows, order, 1).tobytes(), np.indices(rows.shape, "int16")[1]
        assert np.array_equal(cprim.argsort(rows), order)
        assert np.array_equal(cprim.argsort(rows, index_dtype="int32"), order)
        assert cprim.sort(rows).tobytes() == expected
        cprim.sort(rows, values, out=(rows, values))
        assert rows.tobytes() == expected and np.array_equal(values, order)


@pytest.mark.parametrize("dtype", ["int16", "uint16"])
def test_many_keys_of_two_bytes(dtype: str) -> None:
    keys = np.random.default_rng(0).integers(1 << 16, size=300_000).astype(dtype)
    expected = np.sort(keys)
    assert np.array_equal(cprim.sort(keys, descending=True), expected[::-1])
    assert np.array_equal(cprim.sort(keys, out=keys), expected)
