"""cprim.batch_copy."""

import jax.numpy as jnp
import numpy as np
import pytest
import torch

import cprim
from kinds import MUTABLE_KINDS
from oracle import assert_same_bits
from source_cases import numbers
from tensors import needs_gpu


@pytest.mark.parametrize("kind", MUTABLE_KINDS)
def test_lists_of_arrays(kind):
    dtypes = ["u1", "f2", "i4", "f8"]
    sources = [numbers(dtypes[at % 4], (at % 7, at), at) for at in range(400)] + [numbers("u1", 3_000_001)]
    destinations = [kind.make(np.zeros_like(source)) for source in sources]
    cprim.batch_copy(destinations, map(kind.make, sources))
    for destination, source in zip(destinations, sources, strict=True):
        assert_same_bits(kind.read(destination), source)


@pytest.mark.parametrize("kind", MUTABLE_KINDS)
def test_views_with_any_strides(kind):
    host = numbers("i2", (4, 300))
    source, room = kind.make(host), kind.make(np.zeros_like(host))
    cprim.batch_copy([room[0, 1:], room[1, ::2], room[2, :4]], [source[3, :-1], source[0, :150], source[:, 7]])
    expected = np.zeros_like(host)
    expected[0, 1:], expected[1, ::2], expected[2, :4] = host[3, :-1], host[0, :150], host[:, 7]
    assert_same_bits(kind.read(room), expected)


def test_sources_that_need_converting_outlive_the_call():
    sources = [numbers(">i4", 1000, seed) for seed in range(100)]
    destinations = list(np.zeros((100, 1000), np.int32))
    cprim.batch_copy(destinations, sources)
    np.testing.assert_array_equal(destinations, sources)


@pytest.mark.parametrize("kind", MUTABLE_KINDS)
@pytest.mark.parametrize("step", [1, 2])
def test_ranges_gather_rows(kind, step):
    host, sizes, starts = numbers("f4", (50, 3)), numbers("i4", 1000), numbers("i8", 1000, 1) * 3
    room = kind.make(np.full((sizes.sum() + 1, 3 * step), -1, np.float32))
    ends = np.cumsum(sizes)
    cprim.batch_copy(
        room[:, ::step],
        kind.make(host),
        sizes=kind.make(sizes),
        source_offsets=starts,
        destination_offsets=ends - sizes,
    )
    expected = [host[start : start + size] for start, size in zip(starts, sizes, strict=True)]
    assert_same_bits(kind.read(room)[:, ::step], np.concatenate([*expected, -np.ones((1, 3), np.float32)]))


@pytest.mark.parametrize("dtypes", [("i4", "i4"), ("i8", "i8"), ("i4", "i8")])
def test_ranges_of_every_small_size_leave_their_neighbours_alone(dtypes):
    source = np.random.default_rng(0).integers(1, 256, (70, 80), "u1")
    sizes, starts = np.arange(70, dtype=dtypes[0]), np.arange(0, source.size, 80, dtypes[1])
    out = np.zeros_like(source)
    cprim.batch_copy(out.ravel(), source.ravel(), sizes=sizes, destination_offsets=starts, source_offsets=starts)
    assert np.array_equal(out, source * (np.arange(80) < sizes[:, None]))


def test_ranges_are_clamped_and_may_share_one_array():
    x = np.arange(8)
    cprim.batch_copy(x, x, sizes=[99, -1], source_offsets=[6, 0], destination_offsets=[-3, 4])
    assert x.tolist() == [6, 7, 2, 3, 4, 5, 6, 7]


def test_tensors_are_checked_as_one_alone_would_be():
    weights, room = torch.ones(2, requires_grad=True), torch.zeros(2)
    loss = (weights * room).sum()
    cprim.batch_copy([room], [torch.ones(2)])
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()
    with pytest.raises(ValueError, match="a destination requires a gradient"):
        cprim.batch_copy([room, weights], [torch.ones(2)] * 2)
    cprim.batch_copy([room], [torch._neg_view(torch.ones(2))])
    assert room.tolist() == [-1, -1]


def test_nothing_to_copy():
    x = np.ones((2, 0))
    assert cprim.batch_copy([], []) is None
    assert cprim.batch_copy(x, x, sizes=[1], source_offsets=[0], destination_offsets=[1]) is None
    assert cprim.batch_copy(x.T, np.ones((3, 2)), sizes=[1], source_offsets=[0], destination_offsets=[0]) is None


@needs_gpu
def test_lists_replay_from_a_graph():
    sources, destinations = (list(torch.zeros(200, 1001, device="cuda")) for _ in range(2))
    cprim.batch_copy(destinations, sources, prepare_only=True)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, capture_error_mode="thread_local"):  # JAX has threads that call CUDA
        cprim.batch_copy(destinations, sources)
    sources[199] += 5
    graph.replay()
    assert torch.equal(torch.stack(destinations), torch.stack(sources)) and destinations[199][-1] == 5


X, Y = np.zeros(4), np.ones(4)
RANGES = {"sizes": [1], "source_offsets": [0], "destination_offsets": [0]}


@pytest.mark.parametrize(
    ("error", "words", "call"),
    [
        (ValueError, "1 destinations, but 2", lambda: cprim.batch_copy([X], [Y, Y])),
        (TypeError, "list of arrays", lambda: cprim.batch_copy(X, Y)),
        (ValueError, "its source's shape", lambda: cprim.batch_copy([X[:2], X[2:]], [Y[:2], Y])),
        (TypeError, "source has int8", lambda: cprim.batch_copy([X], [Y.astype("i1")])),
        (ValueError, "copy 1 overlaps the destination of copy 0", lambda: cprim.batch_copy([X, X[3:]], [Y, Y[3:]])),
        (TypeError, "immutable", lambda: cprim.batch_copy([jnp.ones(1)], [jnp.ones(1)])),
        (TypeError, "a destination has type list", lambda: cprim.batch_copy([[0]], [X])),
        (ValueError, "destinations must be aligned", lambda: cprim.batch_copy(X.view(">f8"), Y, **RANGES)),
        (TypeError, "together", lambda: cprim.batch_copy(X, Y, sizes=[1])),
        (ValueError, "shape of sizes", lambda: cprim.batch_copy(X, Y, **RANGES | {"source_offsets": [0, 1]})),
        (TypeError, "integers", lambda: cprim.batch_copy(X, Y, **RANGES | {"sizes": [1.5]})),
        (ValueError, "rows", lambda: cprim.batch_copy(X, Y.reshape(2, 2), **RANGES)),
    ],
)
def test_bad_arguments(error, words, call):
    with pytest.raises(error, match=words):
        call()
    assert not X.any()
