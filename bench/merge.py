"""Times the merge and the merge sort beside CUB on a GPU.

Results are compared with CUB's before they are timed. Prints a Markdown table.
"""

import argparse
from functools import partial
from pathlib import Path

import torch

from adapters import DEFAULT_FOLDER, find_adapter
from sort import MERGE_SORT, POWERS, Race, make_keys, print_table

PATTERNS = ["uniform", "sorted", "reversed", "all equal", "16 distinct", "Zipf", "normal"]


def time_merges(race: Race) -> None:
    def merge_sort(pattern: str, power: int) -> str:
        return race.with_cub("u32", make_keys("u32", pattern, 1 << power), MERGE_SORT)

    rows = {"merge": race.merge} | {f"merge sort, {pattern}": partial(merge_sort, pattern) for pattern in PATTERNS}
    print_table(f"{torch.cuda.get_device_name()}, u32: cprim / CUB", POWERS, rows, "2^{}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers", type=Path, default=DEFAULT_FOLDER, help="the folder of CUB's adapter")
    options = parser.parse_args()
    if not torch.cuda.is_available():
        print("There is no GPU to time.")
        return
    adapter = find_adapter(options.peers, "cub_sort")
    if not adapter:
        parser.error("CUB's adapter is missing, and there is no nvcc to build it")
    torch.manual_seed(0)
    time_merges(Race(adapter))


if __name__ == "__main__":
    main()
