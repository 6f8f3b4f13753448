"""What trials add to a run on 10 million rows."""

import numpy as np

from benchmark import datasets, report, training
from benchmark.bench import Bench
from benchmark.datasets import Columns
from benchmark.training import ONE_THREAD

COLUMNS = 20


def noisy_classes(rng: np.random.Generator, rows: int) -> Columns:
    x = rng.standard_normal((rows, COLUMNS), np.float32)
    odds = x[:, 0] * x[:, 1] + np.sin(2 * x[:, 2]) + (x[:, 3] > 0.5) - x[:, 4] / 2
    return {"x": x, "y": (odds + rng.logistic(size=rows) / 2 > 0).astype(np.int8)}


def run(bench: Bench) -> None:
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
