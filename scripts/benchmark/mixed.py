"""A generated table like those that users bring: numbers of uneven shape, and two categories."""

from pathlib import Path

import numpy as np

from benchmark import datasets
from benchmark.bench import Bench
from benchmark.datasets import Columns
from benchmark.recipe import Array

NUMBERS = 19
LEVELS = {"kind": 7, "region": 29}
OPTIONS = ("--target", "y", "--categorical", ",".join(LEVELS))


def inputs(rng: np.random.Generator, rows: int) -> Columns:
    """In the order in which a model takes them."""
    x = rng.standard_normal((rows, NUMBERS), np.float32)
    x[:, -3:] = np.exp(x[:, -3:])
    categories = {name: rng.integers(count, size=rows) for name, count in LEVELS.items()}
    return {**categories, "numbers": x}


def as_array(columns: Columns) -> Array:
    return np.column_stack(list(columns.values())).astype(np.float32)


def regression(rng: np.random.Generator, rows: int, targets: int = 1) -> Columns:
    given = inputs(rng, rows)
    x = given["numbers"]
    y = (np.sin(2 * x[:, :targets]) + rng.normal(0, 0.3, (rows, targets))
         + (x[:, 1] * x[:, 2] + (x[:, 3] > 0.5) + np.cos(given["region"]))[:, None])
    return {**given, "y": (y[:, 0] if targets == 1 else y).astype(np.float32)}


def table(bench: Bench, rows: int) -> Path:
    return datasets.hdf5(bench, f"mixed-{rows}", lambda rng: regression(rng, rows))
