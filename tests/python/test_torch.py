"""cprim.torch.topk in place of torch.topk."""

import gc
import random

import pytest
import torch
from torch._subclasses import FakeTensorMode
from torch.fx.experimental.proxy_tensor import make_fx
from torch.utils.checkpoint import checkpoint

import cprim.torch
from cprim._frameworks import FRAMEWORKS
from tensors import DEVICES, keep_busy, needs_gpu

topk = cprim.torch.topk
devices = pytest.mark.parametrize("device", DEVICES)

FLOATS = [torch.float16, torch.bfloat16, torch.float32, torch.float64]
INTEGERS = [torch.uint8, torch.int8, torch.int16, torch.int32, torch.int64]


def distinct(*shape, device="cpu", dtype=torch.float32, requires_grad=False):
    """No ties, so that torch.topk's indices are defined too."""
    numbers = torch.randperm(torch.Size(shape).numel(), generator=torch.Generator().manual_seed(0))
    return numbers.view(shape).to(device, dtype).requires_grad_(requires_grad)


def assert_equal(actual, expected):
    torch.testing.assert_close(actual, expected, rtol=0, atol=0, equal_nan=True)


def random_view(choose, dtype, device):
    shape = [choose.choice([0, 1, 1, 2, 3, 3, 5, 5, 17, 17, 33]) for _ in range(choose.randrange(5))]
    steps = [choose.choice([1, 1, 2]) for _ in shape]
    x = torch.randint(0 if dtype == torch.uint8 else -60, 60, [a * b for a, b in zip(shape, steps, strict=True)])
    x = x.to(dtype)
    if dtype.is_floating_point:
        x = (x / 8).masked_fill(x == 1, torch.nan).masked_fill(x == 2, torch.inf).masked_fill(x == 3, -torch.inf)
    x = x.to(device)[tuple(slice(None, None, step) for step in steps)]
    if choose.random() < 0.3:
        x = x.expand([4 if size == 1 else size for size in shape])
    return x.permute(choose.sample(range(len(shape)), len(shape)))


@pytest.mark.parametrize("dtype", FLOATS + INTEGERS, ids=str)
@devices
def test_against_torch_on_random_views(device, dtype):
    choose = random.Random(str(dtype))
    torch.manual_seed(choose.getrandbits(32))
    for _ in range(120):
        x = random_view(choose, dtype, device)
        dim = choose.randrange(-max(x.dim(), 1), max(x.dim(), 1))
        k = choose.randint(0, x.shape[dim]) if x.dim() else 1
        largest, by_value = choose.random() < 0.5, choose.random() < 0.7
        result, expected = topk(x, k, dim, largest, by_value), torch.topk(x, k, dim, largest)
        assert type(result) is type(expected)
        assert result.values.is_contiguous() and result.indices.is_contiguous()
        assert_equal(result.values, x.gather(dim, result.indices))
        assert_equal(result.values if by_value else result.values.sort(dim, largest).values, expected.values)

        # torch.topk leaves ties open; its stable sort settles them.
        stable = x.cpu().sort(dim=dim, descending=largest, stable=True).indices.to(device)
        winners = stable.narrow(dim, 0, k) if x.dim() else stable
        assert_equal(result.indices, winners if by_value else winners.sort(dim).values)


@pytest.mark.parametrize(
    ("arguments", "error"),
    [((5,), RuntimeError), ((-1,), RuntimeError), ((1, 2), IndexError), ((1.5,), TypeError), ((1, None), TypeError)],
)
def test_refuses_with_the_exception_of_torch(arguments, error):
    for function in (torch.topk, topk):
        with pytest.raises(error):
            function(distinct(3, 4), *arguments)


def test_keywords_have_the_names_of_torch():
    arguments = {"input": distinct(5, 4), "k": 2, "dim": 0, "largest": False, "sorted": True}
    assert_equal(topk(**arguments), torch.topk(**arguments))


@devices
def test_out_is_resized(device):
    x, out = distinct(3, 9, device=device), (torch.empty(0, device=device), torch.empty(0, device=device).long())
    result = topk(x, 4, out=out)
    assert result.values is out[0] and result.indices is out[1]
    assert_equal(result, torch.topk(x, 4))


def test_bad_out_is_left_alone():
    out = torch.zeros(3, 4), torch.zeros(3, 4, dtype=torch.int32)
    with pytest.raises(RuntimeError, match="out has torch.int32"):
        topk(distinct(3, 9), 4, out=out)
    with pytest.raises(RuntimeError, match="gradients"):
        topk(distinct(3, 9, requires_grad=True), 4, out=(out[0], out[1].long()))
    assert not out[0].any()


@pytest.mark.parametrize(
    ("shape", "arguments"),
    [((3, 9), (4,)), ((3, 9, 2), (4, 1, False, False)), ((), (1,)), ((0, 5), (2,)), ((3, 5), (0,))],
)
@devices
def test_opcheck(device, shape, arguments):
    x = distinct(*shape, device=device, requires_grad=True)
    assert set(torch.library.opcheck(torch.ops.cprim.topk.default, (x, *arguments)).values()) == {"SUCCESS"}


@devices
def test_gradients_of_every_mode_and_order(device):
    x = distinct(3, 7, 2, device=device, dtype=torch.float64, requires_grad=True)

    def select(x):
        return topk(x, 3, 1).values

    assert torch.autograd.gradcheck(select, x, check_forward_ad=True, check_batched_grad=True)
    assert torch.autograd.gradgradcheck(select, x)


