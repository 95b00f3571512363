"""What is particular to each framework: odd layouts, streams and lifetimes."""

import tracemalloc

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import torch

import cprim
from kinds import MUTABLE_KINDS, misaligned, needs_cupy, needs_jax_gpu
from oracle import assert_result, dense_topk, ragged_topk, random_array
from standard_array import StandardArray
from tensors import DEVICES, from_torch, keep_busy, needs_gpu, to_torch

X = random_array((6, 30))
EXPECTED = dense_topk(X, 5)


def record_field(array):
    records = np.zeros(array.shape, [("item", array.dtype), ("flag", "u1")])
    records["item"] = array
    return records["item"]


LAYOUTS = {
    "read-only": lambda array: np.frombuffer(array.tobytes(), array.dtype).reshape(array.shape),
    "Fortran order": np.asfortranarray,
    "reversed": lambda array: np.flip(np.flip(array).copy()),
    "every other": lambda array: array.repeat(2, -1)[..., ::2],
    "byte-swapped": lambda array: array.astype(array.dtype.newbyteorder()),
    "misaligned": misaligned,
    "field of packed records": record_field,
}


@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
@pytest.mark.parametrize("make", [np.asarray, to_torch], ids=["numpy", "torch"])
def test_numpy_layouts_give_the_result_of_clean_arrays(layout, make):
    lengths, ids = np.arange(6) * 5, np.arange(X.size).reshape(X.shape) + 7
    rows = [row[:length] for row, length in zip(X, lengths, strict=True)]
    result = cprim.topk(layout(X) if make is np.asarray else make(X), 5, lengths=layout(lengths), ids=layout(ids))
    assert_result(result, ragged_topk(rows, 5, label=lambda row, at: ids[row, at]))


def test_numpy_broadcasts():
    x, table = np.broadcast_to(X[0], X.shape), np.broadcast_to(np.array([4, 9]), (6, 2))
    values, positions = dense_topk(x, 5)
    slots = table[0, positions // 16] * 16 + positions % 16
    assert_result(cprim.topk(x, 5, page_table=table, page_size=16), (values, slots))


def test_numpy_scalars_serve_as_numbers_and_flags():
    assert_result(cprim.topk(X, np.int64(5), np.int8(1), np.True_, np.True_, base=np.array(0)), EXPECTED)


def test_a_view_is_not_copied():
    x = np.zeros((200, 50, 400), np.float32)[::-2, :, 1::3].T
    tracemalloc.start()
    cprim.topk(x, 1, dim=1)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < x.nbytes / 4


def test_any_library_of_the_array_api_standard():
    values, indices = cprim.topk(StandardArray(X), 5, lengths=[30] * 6)
    assert_result((values.array, indices.array), EXPECTED)


@pytest.mark.parametrize("device", DEVICES)
def test_torch_lazily_negated_view(device):
    x = to_torch(np.stack([X, -X], -1), device)
    negated = torch.view_as_complex(x).conj().imag
    assert negated.is_neg()
    assert_result(cprim.topk(negated, 5), dense_topk(from_torch(negated.resolve_neg()), 5), from_torch)


def test_torch_misaligned_tensor():
    x = torch.frombuffer(bytearray(b"\0" + X.tobytes()), dtype=torch.float32, offset=1).view(X.shape)
    assert x.data_ptr() % 4
    assert_result(cprim.topk(x, 5), EXPECTED)


@pytest.mark.parametrize("mode", [torch.no_grad, torch.inference_mode])
def test_torch_parameter_where_no_gradient_is_recorded(mode):
    x = torch.nn.Parameter(to_torch(X))
    with mode():
        assert_result(cprim.topk(x, 5, out=(torch.empty(6, 5), None)), EXPECTED)


def test_torch_autograd_notices_that_out_overwrote_a_saved_tensor():
    saved = torch.ones(6, 5)
    loss = (torch.ones(6, 5, requires_grad=True) * saved).sum()
    cprim.topk(to_torch(X), 5, out=(saved, None))
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


@pytest.mark.parametrize("device", DEVICES)
def test_torch_results_own_their_storage(device):
    values, indices = cprim.topk(to_torch(X, device), 5)
    assert values.untyped_storage().resizable() and indices.untyped_storage().resizable()


@needs_gpu
def test_torch_pinned_tensor_is_served_by_the_cpu_not_the_gpu():
    result = cprim.topk(to_torch(X).pin_memory(), 5)
    assert result.values.is_cpu
    assert_result(result, EXPECTED)


@needs_gpu
def test_torch_gpu_graph_follows_bounds_that_change():
    x, lengths = to_torch(X, "cuda"), torch.zeros(6, dtype=torch.int32, device="cuda")
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, capture_error_mode="thread_local"):  # JAX has threads that call CUDA
        result = cprim.topk(x, 5, lengths=lengths)
    for length in (30, 2, 11):
        lengths.fill_(length)
        graph.replay()
        assert_result(result, ragged_topk(X[:, :length], 5), from_torch)


@needs_cupy
def test_cupy_layouts():
    import cupy

    records = cupy.array(np.frombuffer(b"\0" + record_field(X).base.tobytes(), np.uint8))
    packed = cupy.ndarray(X.shape, X.dtype, records.data + 1, record_field(X).strides)
    managed = cupy.ndarray(X.shape, X.dtype, cupy.cuda.malloc_managed(X.nbytes))
    managed.set(X)
    for x in (cupy.array(X, order="F"), packed, managed):
        assert_result(cprim.topk(x, 5), EXPECTED, cupy.asnumpy)


