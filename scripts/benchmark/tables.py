"""The tables for measuring accuracy that need no download."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas
import sklearn.datasets

from benchmark import datasets
from benchmark.bench import Bench, Table

TARGET = "target"
BUNDLED = ("iris", "wine", "breast_cancer", "diabetes", "digits")

BOREHOLE_TRAIN_ROWS = 50_000
BOREHOLE_RANGES = {"rw": (0.05, 0.15), "r": (100, 50_000), "Tu": (63_070, 115_600),
                   "Hu": (990, 1110), "Tl": (63.1, 116), "Hl": (700, 820), "L": (1120, 1680),
                   "Kw": (9855, 12_045)}


def split(bench: Bench, name: str, load: Callable[[], pandas.DataFrame]) -> Table:
    """Every fifth row is a test row."""
    def write(test: bool, path: Path) -> None:
        frame = load()
        frame[(np.arange(len(frame)) % 5 == 4) == test].to_csv(path, index=False)

    return Table(name, TARGET, datasets.cached(bench, f"{name}-train.csv", partial(write, False)),
                 datasets.cached(bench, f"{name}-test.csv", partial(write, True)))


def bundled(bench: Bench) -> list[Table]:
    """Those that come with scikit-learn."""
    def load(name: str) -> pandas.DataFrame:
        return getattr(sklearn.datasets, f"load_{name}")(as_frame=True).frame

    return [split(bench, name, partial(load, name)) for name in BUNDLED]


def borehole(bench: Bench) -> Table:
    """The flow of water through a borehole: a smooth function of 8 inputs, with no noise."""
    def draw() -> pandas.DataFrame:
        rng = np.random.default_rng(0)
        x = pandas.DataFrame({name: rng.uniform(*limits, BOREHOLE_TRAIN_ROWS * 5 // 4)
                              for name, limits in BOREHOLE_RANGES.items()})
        log_radii = np.log(x.r / x.rw)
        resistance = log_radii * (1 + x.Tu / x.Tl) + 2 * x.L * x.Tu / (x.rw**2 * x.Kw)
        x[TARGET] = 2 * np.pi * x.Tu * (x.Hu - x.Hl) / resistance
        return x

    return split(bench, "borehole", draw)
