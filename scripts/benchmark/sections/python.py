"""The Python package: fit beside ffnn_train, and predict beside scikit-learn's MLP."""

from pathlib import Path
from typing import Any

import h5py

from benchmark import report, training
from benchmark.bench import CPUS, Bench
from benchmark.peers import launch
from benchmark.peers.in_python import FORMS, Fit, Predict
from benchmark.recipe import Recipe
from benchmark.workloads import SURROGATE

PEER = launch.Peer("Python", "in_python", ("fp32",))
FITS: tuple[tuple[int, dict[str, Any]], ...] = (
    (500, {}), (300_000, {"trials": "off", "epochs": 2, "hidden": "64,64"}))
SHAPES = (Recipe("default MLP", (20, 100, 1), 200, regression=True), SURROGATE,
          Recipe("large", (54, 256, 256, 1), 256, regression=True))
MANY_ROWS, MOST_MICROSECONDS = 1_000_000, 15
LOADS = tuple((form, rows) for rows in (1, 1000, MANY_ROWS) for form in FORMS)


def write(bench: Bench, job: Fit) -> Path:
    x, y = job.data()
    path = bench.scratch / ("fit.csv" if job.is_frame else "fit.h5")
    if job.is_frame:
        x.assign(y=y).to_csv(path, index=False)
    else:
        with h5py.File(path, "w") as file:
            file["x"], file["y"] = x, y
    return path


def fit_row(bench: Bench, job: Fit) -> list[str]:
    path = write(bench, job)
    options = ["--target=y", *(f"--{name}={value}" for name, value in job.options.items())]
    ours = bench.best_time(lambda: launch.results(bench, PEER, launch.Setting(CPUS, {}), job)[0])
    program = bench.best_time(lambda: training.train(bench, path, options).seconds)
    return [f"{job.rows:,} rows, {'frame and CSV' if job.is_frame else 'arrays and HDF5'}",
            " ".join(options[1:]) or "defaults", report.figure(ours), report.figure(program),
            report.ratio(ours, program, most=1.1)]


def predict_rows(bench: Bench, recipe: Recipe) -> list[list[str]]:
    """ffnn has all the CPUs. scikit-learn has the better of that and one, for each load."""
    ours = launch.results(bench, PEER, launch.Setting(CPUS, {}),
                          Predict(bench.build, recipe, LOADS, bench.repeats))
    job = Predict(None, recipe, LOADS, bench.repeats)
    on_all, on_one = (launch.results(bench, PEER, launch.Setting(cpus, {}), job)
                      for cpus in (CPUS, CPUS[:1]))
    theirs = [min(both) for both in zip(on_all, on_one)]
    return [[recipe.shape, f"{rows:,}", form,
             report.judged(1e6 * mine, most=MOST_MICROSECONDS, style=".1f")
             if rows == 1 and form != "frame" else report.figure(1e6 * mine),
             report.figure(1e6 * other),
             report.ratio(other, mine, least=2 if rows == MANY_ROWS else None)]
            for (form, rows), mine, other in zip(LOADS, ours, theirs)]


def run(bench: Bench) -> None:
    report.table(["Data", "Options", "`fit`, s", "`ffnn_train`, s", "Ratio (target)"],
                 [fit_row(bench, Fit(bench.build, rows, is_frame, options))
                  for rows, options in FITS for is_frame in (False, True)])
    report.table(["Network", "Rows", "Given as", "ffnn, µs (target)", "scikit-learn, µs",
                  "Times as fast (target)"],
                 [row for recipe in SHAPES for row in predict_rows(bench, recipe)])