@needs_cupy
@pytest.mark.parametrize("dtype", [np.int8, np.float16, np.float32, np.float64])
def test_cupy_negative_strides_of_every_array(dtype):
    import cupy

    host, ids = random_array(X.shape, dtype), np.arange(5, 35, dtype=np.int32)
    x, backward_ids = (cupy.flip(cupy.array(np.flip(array).copy())) for array in (host, ids))
    out = cupy.flip(cupy.empty((6, 5), dtype)), cupy.flip(cupy.empty((6, 5), np.int32))
    cprim.topk(x, 5, ids=backward_ids, out=out)
    assert_result(out, ragged_topk(host, 5, label=lambda row, at: ids[at]), cupy.asnumpy)


@needs_cupy
def test_cupy_call_queues_behind_the_current_stream_without_waiting():
    import cupy

    source, x = cupy.array(X), cupy.zeros_like(X)
    with cupy.cuda.Stream(non_blocking=True) as stream:
        cupy.cuda.Device().synchronize()
        x[...] = cprim.topk(source, 5).values[0, 0]  # loads the kernels and fills the stream's pool
        with torch.cuda.stream(torch.cuda.ExternalStream(stream.ptr)):
            keep_busy()
        x.data.copy_from_device_async(source.data, X.nbytes, stream)
        result = cprim.topk(x, 5)
        assert not stream.done
        assert_result(result, EXPECTED, cupy.asnumpy)


@pytest.mark.parametrize("platform", ["cpu", pytest.param("gpu", marks=needs_jax_gpu)])
def test_jax_input_may_be_unfinished_and_die_at_once(platform):
    @jax.jit
    def slowly(x):
        work = jax.lax.fori_loop(0, 30, lambda _, matrix: jnp.tanh(matrix @ matrix), jnp.full((256, 256), x[0, 0]))
        return jnp.where(work.sum() == -12345, 0, x)

    x = jax.device_put(X, jax.devices(platform)[0])
    results = [cprim.topk(slowly(x), k) for k in (5, 5, 4)]
    for result, k in zip(results, (5, 5, 4), strict=True):
        assert_result((jnp.copy(result.values), result.indices + 0), dense_topk(X, k))


def test_jax_results_share_memory_with_nothing():
    results = [cprim.topk(jnp.full(1, number), 1).values for number in (1.0, 2.0)]
    assert [result.item() for result in (*results, jnp.zeros(1))] == [1, 2, 0]
    scalars = [cprim.kth_value(jnp.full(1, number), 1) for number in (1.0, 2.0)]
    assert [scalar.item() for scalar in (*scalars, jnp.zeros(()))] == [1, 2, 0]


def test_jax_results_stay_on_a_device_that_is_not_the_default():
    device = jax.devices("cpu")[1]
    result = cprim.topk(jax.device_put(X, device), 5, lengths=[30] * 6)
    assert result.values.device == result.indices.device == device
    assert_result(result, EXPECTED)


def test_jax_sharded_array_is_refused():
    by_rows = jax.NamedSharding(jax.sharding.Mesh(jax.devices("cpu")[:2], "rows"), jax.sharding.PartitionSpec("rows"))
    with pytest.raises(ValueError, match="spread over 2 devices"):
        cprim.topk(jax.device_put(X, by_rows), 5)


def test_jax_indices_have_32_bits_unless_64_are_enabled():
    assert cprim.topk(jnp.asarray(X), 5).indices.dtype == jnp.int32
    with pytest.raises(ValueError, match="only up to 2147483647"):
        cprim.topk(jnp.asarray(X), 5, base=1 << 40)
    with pytest.raises(ValueError, match="1099511627776 does not fit in int32"):
        cprim.topk(jnp.asarray(X), 5, ids=np.full(30, 1 << 40))


def test_jax_tracers_are_refused_but_constants_work_under_jit():
    x = jnp.asarray(X)
    with pytest.raises(TypeError, match="outside jit"):
        jax.jit(lambda traced: cprim.topk(traced, 5))(x)
    assert_result(jax.jit(lambda: cprim.topk(x, 5, lengths=[30] * 6))(), EXPECTED)


@pytest.mark.parametrize("kind", MUTABLE_KINDS)
@pytest.mark.parametrize("far", [2**63, 2**64 - 1])
def test_unsigned_bounds_past_the_end_are_clamped_to_it(kind, far):
    def unsigned(*numbers):
        return kind.make(np.array(numbers, np.uint64))

    x, room = kind.make(np.array([3, 1, 4, 2])), kind.make(np.zeros(4, np.int64))
    assert kind.read(cprim.reduce(x, offsets=unsigned(0, 1, far))).tolist() == [3, 7]
    assert kind.read(cprim.sort(x, offsets=unsigned(0, 1, far))).tolist() == [3, 1, 2, 4]
    assert kind.read(cprim.topk(x, 1, offsets=unsigned(0, 1, far))[1]).tolist() == [[0], [1]]
    for bound, best in (("lengths", 2), ("ends", 2), ("starts", -1)):
        assert kind.read(cprim.topk(x[None], 1, **{bound: unsigned(far)})[1]).tolist() == [[best]]
    assert kind.read(cprim.topk(x[None], unsigned(far), max_k=2)[1]).tolist() == [[2, 0]]
    cprim.batch_copy(
        room, x, sizes=unsigned(far, 1), source_offsets=unsigned(2, 0), destination_offsets=unsigned(1, far)
    )
    assert kind.read(room).tolist() == [0, 4, 2, 0]
