"""Top-k by Python's stable sort, one row at a time."""

import math

import numpy as np


def random_array(shape, dtype=np.float32, seed=0):
    """Few distinct values, so that every row has ties; and the type's extremes."""
    generator = np.random.default_rng(seed)
    if np.issubdtype(dtype, np.integer):
        limits = np.iinfo(dtype)
        choices = [limits.min, limits.max, *range(max(limits.min, -20), 20)]
    else:
        choices = [math.nan, math.inf, -math.inf, -0.0, *(step / 4 for step in range(-20, 20))]
    return np.asarray(generator.choice(np.array(choices, dtype), shape))


def worst(dtype, largest):
    if np.issubdtype(dtype, np.integer):
        return np.iinfo(dtype).min if largest else np.iinfo(dtype).max
    return -math.inf if largest else math.inf


def winners(row, k, largest=True, order=True, magnitude=False):
    numbers = [abs(number) if magnitude else number for number in row.tolist()]
    keys = [(1, 0) if math.isnan(number) else (0, number) for number in numbers]
    best = sorted(range(len(row)), key=keys.__getitem__, reverse=largest)[:k]
    return best if order is True else sorted(best)


def ragged_topk(rows, slots, *, ks=None, label=lambda row, position: position, largest=True, **options):
    """`label` gives what is written in place of a position."""
    values = np.full((len(rows), slots), worst(rows[0].dtype, largest), rows[0].dtype)
    indices = np.full((len(rows), slots), -1)
    for number, row in enumerate(rows):
        best = winners(row, slots if ks is None else ks[number], largest, **options)
        values[number, : len(best)] = row[best]
        indices[number, : len(best)] = [label(number, position) for position in best]
    return values, indices


def dense_topk(x, k, dim=-1, **options):
    rows = np.moveaxis(x, dim, -1)
    outputs = ragged_topk(rows.reshape(-1, rows.shape[-1]), k, **options)
    return tuple(np.moveaxis(output.reshape(*rows.shape[:-1], k), -1, dim) for output in outputs)


def assert_same_bits(actual, expected):
    assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype)
    bits = f"u{expected.itemsize}"
    np.testing.assert_array_equal(actual.view(bits), expected.view(bits))


def assert_result(result, expected, read=np.asarray):
    assert_same_bits(read(result[0]), expected[0])
    assert_same_bits(read(result[1]).astype(np.int64), expected[1].astype(np.int64))
