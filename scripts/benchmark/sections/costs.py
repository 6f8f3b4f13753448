"""What trials add to a run on a large table, and a category of many levels to a step."""

import numpy as np

from benchmark import datasets, report, training
from benchmark.bench import CPUS, Bench
from benchmark.datasets import Columns
from benchmark.training import Layout

ONE_THREAD = Layout(CPUS[:1])
COLUMNS = 20
LEVELS = 30_000


def noisy_classes(rng: np.random.Generator, rows: int) -> Columns:
    x = rng.standard_normal((rows, COLUMNS), np.float32)
    odds = x[:, 0] * x[:, 1] + np.sin(2 * x[:, 2]) + (x[:, 3] > 0.5) - x[:, 4] / 2
    return {"x": x, "y": (odds + rng.logistic(size=rows) / 2 > 0).astype(np.int8)}


def print_trials(bench: Bench) -> None:
    data = datasets.hdf5(bench, "classes-10M", lambda rng: noisy_classes(rng, 10_000_000))
    test = datasets.hdf5(bench, "classes-test", lambda rng: noisy_classes(rng, 200_000))
    runs = {trials: training.train(bench, data, ["--trials", trials, "--test-data", test],
                                   ONE_THREAD) for trials in ("off", "on")}
    in_trials = runs["on"].summary["seconds"]["trials"]
    report.table(["10 million rows, on one thread", "Seconds", "Test log loss"],
                 [[f"`--trials {trials}`", report.figure(run.seconds),
                   f"{run.summary['test']['log_loss']:.4f}"] for trials, run in runs.items()])
    report.table(["Trials", "Ratio (target)"],
                 [["Their seconds, over the rest of their run",
                   report.ratio(in_trials, runs["on"].seconds - in_trials, most=0.25)],
                  ["Their run, over one with none",
                   report.ratio(runs["on"].seconds, runs["off"].seconds, most=1.25)]])


def print_levels(bench: Bench) -> None:
    def draw(rng: np.random.Generator) -> Columns:
        return {**noisy_classes(rng, 20 * LEVELS), "shop": rng.integers(LEVELS, size=20 * LEVELS)}

    data = datasets.hdf5(bench, f"shops-{LEVELS}", draw)

    def step_seconds(option: str) -> float:
        summary = training.train(bench, data, ["--target", "y", option, "shop", "--split", "random",
                                               "--trials", "off"], ONE_THREAD, steps=200).summary
        return float(summary["seconds"]["compute"]) / 200

    without, with_it = (bench.best_time(lambda: step_seconds(option))
                        for option in ("--ignore", "--categorical"))
    report.table([f"A step with a column of {LEVELS:,} levels, ms", "Without it", "Ratio (target)"],
                 [[report.figure(1e3 * with_it), report.figure(1e3 * without),
                   report.ratio(with_it, without, most=2)]])


def run(bench: Bench) -> None:
    print_trials(bench)
    print_levels(bench)
