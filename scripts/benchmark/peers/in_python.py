"""Times ffnn's estimators and scikit-learn's MLP, each inside a process of its own."""

import os
import sys
import time
import timeit
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmark import mixed
from benchmark.recipe import Recipe

FITTED_ROWS = 2000


def regression(rows: int, inputs: int, outputs: int) -> tuple[Any, Any]:
    rng = np.random.default_rng(0)
    x = rng.uniform(-1, 1, (rows, inputs))
    y = np.sin(x @ rng.normal(size=(inputs, outputs))) + rng.normal(0, 0.1, (rows, outputs))
    return x, y[:, 0] if outputs == 1 else y


def as_frame(x: Any) -> pd.DataFrame:
    """With each column in one piece, as reading a file leaves it."""
    return pd.DataFrame({f"c{i}": np.ascontiguousarray(column) for i, column in enumerate(x.T)})


def mixed_table(rows: int) -> tuple[pd.DataFrame, Any]:
    """Sixteen numbers, of which one has gaps, three categories as text, and a date."""
    x, y = regression(rows, 16, 1)
    rng, table = np.random.default_rng(1), as_frame(x)
    table["c0"] = table["c0"].where(rng.random(rows) > 0.1)
    for levels in 3, 10, 40:
        table[f"kind{levels}"] = rng.choice([f"type {i}" for i in range(levels)], rows)
    table["day"] = pd.to_datetime(rng.integers(18000, 20000, rows), unit="D")
    return table, y


def package(build: Path) -> Any:
    sys.path.insert(0, str(build / "python"))
    import ffnn
    return ffnn


@dataclass(frozen=True)
class Fit:
    """Yields the seconds of one fit."""

    build: Path
    rows: int
    is_frame: bool
    options: dict[str, Any]

    def data(self) -> tuple[Any, Any]:
        return mixed_table(self.rows) if self.is_frame else regression(self.rows, 20, 1)

    def __call__(self) -> Iterator[float]:
        estimator, data = package(self.build).Regressor(**self.options), self.data()
        began = time.perf_counter()
        estimator.fit(*data)
        yield time.perf_counter() - began


def call_seconds(predict: Callable[[Any], Any], rows: Any, repeats: int) -> float:
    calls = max(1, 200 // len(rows))
    return min(timeit.repeat(lambda: predict(rows), number=calls, repeat=repeats)) / calls


FORMS: dict[str, Callable[[Any], Any]] = {
    "float64 array": lambda x: x, "float32 array": lambda x: x.astype(np.float32),
    "frame": as_frame}


@dataclass(frozen=True)
class Predict:
    """Yields the seconds of one call for each of the loads, which are a form and a count of rows.
    The network is ffnn's if there is a build, and otherwise scikit-learn's."""

    build: Path | None
    recipe: Recipe
    loads: tuple[tuple[str, int], ...]
    repeats: int

    def estimator(self) -> Any:
        from sklearn.neural_network import MLPRegressor
        hidden, activation = self.recipe.sizes[1:-1], self.recipe.activation
        if not self.build:
            return MLPRegressor(hidden_layer_sizes=hidden, activation=activation, max_iter=1)
        return package(self.build).Regressor(hidden=hidden, activation=activation, epochs=1, bins=0,
                                             trials=False)

    def __call__(self) -> Iterator[float]:
        warnings.filterwarnings("ignore", "Stochastic Optimizer")
        x, y = regression(max(FITTED_ROWS, *(rows for _, rows in self.loads)),
                          self.recipe.sizes[0], self.recipe.sizes[-1])
        for form, rows in self.loads:
            fitted = self.estimator().fit(FORMS[form](x[:FITTED_ROWS]), y[:FITTED_ROWS])
            yield call_seconds(fitted.predict, FORMS[form](x[:rows]), self.repeats)


@dataclass(frozen=True)
class PredictStored:
    """Yields the seconds of one call for each count of rows, as a float32 array. A model in ONNX's
    format is run by ONNX Runtime."""

    build: Path
    model: Path
    counts: tuple[int, ...]
    repeats: int

    def predictor(self) -> Callable[[Any], Any]:
        if self.model.suffix != ".onnx":
            predict: Callable[[Any], Any] = package(self.build).load(self.model).predict
            return predict
        import onnxruntime
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = len(os.sched_getaffinity(0))
        session = onnxruntime.InferenceSession(self.model, options)
        return lambda x: session.run(["outputs"], {"rows": x})

    def __call__(self) -> Iterator[float]:
        warnings.filterwarnings("ignore", ".*outside")
        predict = self.predictor()
        for rows in self.counts:
            x = mixed.as_array(mixed.inputs(np.random.default_rng(0), rows))
            yield call_seconds(predict, x, self.repeats)
