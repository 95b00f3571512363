"""Calls with C source, for any kind of GPU array. Each takes a way to make one from NumPy's, and to read it back."""

import numpy as np

import cprim
from oracle import assert_same_bits

COUNT = 3000
AFFINE = "typedef struct { int32_t scale, shift; } affine;"


def numbers(dtype, shape=COUNT, seed=0):
    """Small whole numbers, so that no float is rounded."""
    return np.random.default_rng(seed).integers(0, 12, shape).astype(dtype)


def expression(make, read):
    a, b = numbers(np.float32, (30, 100)), numbers(np.float32, (30, 100), 1)
    assert_same_bits(read(cprim.transform("a * 2 + b", make(a), make(b))), a * 2 + b)


def numbers_compile_nothing_new(make, read):
    x = numbers(np.int16)
    cprim.transform("a * b + c + d", 0.0, make(x), 0, make(x[:1]), prepare_only=True)
    before = cprim.info().gpus[0]
    for factor, term in [(0.5, 3), (np.float32(-2), np.int8(7)), (1.0, True)]:
        result = cprim.transform("a * b + c + d", factor, make(x), term, make(x[:1]))
        assert_same_bits(read(result), (factor * x + term + x[0]).astype(np.float32))
    assert cprim.info().gpus[0] == before


def common_types(make, read):
    for first, second, common in [("u1", "i1", "i2"), ("i4", "f2", "f2"), ("u1", "u2", "u2")]:
        a, b = numbers(first), numbers(second, seed=1)
        assert_same_bits(read(cprim.transform("a + b", make(a), make(b))), (a + b).astype(common))


def named_dtype(make, read):
    x = numbers(np.float32)
    assert_same_bits(read(cprim.transform("a > 5", make(x), dtype="uint8")), (x > 5).astype(np.uint8))


def eight_inputs_and_a_body(make, read):
    inputs = [numbers(np.int32, seed=seed) for seed in range(8)]
    source = cprim.Source(
        "int low = a - b + c - d;\nreturn twice(low) + e * f - g * h;", "int twice(int x) { return 2 * x; }"
    )
    a, b, c, d, e, f, g, h = inputs
    assert_same_bits(read(cprim.transform(source, *map(make, inputs))), 2 * (a - b + c - d) + e * f - g * h)


def structs(make, read):
    maps, x = numbers(np.int32, (COUNT, 2)), numbers(np.int32, seed=1)
    apply = cprim.Source("a.scale * b + a.shift", AFFINE)
    result = cprim.transform(apply, make(maps), make(x), item_type=("affine", None), dtype="int32")
    assert_same_bits(read(result), maps[:, 0] * x + maps[:, 1])

    minus = cprim.Source("affine r = {a.scale - b.scale, a.shift - b.shift}; return r;", AFFINE)
    result = cprim.adjacent_difference(make(maps), minus, item_type="affine")
    assert_same_bits(read(result), np.diff(maps, axis=0, prepend=np.int32(0)))


def wide_integers(make, read):
    words = np.array([[0xFFFFFFFF, 0xFFFFFFFF, 0, 0], [1, 0, 0, 7]], np.uint32)
    result = cprim.transform("a + b", make(words), 1, item_type="uint128")
    assert read(result).tolist() == [[0, 0, 1, 0], [2, 0, 0, 7]]


def integer_constants(make, read):
    x, factor = numbers(np.uint32), 0x9E3779B97F4A7C15
    result = cprim.transform("(a * b >> 32) + (b > 0) * c", make(x), factor, np.True_)
    assert_same_bits(read(result), (x * np.uint64(factor) >> np.uint64(32)).astype(np.uint32) + 1)


def structs_leave_the_common_type_alone(make, read):
    x, maps = numbers(np.int32), numbers(np.int32, (COUNT, 2), 1)
    apply = cprim.Source("b.scale * a + b.shift", AFFINE)
    result = cprim.transform(apply, make(x), make(maps.view(np.float32)), item_type=(None, "affine"))
    assert_same_bits(read(result), maps[:, 0] * x + maps[:, 1])


def own_operator(make, read):
    x = numbers(np.int32)
    assert_same_bits(
        read(cprim.adjacent_difference(make(x), "10 * a + b", right=True)), np.append(10 * x[:-1] + x[1:], x[-1:])
    )


def in_place(make, read):
    host = numbers(np.float32, 20_000)
    x = make(host)
    assert cprim.transform("a * a", x, out=x) is x
    assert cprim.adjacent_difference(x, out=x) is x
    assert_same_bits(read(x), np.diff(host * host, prepend=np.float32(0)))


def struct_output(make, read):
    x, out = numbers(np.int32), make(np.zeros((COUNT, 2), np.int32))
    cprim.transform(cprim.Source("affine r = {a, -a}; return r;", AFFINE), make(x), out=out, out_item_type="affine")
    assert_same_bits(read(out), np.stack([x, -x], axis=1))


CASES = [
    expression,
    numbers_compile_nothing_new,
    common_types,
    named_dtype,
    eight_inputs_and_a_body,
    structs,
    wide_integers,
    integer_constants,
    structs_leave_the_common_type_alone,
    own_operator,
]
WRITING_CASES = [in_place, struct_output]
