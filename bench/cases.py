"""What each suite measures, and the limit that each case should meet."""

import csv
import math
import random
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

ITEM_BYTES = {"f16": 2, "bf16": 2, "f32": 4, "f64": 8, "i8": 1, "i16": 2, "i32": 4, "i64": 8, "u8": 1}
INDEX_BYTES = 4
EXACT_PEERS = ("torch", "cub", "flashinfer", "raft")
HARD_ROWS = ("ascending", "descending", "equal", "masked", "relu", "close", "walk", "periodic", "clumps")


@dataclass(frozen=True)
class Case:
    rows: int
    cols: int
    k: int
    type: str = "f32"
    order: str = "any"  # or "value" or "index"
    data: str = "normal"  # a generator of rows.py
    axis: int = -1  # 0 stores the rows as columns
    note: str = ""
    file: str = ""  # in place of generated data
    lengths: tuple[int, ...] = field(default=(), repr=False)
    page_size: int = 0
    max_calls: int = 512  # in one graph

    # The limit is target_us, or else factor * the time of `baseline` + allowance_us.
    target_us: float | None = None
    baseline: "Case | None" = field(default=None, repr=False)
    factor: float = 1
    allowance_us: float = 0
    must_beat_peers: bool = False
    recorded_us: dict[str, float] = field(default_factory=dict, compare=False)

    @property
    def name(self) -> str:
        usual = ("any", "normal", "")
        extras = [word for word in (self.order, self.data, self.note) if word not in usual]
        return " ".join([f"{self.rows}x{self.cols} k={self.k} {self.type}", *extras, *["axis=0"] * (self.axis == 0)])

    @property
    def sorted_argument(self) -> bool | str:
        return {"any": False, "value": True, "index": "index"}[self.order]

    @property
    def read_bytes(self) -> int:
        return (sum(self.lengths) if self.lengths else self.rows * self.cols) * ITEM_BYTES[self.type]

    @property
    def written_bytes(self) -> int:
        return self.rows * self.k * (ITEM_BYTES[self.type] + INDEX_BYTES)


def shapes() -> list[Case]:
    lines = Path(__file__).with_name("shapes.tsv").read_text().splitlines()
    return [
        Case(
            int(row["rows"]),
            int(row["cols"]),
            int(row["k"]),
            row["type"],
            target_us=float(row["target"]),
            recorded_us={peer: float(row[peer]) for peer in EXACT_PEERS if row[peer] != "-"},
        )
        for row in csv.DictReader((line for line in lines if not line.startswith("#")), delimiter="\t")
    ]


def ordered() -> list[Case]:
    return [
        replace(case, order=order, target_us=(1.15 if case.k <= 128 else 1.5) * case.target_us + 2, recorded_us={})
        for case in shapes()
        for order in ("value", "index")
    ]


def hard() -> list[Case]:
    cases = []
    for shape in (1, 131072, 2048), (32, 131072, 2048), (32, 131072, 50), (4096, 32768, 2048):
        normal = Case(*shape, max_calls=128)
        cases.append(normal)
        cases += [replace(normal, data=data, baseline=normal, factor=1.5, must_beat_peers=True) for data in HARD_ROWS]
    return cases


def large() -> list[Case]:
    """Samplers with any k, and the sparsification of gradients."""
    shapes = (1, 40000, 10000), (32, 151936, 20000), (256, 131072, 20000), (1, 2**22, 40000)
    shapes_of_gradients = ((1, 2**26, 2**26 // share) for share in (1000, 100, 10))
    return [Case(*shape, max_calls=128, must_beat_peers=True) for shape in (*shapes, *shapes_of_gradients)]


def columns() -> list[Case]:
    shapes = (32, 524288, 4), (2048, 16384, 40), (2048, 1024, 200), (16384, 200, 40)
    return [Case(*shape, axis=0, max_calls=128, must_beat_peers=True) for shape in shapes]


def ragged() -> list[Case]:
    """Each batch follows a dense one with as many rows and items."""
    written_bytes_per_us = 3e6  # an H100's memory
    draw = random.Random(0).randint
    cases = []
    with_a_large_k = (128, 262144, 10000), (200, 640000, 10000)
    with_giants = (10, 3000000, 600), (6, 12000000, 50)
    for rows, cols, k in (32, 131072, 2048), (256, 131072, 50), (4096, 32768, 512), *with_a_large_k, *with_giants:
        batches = {
            "uniform": [draw(1, cols) for _ in range(rows)],
            "one-long": [cols if row == rows // 2 else draw(1, cols // 32) for row in range(rows)],
            "far-below": [draw(1, cols // 16) for _ in range(rows)],
        }
        for note, lengths in batches.items():
            mean = sum(lengths) // rows
            dense = Case(rows, mean, min(k, mean), note="dense", max_calls=128)
            allowance_us = 5 + Case(rows, cols, k).written_bytes / written_bytes_per_us
            batch = Case(rows, cols, k, note=note, lengths=tuple(lengths), max_calls=128)
            batch = replace(batch, baseline=dense, factor=1.25, allowance_us=allowance_us)
            cases += [dense, batch]
            if note == "uniform":
                cases.append(replace(batch, note="uniform paged", page_size=64))
    return cases


def sweep(count: int, seed: int) -> list[Case]:
    generator = random.Random(seed)
    types = ["f32"] * 8 + ["bf16"] * 4 + ["f16"] * 2 + ["f64", "i8", "i16", "i32", "i64", "u8"]
    most_items = 2**26

    def log_uniform(low: int, high: int) -> int:
        return round(math.exp(generator.uniform(math.log(low), math.log(high))))

    def draw() -> Case:
        cols = log_uniform(8, 2**23)
        if generator.random() < 0.5:  # most real widths are round
            cols -= cols % min(64, 1 << (cols.bit_length() - 1))
        return Case(
            rows=log_uniform(1, min(2**17, most_items // cols)),
            cols=cols,
            k=log_uniform(1, cols if generator.random() < 0.15 else min(cols, 4096)),
            type=generator.choice(types),
            order=generator.choice(["any", "any", "value", "value", "index"]),
            axis=0 if generator.random() < 0.15 else -1,
            max_calls=48,
            must_beat_peers=True,
        )

    return [draw() for _ in range(count)]


def files(paths: list[Path], ks: list[int]) -> list[Case]:
    cases = []
    for path in paths:
        array = np.load(path, mmap_mode="r")
        type_name = f"{array.dtype.kind}{8 * array.itemsize}"
        if type_name not in ITEM_BYTES or array.ndim == 0 or array.size == 0:
            raise ValueError(f"{path} is {array.dtype} of shape {array.shape}, but must have rows of {[*ITEM_BYTES]}")
        cols = array.shape[-1]
        cases += [
            Case(array.size // cols, cols, k, type_name, order, note=path.name, file=str(path), must_beat_peers=True)
            for k in sorted({min(k, cols) for k in ks})
            for order in ("any", "value")
        ]
    return cases
