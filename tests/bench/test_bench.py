"""The benchmark must notice a wrong answer, and must outlive a case that fails."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch

BENCH = Path(__file__).parents[2] / "bench"
sys.path.insert(0, str(BENCH))

import cases  # noqa: E402
import check  # noqa: E402
import measure  # noqa: E402
import rows  # noqa: E402
import topk  # noqa: E402

ROW = torch.tensor([[1, 5, -0.0, 5, 0, -np.nan, -3, 0]])


def check_positions(positions, order, length=8, stable=True, values=None):
    positions = torch.tensor([positions])
    values = ROW[0, positions.clamp(0, 7)] if values is None else torch.tensor([values])
    check.check_selection(ROW, values, positions, order, torch.tensor([length]), stable=stable)


def test_right_answers_pass():
    check_positions([5, 1, 3, 0, 2], "value")
    check_positions([0, 1, 2, 3, 5], "index")
    check_positions([2, 5, 0, 3, 1], "any")
    check_positions([1, 0, -1], "value", length=2)
    check_positions([5, 3, 1, 0, 7], "value", stable=False)
    check.check_against_sort(ROW, torch.tensor([[5, 1, 3, 0, 2, 4, 7, 6]]))


@pytest.mark.parametrize(
    ("positions", "order", "options", "complaint"),
    [
        ([5, 8], "any", {}, "outside"),
        ([5, 1], "any", {"length": 5}, "outside"),
        ([5, 1, 1], "any", {}, "repeated"),
        ([5, 1, 0], "any", {"stable": False}, "left out"),
        ([1, 3], "any", {"stable": False}, "left out"),
        ([5, 3], "any", {}, "left out"),
        ([5, 1, 3, 0, 4], "any", {}, "left out"),
        ([5, 1], "any", {"values": [np.nan, 4.0]}, "not its index's"),
        ([5, 3, 1], "value", {}, "out of order"),
        ([1, 5], "value", {"stable": False}, "out of order"),
        ([5, 1], "index", {}, "do not rise"),
        ([1, 0, 0], "any", {"length": 2}, "not -1"),
    ],
)
def test_wrong_answers_fail(positions, order, options, complaint):
    with pytest.raises(check.WrongResult, match=complaint):
        check_positions(positions, order, **options)


@pytest.mark.parametrize(
    "case",
    [cases.Case(3, 700, 40, data=data, order="value") for data in rows.GENERATORS]
    + [cases.Case(3, 700, 40, name, "index", axis=0) for name in cases.ITEM_BYTES]
    + [cases.Case(3, 640, 40, lengths=(640, 7, 100), page_size=size) for size in (0, 64)],
    ids=lambda case: case.name,
)
def test_each_kind_of_case_is_checked(case):
    work, x = measure.Workload(case, torch.device("cpu")), rows.make_rows(case, torch.device("cpu"))
    work.call_cprim(work.copies_of(x)[-1])
    work.check(x, work.indices, is_cprim=True)
    with pytest.raises(check.WrongResult):
        work.check(x, work.indices + 1, is_cprim=True)


def test_suites():
    assert len(cases.shapes()) == 19
    assert [case.target_us for case in cases.ordered()[::8][:2]] == [1.15 * 4.9 + 2, 1.5 * 6.3 + 2]
    assert cases.sweep(300, 1) == cases.sweep(300, 1)
    assert all(1 <= case.k <= case.cols and case.rows >= 1 for case in cases.sweep(3000, 2))
    for suite in cases.hard(), cases.ragged():
        assert all(case.baseline in suite for case in suite if case.baseline)


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_crash_costs_one_case(monkeypatch):
    def crash_at_k_2(device, peers, todo):
        yield {"device": device}
        for case in todo:
            if case.k == 2:
                os.kill(os.getpid(), signal.SIGKILL)
            yield topk.Result({"cprim": case.k}), False

    monkeypatch.setattr(topk, "measure_cases", crash_at_k_2)
    monkeypatch.setattr(sys, "argv", ["topk.py", "--device", "cpu"])
    _, results = topk.measure_all(topk.parse_options(), [cases.Case(1, 9, k) for k in (1, 2, 3)])
    assert [(result.times_us, bool(result.errors)) for result in results.values()] == [
        ({"cprim": 1}, False),
        ({}, True),
        ({"cprim": 3}, False),
    ]


@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_a_whole_run(tmp_path, device):
    if device == "cuda" and not torch.cuda.is_available():
        pytest.skip("no GPU")
    np.save(tmp_path / "rows.npy", np.random.default_rng(0).normal(size=(2, 3, 500)).astype("f4"))
    command = [sys.executable, BENCH / "topk.py", "file", "sweep", "--file", "rows.npy", "--json", "saved.json"]
    output = subprocess.check_output(
        [*command, "--device", device, "--only", r"npy|^\dx\d\d "], cwd=tmp_path, text=True
    )
    suites = json.loads((tmp_path / "saved.json").read_text())["suites"]
    assert [figures["name"] for figures in suites["file"]] == [
        "6x500 k=50 f32 rows.npy",
        "6x500 k=50 f32 value rows.npy",
    ]
    assert suites["sweep"]
    for figures in suites["file"] + suites["sweep"]:
        assert figures["name"] in output
        assert figures["speedup"] > 0
        assert not figures["errors"]
