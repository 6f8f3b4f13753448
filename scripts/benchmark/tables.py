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