@devices
def test_function_transforms(device):
    x = distinct(3, 7, 4, device=device)
    for transform in (
        lambda select: torch.vmap(lambda x: tuple(select(x, 2, 0)), in_dims=2)(x),
        lambda select: torch.vmap(lambda x: tuple(select(x, 1)))(x[0, 0]),
        lambda select: torch.func.jacrev(lambda x: select(x, 2).values)(x),
        lambda select: torch.func.jacfwd(lambda x: select(x, 2).values)(x),
    ):
        assert_equal(transform(topk), transform(torch.topk))


@pytest.mark.parametrize("reentrant", [False, True])
@devices
def test_unsorted_gradient_survives_checkpointing(device, reentrant):
    x = distinct(8, 300, device=device, requires_grad=True)
    values = checkpoint(lambda x: topk(x, 100, sorted=False).values, x, use_reentrant=reentrant)
    values.backward(values.detach())
    assert_equal(x.grad, torch.where(x >= x.topk(100).values[:, -1:], x, 0))


def test_tensors_without_data():
    assert topk(torch.empty(3, 9, device="meta"), 4).indices.shape == (3, 4)
    with FakeTensorMode():
        assert topk(torch.empty(3, 9), 2, 0).values.shape == (2, 9)


class Model(torch.nn.Module):
    def forward(self, x):
        best = topk(x * 2, 3)
        return best.values + 1, best.indices


@pytest.mark.filterwarnings("ignore:.*torch.jit.*")
@pytest.mark.parametrize(
    "trace",
    [
        lambda model, x: torch.export.export(model, (x,)).module(),
        lambda model, x: make_fx(model)(x),
        lambda model, x: torch.fx.symbolic_trace(model),
        pytest.param(
            getattr(torch.jit, "trace", None),
            marks=pytest.mark.skipif(not hasattr(torch.jit, "trace"), reason="this PyTorch has no torch.jit.trace"),
        ),
    ],
    ids=["export", "make_fx", "symbolic_trace", "jit"],
)
def test_tracers_record_the_operator_not_its_result(trace):
    x = distinct(4, 9)
    assert_equal(trace(Model(), x)(-x), Model()(-x))


@devices
def test_compile_whole_graph_with_changing_sizes(device):
    def loss(select, x, k):
        best = select(x.T * 2, k)
        return (best.values * best.indices).sum()

    backend = "inductor" if device == "cuda" else "aot_eager"  # Inductor's C++ takes a minute to build
    compiled = torch.compile(loss, fullgraph=True, dynamic=True, backend=backend)
    for rows, k in ((9, 3), (20, 7)):
        x = distinct(rows, 4, device=device, requires_grad=True)
        actual, expected = compiled(topk, x, k), loss(torch.topk, x, k)
        assert_equal(actual, expected)
        assert_equal(torch.autograd.grad(actual, x), torch.autograd.grad(expected, x))


@needs_gpu
def test_compile_into_gpu_graphs():
    compiled, x = torch.compile(Model(), fullgraph=True, mode="reduce-overhead"), distinct(4, 900, device="cuda")
    for shift in range(4):
        values, indices = torch.topk(x.roll(shift) * 2, 3)
        assert_equal(compiled(x.roll(shift)), (values + 1, indices))


@needs_gpu
@pytest.mark.parametrize(("width", "k"), [(900, 5), (1 << 17, 50), (1 << 23, 5000)])
def test_gpu_graph_replays_on_new_values(width, k):
    """The first call is the captured one, and the last size needs scratch memory."""
    x, graph = distinct(1, width, device="cuda"), torch.cuda.CUDAGraph()
    gc.collect()  # freeing an earlier test's graph during the capture would end it
    with torch.cuda.graph(graph, capture_error_mode="thread_local"):  # JAX has threads that call CUDA
        result = topk(x, k)
    for _ in range(3):
        x.copy_(x.roll(12345))
        graph.replay()
        assert_equal(result, torch.topk(x, k))


@needs_gpu
def test_gpu_call_queues_behind_a_side_stream_without_waiting():
    source, stream = distinct(4, 900, device="cuda"), torch.cuda.Stream()
    x = torch.zeros_like(source)
    torch.cuda.synchronize()
    with torch.cuda.stream(stream):
        topk(x, 5)  # loads the kernel and fills the stream's pool
        keep_busy()
        result = topk(x.copy_(source), 5)
        assert not stream.query()
    stream.synchronize()
    assert_equal(result, torch.topk(source, 5))


@needs_gpu
def test_gpu_path_for_a_device_that_is_not_current(monkeypatch):
    """What one GPU can show of the next test."""
    framework = FRAMEWORKS[torch.Tensor]
    monkeypatch.setattr(
        framework, "shortcuts", framework.shortcuts._replace(current_gpu=lambda: 1, gpu_empty=pytest.fail)
    )
    x = distinct(4, 900, device="cuda")
    assert_equal(topk(x, 5), torch.topk(x, 5))


@pytest.mark.skipif(torch.cuda.device_count() < 2, reason="no second GPU")
def test_gpu_that_is_not_the_current_one():
    x = distinct(4, 900, device="cuda:1")
    assert_equal(topk(x, 5), torch.topk(x, 5))
    assert torch.cuda.current_device() == 0
