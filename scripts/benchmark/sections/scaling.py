"""Steps on two ranks against one core, and a projection to many ranks."""

import math
from dataclasses import dataclass
from pathlib import Path

from benchmark import datasets, report, training
from benchmark.bench import CPUS, Bench
from benchmark.training import ONE_THREAD, Layout

TABLE_ROWS = 4_000_000
LARGER = 4  # times the default batch
PILOT_STEPS = 30
LEAST_STEPS = 100  # the first fifty or so all update the average, and later ones do not
TWO_RANKS_TARGET = 1.85


@dataclass(frozen=True)
class Case:
    name: str
    data: Path
    ranks: int
    target: float  # times one core, on that many ranks


@dataclass(frozen=True)
class Step:
    """Seconds. What a rank spends waiting for another counts as computing."""

    compute: float
    allreduce: float

    def on(self, ranks: int) -> float:
        """A ring passes 2 (P - 1) / P gradients through each rank, which is one on two ranks."""
        return self.compute + self.allreduce * 2 * (ranks - 1) / ranks


def train(bench: Bench, data: Path, layout: Layout, steps: int, *options: object) -> training.Run:
    return training.train(bench, data, ["--trials", "off", "--threads", 1, *options], layout,
                          steps=steps)


def step_of(run: training.Run) -> Step:
    seconds, steps = run.summary["seconds"], run.summary["step"]
    return Step((seconds["compute"] + seconds["waiting"]) / steps, seconds["allreduce"] / steps)


def best_steps(bench: Bench, data: Path, runs: list[tuple[Layout, int]],
               row_seconds: float) -> list[Step]:
    """For each layout and batch. They take turns, so that a slow spell is shared among them."""
    def measure(layout: Layout, batch: int) -> Step:
        steps = max(math.ceil(bench.seconds * layout.ranks / (row_seconds * batch)), LEAST_STEPS)
        return step_of(train(bench, data, layout, steps, "--batch-size", batch, "--epochs", steps))

    repeats = [[measure(*each) for each in runs] for _ in range(bench.repeats)]
    return [min(steps, key=lambda step: step.on(2)) for steps in zip(*repeats)]


def rows_of(bench: Bench, case: Case) -> list[list[str]]:
    pilot = train(bench, case.data, ONE_THREAD, PILOT_STEPS)
    default, shape = pilot.settings()["batch-size"], "-".join(map(str, pilot.sizes()))
    rows = []
    for batch in default, LARGER * default:
        share = math.ceil(batch / case.ranks)
        one, two, many = best_steps(
            bench, case.data,
            [(ONE_THREAD, batch), (training.TWO_RANKS, batch), (training.TWO_RANKS, 2 * share)],
            step_of(pilot).compute / default)
        is_default = batch == default
        rows.append([
            f"{case.name}, {shape}", f"{batch}{' (default)' if is_default else ''}",
            report.figure(1e3 * one.compute),
            report.ratio(one.compute, two.on(2), TWO_RANKS_TARGET if is_default else None),
            str(case.ranks), f"{report.figure(1e3 * many.compute)} + "
                             f"{report.figure(1e3 * many.allreduce)}",
            report.ratio(one.compute, many.on(case.ranks), case.target if is_default else None,
                         style=".1f")])
    return rows


def run(bench: Bench) -> None:
    if len(CPUS) < 2:
        report.paragraph("This needs two CPUs.")
        return
    cases = [Case("Fashion-MNIST", datasets.fashion(bench, "train"), 8, 7),
             Case(f"{TABLE_ROWS:,} rows of {datasets.CSV_FEATURES} columns",
                  datasets.labelled_hdf5(bench, TABLE_ROWS), 64, 45)]
    report.paragraph(
        "The settings are those of `--trials off`, with one thread a rank, and only steps are "
        "timed. The last column is a **projection**, not a measurement: two ranks each take the "
        "rows that one of P would, and their Allreduce is scaled by 2 (P - 1) / P. It leaves out "
        "a network's latency and ranks that compete for memory. The larger batches show speed "
        "alone, since no accuracy is measured here.")
    report.table(["Data, network", "Batch", "One core, ms a step", "2 ranks, times one core", "P",
                  "One of P's rows on 2 ranks, ms of compute + Allreduce",
                  "**Projected** on P ranks, times one core"],
                 [row for case in cases for row in rows_of(bench, case)])
