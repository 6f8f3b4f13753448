"""What trials, folds, embeddings and missing targets cost, on small tables and large ones."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from benchmark import datasets, mixed, report, training
from benchmark.bench import Bench, BenchmarkError, Command
from benchmark.datasets import Columns
from benchmark.memory import MemoryMeter
from benchmark.sections import members
from benchmark.training import ONE_THREAD, TWO_RANKS, TWO_THREADS, Layout

THREADS = {"1 thread": ONE_THREAD, "2 threads": TWO_THREADS}
LAYOUTS = {**THREADS, "2 ranks": TWO_RANKS}
FOLDS, EPOCHS = 5, 3
TARGETS, MISSING = 11, 0.35
STEPS = 100

Job = tuple[Path, Command]


def measured(bench: Bench, job: Job, layout: Layout) -> tuple[training.Run, float]:
    """A whole run, and the peak megabytes of its largest rank."""
    meter = MemoryMeter(bench)
    run = training.train(bench, job[0], [*mixed.OPTIONS, *job[1]], layout, wrapper=meter.wrapper)
    return run, max(meter.megabytes())


def trials_row(bench: Bench, rows: int, name: str) -> list[str]:
    data, test = mixed.table(bench, rows), mixed.table(bench, members.FEW_ROWS)
    (off, off_peak), (on, on_peak) = (
        measured(bench, (data, ["--trials", trials, "--test-data", test]), LAYOUTS[name])
        for trials in ("off", "on"))
    return [f"{rows:,}", name, report.figure(on.seconds),
            report.figure(on.summary["seconds"]["trials"]), report.figure(off.seconds),
            f"{on_peak:.0f}, {off_peak:.0f}",
            ", ".join(f"{run.summary['test']['rmse']:.3f}" for run in (on, off))]


def folds_row(bench: Bench, rows: int, name: str) -> list[str]:
    """The lone network holds out as many rows as each of the others."""
    data, options = mixed.table(bench, rows), ["--trials", "off", "--epochs", EPOCHS]
    (folded, peak), (lone, lone_peak) = (
        measured(bench, (data, [*options, *own]), LAYOUTS[name])
        for own in (["--folds", FOLDS], ["--validation", 1 / FOLDS]))
    return [f"{rows:,}", name, report.figure(folded.seconds), report.figure(lone.seconds),
            report.ratio(folded.seconds, FOLDS * lone.seconds), f"{peak:.0f}, {lone_peak:.0f}"]


def step_cells(bench: Bench, jobs: Mapping[str, Job], layout: Layout) -> list[str]:
    """Microseconds of a step of the job `with` a feature, of that `without`, and their ratio."""
    best = dict.fromkeys(jobs, np.inf)
    for _ in range(bench.repeats):
        for name, (data, options) in jobs.items():
            run = training.train(bench, data, [*mixed.OPTIONS, *options, "--trials", "off",
                                               "--epochs", STEPS], layout, steps=STEPS)
            best[name] = min(best[name], 1e6 * run.summary["seconds"]["compute"] / STEPS)
    return [report.figure(best["with"]), report.figure(best["without"]),
            report.ratio(best["with"], best["without"])]


def embedding_rows(bench: Bench, rows: int, levels: int) -> list[list[str]]:
    def draw(rng: np.random.Generator) -> Columns:
        return {**mixed.regression(rng, rows), "shop": rng.integers(levels, size=rows)}

    data = datasets.hdf5(bench, f"shops-{rows}x{levels}", draw)
    jobs: dict[str, Job] = {
        "with": (data, ["--split", "random", "--categorical", ",".join([*mixed.LEVELS, "shop"])]),
        "without": (data, ["--split", "random", "--ignore", "shop"])}
    probe = training.train(bench, data, [*mixed.OPTIONS, *jobs["with"][1], "--trials", "off"],
                           steps=1)
    if not probe.has_embeddings():
        raise BenchmarkError(f"the {levels:,} levels in {data} got no embeddings")
    return [[f"A column of {levels:,} levels", f"{rows:,}", name, *step_cells(bench, jobs, layout)]
            for name, layout in THREADS.items()]


def missing_rows(bench: Bench, rows: int) -> list[list[str]]:
    def table(share: float) -> Job:
        def draw(rng: np.random.Generator) -> Columns:
            columns = mixed.regression(rng, rows, TARGETS)
            columns["y"][rng.random((rows, TARGETS)) < share] = np.nan
            return columns

        return datasets.hdf5(bench, f"gaps-{rows}x{TARGETS}-{share}", draw), []

    jobs = {"with": table(MISSING), "without": table(0)}
    return [[f"{MISSING:.0%} of {TARGETS} targets missing", f"{rows:,}", name,
             *step_cells(bench, jobs, layout)] for name, layout in THREADS.items()]


def run(bench: Bench) -> None:
    report.table(["Rows", "On", "A default run, s", "Its trials, s", "With `--trials off`, s",
                  "Peak MB of each", "Test RMSE of each"],
                 [trials_row(bench, rows, name) for rows in (1_900, 21_000) for name in LAYOUTS])
    report.table([f"Rows, for {EPOCHS} epochs", "On", f"`--folds {FOLDS}`, s", "One network, s",
                  f"Over {FOLDS} times that", "Peak MB of each"],
                 [folds_row(bench, rows, name) for rows in (13_000, members.MANY_ROWS)
                  for name in LAYOUTS])
    report.table(["A step with", "Rows", "On", "µs", "Without, µs", "Ratio"],
                 [*embedding_rows(bench, 14_000, 700), *embedding_rows(bench, 620_000, 31_000),
                  *missing_rows(bench, 3_700), *missing_rows(bench, 170_000)])
    members.run(bench)
