"""Results, and their tables."""

import contextlib
import statistics
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from cases import Case

Figures = dict[str, Any]


@dataclass
class Result:
    """A time is here only if its output was right."""

    times_us: dict[str, float] = field(default_factory=dict)
    floor_us: float | None = None
    errors: dict[str, str] = field(default_factory=dict)

    @contextlib.contextmanager
    def noting_errors(self, name: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self.errors.setdefault(name, f"{type(error).__name__}: {error}"[:400])


def _ratio(top: float | None, bottom: float | None) -> float | None:
    return top / bottom if top and bottom else None


def figures_of(case: Case, results: dict[Case, Result], copy_bytes_per_us: float) -> Figures:
    result = results[case]
    own_us = result.times_us.get("cprim")
    best_peer_us = min((time for name, time in result.times_us.items() if name != "cprim"), default=None)
    limits = [case.target_us, best_peer_us if case.must_beat_peers else None]
    if case.baseline in results and (baseline_us := results[case.baseline].times_us.get("cprim")):
        limits.append(case.factor * baseline_us + case.allowance_us)
    target_us = min(filter(None, limits), default=None)
    return {
        **{name: getattr(case, name) for name in ("name", "rows", "cols", "k", "type", "order", "data", "axis")},
        **{f"{name}_us": result.times_us.get(name) for name in ("cprim", "torch", "cub")},
        "floor_us": result.floor_us,
        "target_us": target_us,
        "recorded_us": case.recorded_us,
        "read_bytes": case.read_bytes,
        "speedup": _ratio(best_peer_us, own_us),
        "speedup_over_recorded": _ratio(min(case.recorded_us.values(), default=None), own_us),
        "over_floor": _ratio(own_us, result.floor_us),
        "over_target": _ratio(own_us, target_us),
        "roofline_share": _ratio((case.read_bytes + case.written_bytes) / copy_bytes_per_us, own_us),
        "errors": result.errors,
    }


TIMES = {"cprim_us": "cprim", "torch_us": "torch", "cub_us": "CUB", "floor_us": "floor", "target_us": "target"}
RATIOS = {
    "over_target": ("/target", "{:.2f}"),
    "speedup": ("speedup", "{:.2f}x"),
    "speedup_over_recorded": ("vs rec.", "{:.2f}x"),
    "over_floor": ("/floor", "{:.2f}"),
    "roofline_share": ("roofline", "{:.0%}"),
}
LEGEND = """Times are microseconds. speedup: over the fastest peer in this run. floor: a kernel that only reads.
vs rec.: speedup over the fastest exact peer recorded on an H100. A time marked r is recorded too, not measured.
roofline: the least traffic over the time, against the copy rate above. Targets are for an H100."""


def _line(name: str, cells: list[str]) -> str:
    return f"{name:<46}" + "".join(f"{cell:>9}" for cell in cells)


def _time_cell(figures: Figures, key: str) -> str:
    if figures[key]:
        return f"{figures[key]:.1f}"
    recorded_us = figures["recorded_us"].get(key.removesuffix("_us"))
    return f"{recorded_us:.1f}r" if recorded_us else "-"


def _ratio_cells(figures: Figures) -> list[str]:
    return [form.format(figures[key]) if figures[key] else "-" for key, (_, form) in RATIOS.items()]


def print_table(title: str, table: list[Figures], shown: int | None = None) -> None:
    """Prints the first `shown` rows, all errors, and the means of all rows."""
    print("\n" + _line(title, [*TIMES.values(), *(heading for heading, _ in RATIOS.values())]))
    for figures in table[:shown]:
        print(_line(figures["name"], [_time_cell(figures, key) for key in TIMES] + _ratio_cells(figures)))
    columns = {key: [figures[key] for figures in table if figures[key]] for key in RATIOS}
    means = {key: statistics.geometric_mean(column) if column else None for key, column in columns.items()}
    timed = sum(bool(figures["cprim_us"]) for figures in table)
    print(_line(f"geometric mean of {timed} timed, of {len(table)}", [""] * len(TIMES) + _ratio_cells(means)))
    met, slower = sum(ratio <= 1 for ratio in columns["over_target"]), sum(ratio < 1 for ratio in columns["speedup"])
    print(f"{met} of {len(columns['over_target'])} meet their target; {slower} are slower than a peer")
    for figures in table:
        for name, error in figures["errors"].items():
            print(f"FAILED {figures['name']}: {name}: {error}")


def print_sweep(table: list[Figures], shown: int) -> None:
    print_table("sweep, worst against the peers", sorted(table, key=lambda row: row["speedup"] or 0), shown)
    if with_floor := [figures for figures in table if figures["over_floor"] and not figures["errors"]]:
        print_table("sweep, worst against the floor", sorted(with_floor, key=lambda row: -row["over_floor"]), shown)
