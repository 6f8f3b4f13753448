"""`--preset best` on the suite, its error bars, and folds on two ranks."""

from statistics import mean

import h5py
import numpy as np

from benchmark import datasets, report, training
from benchmark.bench import Bench, execute
from benchmark.datasets import Columns
from benchmark.recipe import Array
from benchmark.sections import suite
from benchmark.training import ONE_THREAD, TWO_RANKS, Layout

INPUTS = 5


def between(value: float, least: float, most: float) -> str:
    missed = "" if least <= value <= most else ", **missed**"
    return f"{value:.1%} ({least:.0%} to {most:.0%}{missed})"


def print_coverage(results: list[suite.Result]) -> None:
    covered = {r.recorded["table"]: r.test["coverage_90"] for r in results if "rmse" in r.test}
    if covered:
        report.table(["Regression", "Test rows inside their 90% interval (target)"],
                     [*([name, between(share, 0.8, 0.97)] for name, share in covered.items()),
                      ["Mean", between(mean(covered.values()), 0.87, 0.93)]])


def true_noise(x: Array) -> Array:
    """From 0.1 to 1, along the last input."""
    return 0.1 * 10 ** ((x[:, -1] + 1) / 2)


def uneven(rng: np.random.Generator, rows: int) -> Columns:
    x = rng.uniform(-1, 1, (rows, INPUTS))
    y = np.sin(3 * x[:, 0]) + x[:, 1] * x[:, 2] + true_noise(x) * rng.standard_normal(rows)
    return {"x": x, "y": y}


def deviations(bench: Bench, run: training.Run, x: Array) -> Array:
    rows, output = bench.scratch / "rows.h5", bench.scratch / "deviations.h5"
    with h5py.File(rows, "w") as file:
        file["x"] = x
    execute([bench.program("ffnn_predict"), run.folder, rows, "--std", "-o", output])
    with h5py.File(output) as file:
        return np.array(file["std"])


def follow_noise(bench: Bench, options: str) -> list[str]:
    data = datasets.hdf5(bench, "uneven-5000", lambda rng: uneven(rng, 5000))
    test = datasets.hdf5(bench, "uneven-test", lambda rng: uneven(rng, 10000))
    run = training.train(bench, data, [*options.split(), "--test-data", test], ONE_THREAD)
    with h5py.File(test) as file:
        x = np.array(file["x"])
    found, noise = deviations(bench, run, x), true_noise(x)
    outside = [np.median(deviations(bench, run, np.column_stack([np.full(len(x), at), x[:, 1:]]))
                         / found) for at in (1.5, 3)]
    return [f"`{options}`", f"{run.summary['test']['coverage_90']:.1%}",
            f"{np.corrcoef(np.log(found), np.log(noise))[0, 1]:.2f}",
            *(f"{np.median((found / noise)[part]):.2f}" for part in (noise < 0.15, noise > 0.7)),
            *(f"{ratio:.1f}" for ratio in outside)]


def print_ranks(bench: Bench) -> None:
    data = datasets.labelled_hdf5(bench, 50_000)

    def row(options: str) -> list[str]:
        def seconds(layout: Layout) -> float:
            return bench.best_time(lambda: training.train(
                bench, data, [*options.split(), "--threads", 1], layout).seconds)

        one, two = seconds(ONE_THREAD), seconds(TWO_RANKS)
        return [f"`{options}`", report.figure(one), report.figure(two), report.ratio(one, two, 1.6)]

    report.table(["50,000 rows, launch included", "1 rank, s", "2 ranks, s",
                  "Times as fast (target)"],
                 [row(f"--folds {folds}{trials}") for trials in ("", " --trials off")
                  for folds in (5, 10)])


def run(bench: Bench) -> None:
    if results := suite.measure_all(bench, "--preset", "best"):
        suite.print_tables(results, suite.Targets({"realmlp": 0.88, "catboost": 0.7}, 6, 0.75))
        print_coverage(results)
    report.table(["Noise that varies tenfold, 5,000 rows", "Coverage", "Correlation of logs",
                  "Deviation over the noise, where least", "Where greatest",
                  "Growth a quarter of a range outside", "A whole range outside"],
                 [follow_noise(bench, options) for options in ("--preset best", "--loss gaussian")])
    print_ranks(bench)
