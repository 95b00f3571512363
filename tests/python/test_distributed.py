"""cprim.distributed.topk gives every rank the bits that one device gives."""

import itertools
import os
from datetime import timedelta

import ml_dtypes
import numpy as np
import pytest
import torch
import torch.distributed as dist

import cprim.distributed
from oracle import assert_result, dense_topk, random_array
from tensors import from_torch, needs_gpu, to_torch

WIDTH = 60
CALLS = [
    (np.float32, (WIDTH,), 0, 0, {}),
    (np.float32, (4, WIDTH), -1, 7, {}),
    (np.float32, (4, WIDTH), 1, WIDTH, {"largest": False}),
    (np.float32, (WIDTH, 3), 0, 25, {"magnitude": True}),
    (ml_dtypes.bfloat16, (3, WIDTH, 5), -2, 9, {"sorted": "index"}),
    (np.int8, (WIDTH,), 0, 11, {"sorted": False}),
    (np.int64, (1, WIDTH), 1, 1, {}),
]


def check_shard(start, end, device, group=None):
    for dtype, shape, dim, k, options in CALLS:
        whole = random_array(shape, dtype)
        shard = to_torch(whole, device).narrow(dim, start, end - start)
        result = cprim.distributed.topk(shard, k, dim, group=group, **options)
        order = options.get("sorted", True)
        rest = {name: value for name, value in options.items() if name != "sorted"}
        assert_result(result, dense_topk(whole, k, dim, order=order, **rest), from_torch)
    assert cprim.distributed.topk(torch.ones(0, end - start, device=device), 3, group=group).values.shape == (0, 3)
    with pytest.raises(ValueError, match=f"k is 61, but a row has only {WIDTH} items"):
        cprim.distributed.topk(torch.ones(end - start, device=device), WIDTH + 1, group=group)


def run_rank(rank, backend, device, splits, store):
    os.environ["GLOO_SOCKET_IFNAME"] = os.environ["NCCL_SOCKET_IFNAME"] = "lo"
    ranks = len(splits[0]) - 1
    dist.init_process_group(backend, f"file://{store}", timedelta(seconds=60), ranks, rank)
    for edges in splits:
        check_shard(*list(itertools.pairwise(edges))[rank], device)
    if ranks > 1:
        group = dist.new_group([1, 2])
        if rank:
            check_shard(*[(0, 13), (13, WIDTH)][rank - 1], device, group)
    dist.destroy_process_group()


UNEVEN_SPLITS = [(0, 20, 40, 60), (0, 2, 55, 60), (0, 0, 60, 60), (0, 59, 59, 60)]


@pytest.mark.parametrize(
    ("backend", "device", "splits"),
    [
        pytest.param("gloo", "cpu", UNEVEN_SPLITS, id="gloo-cpu"),
        pytest.param("gloo", "cuda", UNEVEN_SPLITS, id="gloo-gpu", marks=needs_gpu),
        pytest.param("nccl", "cuda", [(0, WIDTH)], id="nccl-gpu", marks=needs_gpu),
    ],
)
def test_every_rank_gets_the_result_of_one_device(backend, device, splits, tmp_path):
    torch.multiprocessing.spawn(run_rank, (backend, device, splits, tmp_path / "store"), len(splits[0]) - 1)


@pytest.mark.parametrize(
    ("error", "x", "k", "dim"),
    [(TypeError, np.ones(3), 1, 0), (ValueError, torch.ones(3), -1, 0), (ValueError, torch.ones(3), 1, 1)],
)
def test_bad_arguments_are_refused_before_any_rank_is_called(error, x, k, dim):
    with pytest.raises(error, match=r"^(x|k|dim) is"):
        cprim.distributed.topk(x, k, dim)
