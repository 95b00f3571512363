"""Draws the sweep that `bench/topk.py sweep --json FILE` saved."""

import argparse
import json
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, NullFormatter

ORDERS = {"any": ("any order", "o"), "value": ("by value", "s"), "index": ("by index", "^")}
PANELS = {"speedup": "speedup over the fastest peer", "over_floor": "time over that of only reading the input"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("figures", type=Path, help="the saved JSON")
    parser.add_argument("chart", type=Path, help="the .svg or .png to write")
    options = parser.parse_args()
    saved = json.loads(options.figures.read_text())
    sweep = saved["suites"].get("sweep", [])
    panels = [key for key in PANELS if any(row[key] for row in sweep)]
    if not panels:
        parser.error(f"{options.figures} holds no timed sweep")

    figure = Figure(figsize=(5.5 * len(panels), 4.2), layout="constrained")
    figure.suptitle(f"cprim top-k on {len(sweep)} random shapes: {saved['machine']['device']}", parse_math=False)
    for axes, key in zip(figure.subplots(1, len(panels), squeeze=False)[0], panels, strict=True):
        for order, (label, marker) in ORDERS.items():
            rows = [row for row in sweep if row["order"] == order and row[key]]
            axes.scatter(
                [row["read_bytes"] for row in rows], [row[key] for row in rows], 14, label=label, marker=marker
            )
        axes.axhline(1, color="black", linewidth=0.8)
        axes.set(xscale="log", xlabel="input bytes", ylabel=PANELS[key])
        axes.set_yscale("log", base=2)
        axes.yaxis.set(major_formatter=FuncFormatter(lambda value, _: f"{value:g}x"), minor_formatter=NullFormatter())
        axes.grid(alpha=0.3)
        axes.legend()
    figure.savefig(options.chart, dpi=120)


if __name__ == "__main__":
    main()
