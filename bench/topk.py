"""Checks cprim's top-k, then times it beside torch.topk and CUB on the same input. docs/benchmarks.md is the manual."""

import argparse
import functools
import json
import math
import multiprocessing
import re
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch  # noqa: F401 (imported once, before the workers are forked)

import cases
import report
from adapters import DEFAULT_FOLDER, find_adapter
from cases import Case
from report import Result

SUITES = ("shapes", "ordered", "hard", "ragged", "large", "columns", "sweep", "file")
START_SECONDS = 600  # with compilation


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    add = parser.add_argument
    add("suites", nargs="*", default=["shapes"], metavar="SUITE", help=f"any of {', '.join(SUITES)}")
    add("--json", type=Path, help="save all figures here")
    add("--only", type=re.compile, default="", metavar="REGEX", help="keep only the cases whose names match")
    add("--device", choices=["cuda", "cpu"], default="cuda", help="where to run")
    add("--peers", type=Path, default=DEFAULT_FOLDER, help="the folder of the built adapters")
    add("--file", type=Path, action="append", default=[], help="a .npy of rows for the file suite; may repeat")
    add("-k", type=int, action="append", help="k for the file suite (50 if none); may repeat")
    add("--count", type=int, default=300, help="shapes in the sweep")
    add("--seed", type=int, default=0, help="the sweep's seed")
    add("--worst", type=int, default=25, help="rows shown of the sweep")
    add("--case-seconds", type=float, default=20, help="give up on a case after this long")
    add("--seconds", type=float, default=math.inf, help="start no case after this long")
    options = parser.parse_intermixed_args()
    if unknown := set(options.suites) - set(SUITES):
        parser.error(f"unknown suite {unknown.pop()!r}; choose from {', '.join(SUITES)}")
    if ("file" in options.suites) != bool(options.file):
        parser.error("the file suite and --file go together")
    if min(options.k or [1]) < 1:
        parser.error("-k must be at least 1")
    return options


def list_cases(options: argparse.Namespace) -> dict[str, list[Case]]:
    makers = {
        "shapes": cases.shapes,
        "ordered": cases.ordered,
        "hard": cases.hard,
        "ragged": cases.ragged,
        "large": cases.large,
        "columns": cases.columns,
        "sweep": lambda: cases.sweep(options.count, options.seed),
        "file": lambda: cases.files(options.file, options.k or [50]),
    }
    for_this_device = {"target_us": None, "recorded_us": {}} if options.device == "cpu" else {}
    return {
        suite: [replace(case, **for_this_device) for case in makers[suite]() if options.only.search(case.name)]
        for suite in options.suites
    }


def find_peers(options: argparse.Namespace) -> Path | None:
    found = options.device == "cuda" and all(find_adapter(options.peers, name) for name in ("cub_topk", "read_floor"))
    return options.peers if found else None


def in_worker(work: Callable[[], Iterator[Any]], seconds_each: float) -> Iterator[Any]:
    """Yields what `work` does, until it ends, dies or hangs. A faulty kernel takes its whole process with it."""
    receiver, sender = multiprocessing.Pipe(duplex=False)

    def send_all() -> None:
        for item in work():
            sender.send(item)

    worker = multiprocessing.get_context("fork").Process(target=send_all)
    worker.start()
    sender.close()
    try:
        seconds = START_SECONDS
        while receiver.poll(seconds):
            yield receiver.recv()
            seconds = seconds_each
    except EOFError:
        worker.join(seconds_each)  # lets it say why
    finally:
        worker.kill()
        worker.join()


def measure_cases(device: str, peers: Path | None, todo: list[Case]) -> Iterator[Any]:
    """Yields a description of the machine, then results for as long as the device works."""
    from measure import Bench  # only in the worker: cprim does not thread in a process forked after it was loaded

    bench = Bench(device, peers)
    bench.prepare(todo)  # errors come again below
    yield bench.describe()
    for case in todo:
        result = bench.measure(case)
        is_last = bool(result.errors) and not bench.is_alive()
        yield result, is_last


def measure_all(options: argparse.Namespace, todo: list[Case]) -> tuple[dict[str, Any], dict[Case, Result]]:
    peers, deadline = find_peers(options), time.monotonic() + options.seconds
    results: dict[Case, Result] = {}
    while True:
        left = todo[len(results) :]
        answers = in_worker(functools.partial(measure_cases, options.device, peers, left), options.case_seconds)
        machine = next(answers, None) or sys.exit("the benchmark could not start")
        for case in left:
            results[case], is_last = next(answers, (Result(errors={"cprim": "it or a peer crashed or hung"}), True))
            if is_last or time.monotonic() > deadline:
                break
        answers.close()
        if len(results) == len(todo) or time.monotonic() > deadline:
            return machine, results


def run_timed_suites(options: argparse.Namespace, suites: dict[str, list[Case]]) -> dict[str, Any]:
    todo = list(dict.fromkeys(case for suite in suites.values() for case in suite))
    if not todo:
        sys.exit("no case matches --only")
    machine, results = measure_all(options, todo)
    rate = machine["copy_bytes_per_us"]
    print(f"{machine['device']}, copying {rate / 1e3:.0f} GB/s; cprim {machine['cprim']}, torch {machine['torch']},")
    print(f"CUB {machine['cub'] or 'not available'}. {report.LEGEND}")
    if len(results) < len(todo):
        print(f"Time ran out after {len(results)} of {len(todo)} cases.")
    tables = {
        name: [report.figures_of(case, results, rate) for case in suite if case in results]
        for name, suite in suites.items()
    }
    for name, table in tables.items():
        if name == "sweep":
            report.print_sweep(table, options.worst)
        else:
            report.print_table(name, table)
    return {"machine": machine, "suites": tables}


def main() -> int:
    options = parse_options()
    try:
        suites = list_cases(options)
    except (OSError, ValueError) as error:
        sys.exit(str(error))
    saved = run_timed_suites(options, suites)
    failed = any("cprim" in figures["errors"] for table in saved["suites"].values() for figures in table)
    if options.json:
        options.json.write_text(json.dumps(saved, indent=1) + "\n")
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
