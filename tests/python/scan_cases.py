"""Reductions, scans and runs on any kind of array. `make` and `read` convert from and to NumPy."""

import numpy as np

import cprim
from oracle import assert_same_bits

AFFINE = cprim.Source(
    "map c = {a.factor * b.factor, a.shift * b.factor + b.shift}; return c;",
    "typedef struct { uint32_t factor, shift; } map;",
)


def sample(dtype, count=3000, seed=0):
    return np.random.default_rng(seed).integers(0, 4, count).astype(dtype)


def starts_of(keys):
    return np.flatnonzero(np.append(True, keys[1:] != keys[:-1]))


def reductions(make, read):
    x, offsets = sample("f4"), [0, 0, 5, 700, 700, 2990]
    assert_same_bits(read(cprim.reduce(make(x.reshape(30, 100)))), np.array(x.sum()))
    assert read(cprim.reduce(make(x), "argmax")) == x.argmax()
    sums = [x[start:end].sum() for start, end in zip(offsets, offsets[1:], strict=False)]
    assert_same_bits(read(cprim.reduce(make(x), offsets=offsets)), np.array(sums))
    values, indices = cprim.reduce(make(x), "argmax", offsets=offsets, return_values=True, identity=-7)
    assert read(values).tolist() == [-7, x[:5].max(), 3, -7, 3]
    assert read(indices).tolist() == [-1, x[:5].argmax(), x[5:].argmax(), -1, x[700:].argmax()]
    lowest = np.full(9000, -np.inf, "f4")
    assert read(cprim.reduce(make(lowest), "argmax")) == 0
    assert read(cprim.reduce(make(lowest), "argmax", offsets=offsets)).tolist() == [-1, 0, 0, -1, 0]


def scans(make, read):
    x = sample("u1")
    assert_same_bits(read(cprim.scan(make(x))), x.cumsum(dtype="u1"))
    before = read(cprim.scan(make(x), exclusive=True, initial=-5, dtype="int32"))
    assert_same_bits(before, x.cumsum(dtype="i4") - x - 5)


def runs(make, read):
    keys, values = sample("i2"), sample("f4", seed=1)
    starts = starts_of(keys)
    lengths = np.diff(starts, append=len(keys))
    for call, expected in [
        (
            lambda **more: cprim.reduce_by_key(make(keys), make(values), **more),
            (keys[starts], np.add.reduceat(values, starts)),
        ),
        (lambda **more: cprim.run_length_encode(make(keys), **more), (keys[starts], lengths)),
        (lambda **more: cprim.non_trivial_runs(make(keys), **more), (starts[lengths > 1], lengths[lengths > 1])),
    ]:
        *outputs, count = call(trim=False, max_runs=10)
        assert read(count).shape == () and read(count) == len(expected[0])
        for output, wanted in zip(outputs, expected, strict=True):
            np.testing.assert_array_equal(read(output), wanted[:10])
        for output, wanted in zip(call(), expected, strict=True):
            np.testing.assert_array_equal(read(output), wanted)


def source(make, read):
    maps = np.random.default_rng(0).integers(0, 1 << 32, (3000, 2), np.uint32) | 1
    composed = [(1, 0)]
    for factor, shift in maps.tolist():
        composed.append((composed[-1][0] * factor % 2**32, (composed[-1][1] * factor + shift) % 2**32))
    initial = np.array([1, 0], np.uint32)
    before = cprim.scan(make(maps), AFFINE, item_type="map", exclusive=True, initial=initial)
    assert_same_bits(read(before), np.array(composed[:-1], np.uint32))
    assert_same_bits(read(cprim.reduce(make(maps), AFFINE, item_type="map")), np.array(composed[-1], np.uint32))

    keys, values = sample("i4"), np.arange(3000).astype("f2")
    _, last = cprim.reduce_by_key(make(keys), make(values), "b")
    assert_same_bits(read(last), values[np.append(starts_of(keys)[1:], 3000) - 1])


CASES = [reductions, scans, runs]
