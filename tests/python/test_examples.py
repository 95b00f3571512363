"""The Python examples, on the GPU if there is one."""

import runpy
import sys
from pathlib import Path

import numpy as np
import torch

EXAMPLES = Path(__file__).parents[2] / "examples"


def run(name):
    return runpy.run_path(str(EXAMPLES / name), run_name="__main__")


def test_sampling_picks_the_tokens_that_torch_picks(monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["sampling.py", "--random-weights", "--tokens", "6", "--repeats", "1"])
    run("sampling.py")
    with_torch, with_cprim = (line.rpartition(": ")[2] for line in capsys.readouterr().out.splitlines())
    assert with_cprim == with_torch
    assert len(with_cprim.split(",")) == 1 + 6


def test_sparse_attention_picks_the_best_slots_after_the_last_step():
    example = run("sparse_attention.py")
    size, k = example["PAGE_SIZE"], example["K"]
    for request, (pages, length) in enumerate(zip(example["page_table"], example["lengths"].tolist(), strict=True)):
        slots = (pages[:, None] * size + torch.arange(size, device=pages.device)).flatten()[:length]
        scores = (example["cache"].flatten(0, 1)[slots] * example["queries"][request]).sum(-1)
        assert sorted(example["slots"][request].tolist()) == sorted(slots[scores.topk(k).indices].tolist())


def test_nearest_neighbours_are_those_of_a_full_sort():
    example = run("nearest_neighbours.py")
    queries, points = example["queries"], example["points"]
    expected = np.linalg.norm(queries[:, None] - points, axis=-1).argsort()[:, :5]
    np.testing.assert_array_equal(example["nearest"](queries, points, 5).indices, expected)
    np.testing.assert_array_equal(expected[:, 0], example["origins"])
