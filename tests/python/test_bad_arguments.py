"""A bad argument raises ValueError or TypeError, names the cause, and writes nothing."""

import sys

import jax.numpy as jnp
import numpy as np
import pytest
import torch

import cprim
from tensors import needs_gpu

X = np.arange(12, dtype=np.float32).reshape(3, 4)
PAGES = np.zeros((3, 2), np.int32)


def values(shape=(3, 2), dtype=np.float32):
    return np.zeros(shape, dtype)


def read_only(array):
    array.flags.writeable = False
    return array


BAD_VALUES = [
    ({"k": 5}, "k is 5, but a row has only 4 items"),
    ({"k": 10**15}, "a row has only 4 items"),
    ({"k": 10**30}, "does not fit in 64 bits"),
    ({"k": 2**62, "lengths": [1, 1, 1]}, "more than 2\\^60 items"),
    ({"k": -1}, "k is -1, but must be at least 0"),
    ({"k": [1, 2, 3]}, "max_k must give"),
    ({"k": [1, 2], "max_k": 2}, r"k has shape \(2,\), but must have one entry per row.* \(3,\)"),
    ({"k": [1, 2, 3], "max_k": 5}, "max_k is 5"),
    ({"max_k": 2}, "k is not an array"),
    ({"dim": 2}, "dim is 2, but x has 2 dimensions"),
    ({"dim": -3}, "dim is -3"),
    ({"x": np.zeros(())}, "x has 0 dimensions"),
    ({"sorted": "value"}, "sorted is 'value', but must be True, False or 'index'"),
    ({"sorted": "k-th"}, "sorted is 'k-th', but must be"),
    ({"lengths": [1, 2, 3, 4]}, r"lengths has shape \(4,\)"),
    ({"lengths": [1, 2, 3], "ends": [1, 2, 3]}, "lengths and ends are both given"),
    ({"offsets": [0, 4]}, "x has 2 dimensions, but must have 1 with offsets"),
    ({"x": X.ravel(), "offsets": []}, "one entry more than there are rows"),
    ({"x": X.ravel(), "offsets": [0, 4], "starts": [0]}, "give it alone"),
    ({"ids": [1, 2, 3]}, r"ids has shape \(3,\)"),
    ({"ids": [1, 2, 3, 4], "base": 1}, "more than one of"),
    ({"ids": [1, 2, 3, 4], "index_dtype": "int32"}, "64-bit ids"),
    ({"base": 2**31, "index_dtype": "int32"}, "only up to 2147483647"),
    ({"page_table": PAGES}, "both page_table and page_size"),
    ({"page_size": 2}, "both page_table and page_size"),
    ({"page_table": PAGES, "page_size": 0}, "page_size is 0"),
    ({"page_table": PAGES, "page_size": 1}, "rows of 4 items need 4"),
    ({"page_table": PAGES[0], "page_size": 2}, "page_table has 1 dimensions"),
    ({"page_table": PAGES[:2], "page_size": 2}, "page_table has 2 rows, but x has 3"),
    ({"return_values": False, "return_indices": False}, "both False"),
    ({"out": (values(), None), "return_values": False}, r"out\[0\] is given, but return_values is False"),
    ({"out": (values((3, 3)), None)}, r"out\[0\] has shape \(3, 3\), but must have shape \(3, 2\)"),
    ({"out": (read_only(values()), None)}, r"out\[0\] is read-only"),
    ({"out": (values(dtype=">f4"), None)}, "byte order"),
    ({"out": (np.zeros(25, np.uint8)[1:].view(np.float32).reshape(3, 2), None)}, "aligned"),
    ({"out": (X[:, :2], None)}, "overlaps"),
    ({"out": (np.lib.stride_tricks.as_strided(values(), strides=(0, 4)), None)}, "overlaps itself"),
    ({"x": torch.ones(3, 4, requires_grad=True)}, "use cprim.torch.topk"),
    ({"x": torch.ones(3, 4), "out": (torch.ones(3, 2, requires_grad=True), None)}, "requires a gradient"),
    ({"x": torch.ones(3, 4), "out": (torch.ones(3, 2, dtype=torch.cfloat).conj().imag, None)}, "negated"),
]

