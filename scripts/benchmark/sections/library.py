"""Prediction from C: libffnn beside ONNX Runtime."""

import os
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmark import datasets, report, training
from benchmark.bench import CPUS, ROOT, Bench, execute
from benchmark.recipe import Array, Recipe
from benchmark.workloads import SURROGATE, TABULAR

PEERS = Path(sys.prefix)
MANY_ROWS = 100_000
AGREEMENT = 1e-5  # of the outputs' scale


@dataclass(frozen=True)
class Load:
    name: str
    rows: int
    chunks: tuple[int, ...]  # the rows per call that each library may choose from
    counted: int  # the rows that the reported time is for
    target: float


LOADS = (Load("one row", 100, (1,), 1, 0.5),
         Load(f"{MANY_ROWS:,} rows", MANY_ROWS, (MANY_ROWS, 1000), MANY_ROWS, 1))


def caller(bench: Bench, name: str, library: str, include: Path, prefix: Path) -> Path:
    return bench.compile(f"latency-{name}", ["latency.c", f"predictor_{name}.c"],
                         "-isystem", include, f"-L{prefix}/lib", f"-Wl,-rpath,{prefix}/lib",
                         f"-l{library}", "-lm", *(["-fopenmp"] if name == "ffnn" else []))


def models(bench: Bench, recipe: Recipe) -> tuple[Path, Path]:
    """A briefly trained model, scaling included, and its export."""
    folder = training.train(bench, datasets.for_recipe(bench, recipe),
                            [*training.network_options(recipe), "--bins", 0, "--epochs", 1]).folder
    execute([bench.program("ffnn_export"), folder / "model.h5", "-o", folder / "model.onnx"],
            {"PATH": f"{PEERS / 'bin'}:{os.environ['PATH']}"})
    return folder / "model.h5", folder / "model.onnx"


def predict(bench: Bench, program: Path, model: Path, recipe: Recipe,
            load: Load) -> tuple[float, Array]:
    """The microseconds at the best chunk and thread count, and the outputs."""
    inputs, outputs = recipe.sizes[0], recipe.sizes[-1]
    x, y = bench.scratch / "x.f32", bench.scratch / "y.f32"
    np.random.default_rng(0).standard_normal((load.rows, inputs), np.float32).tofile(x)
    seconds = min(float(execute([program, model, x, y, load.rows, inputs, outputs, chunk, threads,
                                 bench.seconds * bench.repeats]))
                  for chunk in load.chunks for threads in {1, len(CPUS)})
    return 1e6 * seconds * load.counted / load.rows, np.fromfile(y, np.float32)


def run(bench: Bench) -> None:
    onnx_header = next(PEERS.glob("include/**/onnxruntime_c_api.h"))
    programs = (caller(bench, "ffnn", "ffnn", ROOT / "include", bench.build),
                caller(bench, "onnx", "onnxruntime", onnx_header.parent, PEERS))
    rows = []
    for recipe in (SURROGATE, TABULAR):
        files = models(bench, recipe)
        for load in LOADS:
            (ours, y), (theirs, onnx_y) = (predict(bench, program, model, recipe, load)
                                           for program, model in zip(programs, files))
            rows.append([recipe.name, load.name, report.figure(ours), report.figure(theirs),
                         report.ratio(ours, theirs, most=load.target),
                         report.ratio(np.abs(y - onnx_y).max(), np.abs(y).max(), most=AGREEMENT,
                                      style=".1e")])
    report.table(["Network", "Predicting", "libffnn, µs", "ONNX Runtime, µs", "Ratio (target)",
                  "Largest difference over largest output (target)"], rows)
