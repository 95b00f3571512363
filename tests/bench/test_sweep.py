import subprocess
import sys
from pathlib import Path

SWEEP = Path(__file__).parents[2] / "bench/sweep.py"


def test_each_primitive_agrees_with_its_peers_on_the_cpu():
    command = [sys.executable, SWEEP, "--device", "cpu", "--seeds", "0", "15", "--largest", "3000"]
    table = subprocess.check_output(command, text=True).partition("|---")[2]
    assert table.count("x |\n") == 15