BAD_TYPES = [
    ({"x": X.tolist()}, "cannot take type list"),
    ({"x": np.float32(1)}, "cannot take type float32"),
    ({"x": np.ma.masked_less(X, 3)}, "mask would be ignored"),
    *[({"x": X.astype(dtype)}, "dtype") for dtype in (bool, np.complex64, object, "U3", "m8[s]")],
    ({"x": X.astype(np.longdouble)}, "x is not a dense array that DLPack can describe"),
    *[({"x": torch.ones(3, 4).to(dtype)}, f"x has dtype {dtype}") for dtype in (torch.bool, torch.float8_e5m2)],
    ({"x": torch.ones(3, 4, dtype=torch.cfloat).conj()}, "x has dtype torch.complex64"),
    ({"x": torch.ones(3, 4).to_sparse()}, "x is not a dense array"),
    ({"x": torch.ones(3, 4, device="meta")}, "x is not a dense array.*meta"),
    ({"x": torch.nested.nested_tensor([torch.ones(3)], layout=torch.jagged)}, "cannot take type NestedTensor"),
    ({"x": jnp.ones((3, 4), bool)}, "x has dtype bool"),
    ({"x": jnp.ones((3, 4)), "out": (jnp.ones((3, 2)), None)}, "immutable"),
    *[({"k": k}, f"k is {k}, but must be an integer") for k in (2.0, None, True)],
    ({"k": "2"}, "k is '2', but must be an integer"),
    ({"dim": None}, "dim is None"),
    ({"largest": "no"}, "largest is 'no', but must be True or False"),
    ({"sorted": None}, "sorted is None"),
    ({"lengths": 3}, "lengths has type int"),
    ({"lengths": np.ones(3)}, "lengths has dtype float64, but must hold integers"),
    (
        {"lengths": torch.ones(3, dtype=torch.int32)},
        "lengths has type Tensor, but must be a list or an array",
    ),
    ({"index_dtype": np.uint32}, "must be int32 or int64"),
    ({"out": values()}, "out must be a pair"),
    ({"out": (torch.ones(3, 2), None)}, r"out\[0\] has type Tensor"),
    ({"out": (values(dtype=np.float64), None)}, r"out\[0\] must have the dtype of x"),
    ({"out": (None, values(dtype=np.int16))}, r"out\[1\] must have dtype int32 or int64"),
    ({"out": (None, values(dtype=np.int64)), "index_dtype": "int32"}, "of index_dtype"),
]


@pytest.mark.parametrize(
    ("error", "arguments", "message"),
    [(ValueError, *case) for case in BAD_VALUES] + [(TypeError, *case) for case in BAD_TYPES],
)
def test_topk_refuses(error, arguments, message):
    with pytest.raises(error, match=message):
        cprim.topk(**{"x": X, "k": 2} | arguments)
    np.testing.assert_array_equal(X.ravel(), np.arange(12))


@pytest.mark.parametrize(
    ("error", "arguments", "message"),
    [
        (ValueError, {"k": 0}, "k is 0, but must be at least 1"),
        (ValueError, {"k": 5}, "a row has only 4 items"),
        (ValueError, {"dim": 7, "out": values(3)}, "dim is 7"),
        (ValueError, {"out": values(4)}, r"out\[0\] has shape"),
        (TypeError, {"dim": None}, "dim is None"),
        (TypeError, {"out": [0, 0, 0]}, r"out\[0\] has type list"),
        (TypeError, {"out": values(3), "return_indices": True}, "out must be a pair"),
    ],
)
def test_kth_value_refuses(error, arguments, message):
    with pytest.raises(error, match=message):
        cprim.kth_value(**{"x": X, "k": 2} | arguments)


@needs_gpu
@pytest.mark.parametrize("pin", [False, True])
def test_arguments_on_another_device_than_the_gpu_are_refused(pin):
    x, lengths = torch.ones(3, 4, device="cuda"), torch.ones(3, dtype=torch.int32, pin_memory=pin)
    with pytest.raises(ValueError, match="lengths is on the CPU, but the input is on GPU 0"):
        cprim.topk(x, 2, lengths=lengths)
    with pytest.raises(ValueError, match=r"out\[0\] is on GPU 0, but the input is on the CPU"):
        cprim.topk(x.cpu(), 4, out=(x, None))


def test_calls_keep_no_references_whether_they_succeed_or_not():
    arrays = X.copy(), np.ones(3, np.int16), values()
    before = [sys.getrefcount(array) for array in arrays]
    cprim.topk(arrays[0], 2, lengths=arrays[1], out=(arrays[2], None))
    with pytest.raises(ValueError, match="both given"):
        cprim.topk(arrays[0], 2, lengths=arrays[1], ends=arrays[1], out=(arrays[2], None))
    assert [sys.getrefcount(array) for array in arrays] == before
