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


def caller(bench: Bench, name: str, source: str, include: Path, prefix: Path,
           *flags: str) -> Path:
    return bench.compile(f"latency-{name}", ["latency.c", source], "-isystem", include,
                         f"-L{prefix}/lib", f"-Wl,-rpath,{prefix}/lib", *flags, "-lm")


def ffnn_caller(bench: Bench, copies: int = 1) -> Path:
    return caller(bench, f"ffnn-{copies}", "predictor_ffnn.c", ROOT / "include", bench.build,
                  "-lffnn", "-fopenmp", f"-DCOPIES={copies}")


def onnx_caller(bench: Bench) -> Path:
    header = next(PEERS.glob("include/**/onnxruntime_c_api.h"))
    return caller(bench, "onnx", "predictor_onnx.c", header.parent, PEERS, "-lonnxruntime")


def export(bench: Bench, model: Path) -> Path:
    execute([bench.program("ffnn_export"), model, "-o", model.with_suffix(".onnx")],
            {"PATH": f"{PEERS / 'bin'}:{os.environ['PATH']}"})
    return model.with_suffix(".onnx")


def models(bench: Bench, recipe: Recipe) -> tuple[Path, Path]:
    """A briefly trained model, scaling included, and its export."""
    folder = training.train(bench, datasets.for_recipe(bench, recipe),
                            [*training.network_options(recipe), "--bins", 0, "--epochs", 1]).folder
    return folder / "model.h5", export(bench, folder / "model.h5")


def timed_calls(bench: Bench, program: Path, model: Path, x: Array, outputs: int, *, chunk: int,
                threads: int, seconds: float) -> tuple[float, Array]:
    """The least seconds that all the rows take, `chunk` to a call; and the outputs."""
    given, found = bench.scratch / "x.f32", bench.scratch / "y.f32"
    x.tofile(given)
    least = execute([program, model, given, found, *x.shape, outputs, chunk, threads, seconds])
    return float(least), np.fromfile(found, np.float32)


def predict(bench: Bench, program: Path, model: Path, recipe: Recipe,
            load: Load) -> tuple[float, Array]:
    """The microseconds at the best chunk and thread count, and the outputs."""
    x = np.random.default_rng(0).standard_normal((load.rows, recipe.sizes[0]), np.float32)
    seconds, y = min((timed_calls(bench, program, model, x, recipe.sizes[-1], chunk=chunk,
                                  threads=threads, seconds=bench.seconds * bench.repeats)
                      for chunk in load.chunks for threads in {1, len(CPUS)}),
                     key=lambda result: result[0])
    return 1e6 * seconds * load.counted / load.rows, y


def run(bench: Bench) -> None:
    programs = (ffnn_caller(bench), onnx_caller(bench))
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
