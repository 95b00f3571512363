"""The LU benchmarks on a generated pattern. Each checks the solutions that it times."""

import subprocess
import sys
from pathlib import Path

import pytest
import scipy.io
import scipy.sparse

BENCH = Path(__file__).parents[2] / "bench"


@pytest.mark.parametrize("script", ["lu_cpu.py", "lu.py"])
def test_each_call_gets_a_row(script, build, has_gpu, tmp_path):
    if script == "lu.py" and not has_gpu:
        pytest.skip("no GPU")
    scipy.io.mmwrite(tmp_path / "scattered.mtx", scipy.sparse.random_array((30, 30), density=0.1))
    peers = ["--peers", build / "peers"] if script == "lu.py" else ["--klu", build / "peers/libklu_batch.so"]
    output = subprocess.check_output([sys.executable, BENCH / script, tmp_path, "--systems", "131", *peers], text=True)
    assert output.count("| scattered | 131 |") == (6 if script == "lu.py" else 3)


def test_scaling_has_a_row_for_each_pattern_and_type():
    output = subprocess.check_output([sys.executable, BENCH / "lu_scaling.py", "--systems", "3"], text=True)
    assert output.count(" / ") == 14
