"""`--preset surrogate` on one thread, beside ffnn 0.1.0 and a Gaussian process."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import geometric_mean, mean

import numpy as np

from benchmark import report, simulators, training
from benchmark.bench import CPUS, Bench
from benchmark.peers import gaussian_process
from benchmark.simulators import Simulator
from benchmark.training import ONE_THREAD, Layout, Run

FEW_ROWS, MANY_ROWS, TEST_ROWS = 1000, 20_000, 10_000
SEEDS, TEST_SEED = range(3), 99  # each of the first draws the rows and the first weights

SMOOTH = (simulators.borehole, simulators.piston, simulators.ishigami)
AWKWARD = (simulators.robot_arm, simulators.oscillator)
HELD_OUT = (simulators.projectile, simulators.plume, simulators.reactor)

# Not measured here: ffnn 0.1.0's errors with the same options, rows and seeds, on AVX-512.
RECORDED_FOR_0_1_0 = {
    "borehole": 7.63e-4, "piston": 5.20e-3, "ishigami": 2.72e-2, "robot_arm": 4.69e-1,
    "oscillator": 2.56e-2, "projectile": 4.55e-3, "plume": 1.60e-1, "reactor": 4.59e-3}


@dataclass(frozen=True)
class Outcome:
    """Errors are the RMSE over the targets' deviation, as a geometric mean over the seeds."""

    name: str
    error: float
    worst: float
    seconds: float
    old_error: float
    process_error: float | None
    process_seconds: float | None


def train(bench: Bench, function: Simulator, rows: int, seed: int, *options: object,
          layout: Layout = ONE_THREAD) -> Run:
    return training.train(bench, function.file(bench, rows, seed),
                          ["--preset", "surrogate", "--threads", 1, "--seed", seed, *options,
                           "--test-data", function.file(bench, TEST_ROWS, TEST_SEED)], layout)


def relative(rmse: float, function: Simulator) -> float:
    return rmse / float(np.sqrt(function.draw(TEST_ROWS, TEST_SEED)["y"].var(axis=0).mean()))


def measure(bench: Bench, function: Simulator) -> Outcome:
    report.note(function.name)
    runs = [train(bench, function, FEW_ROWS, seed) for seed in SEEDS]
    errors = [relative(run.summary["test"]["rmse"], function) for run in runs]
    test = function.draw(TEST_ROWS, TEST_SEED)
    # The process takes most of the section's time, so it gets every seed only where it is judged.
    seeds = SEEDS if function in SMOOTH else SEEDS[:1] if function in HELD_OUT else ()
    fits = [gaussian_process.best_fit(function.draw(FEW_ROWS, seed), test) for seed in seeds]
    return Outcome(function.name, geometric_mean(errors), max(errors),
                   mean(run.seconds for run in runs), RECORDED_FOR_0_1_0[function.name],
                   geometric_mean(relative(f.rmse, function) for f in fits) if fits else None,
                   mean(f.seconds for f in fits) if fits else None)


def cells(o: Outcome, over_old: float | None = None, over_process: float | None = None,
          over_time: float | None = None) -> list[str]:
    """A row of the table, with the targets for its three ratios."""
    errors = (o.error, o.worst, o.old_error, o.process_error)
    return [o.name, *(report.UNMEASURED if e is None else f"{e:.1e}" for e in errors),
            report.ratio(o.error, o.old_error, most=over_old, style=".3f"),
            report.ratio(o.error, o.process_error, most=over_process),
            report.figure(o.seconds), report.figure(o.process_seconds),
            report.ratio(o.seconds, o.process_seconds, most=over_time)]


def together(outcomes: Sequence[Outcome]) -> Outcome:
    columns = zip(*(list(vars(o).values())[1:] for o in outcomes))
    return Outcome("Geometric mean", *map(geometric_mean, columns))


def print_few_rows(bench: Bench) -> None:
    smooth, awkward, held_out = ([measure(bench, function) for function in group]
                                 for group in (SMOOTH, AWKWARD, HELD_OUT))
    header = ["RMSE over the deviation", "Worst seed", "0.1.0, as recorded", "Gaussian process",
              "Over 0.1.0 (target)", "Over the process (target)", "Seconds", "The process's",
              "Time over the process's (target)"]
    report.table([f"{FEW_ROWS:,} rows, {len(SEEDS)} seeds", *header],
                 [*(cells(o, over_time=1) for o in smooth), cells(together(smooth), 0.1, 0.5, 1),
                  *(cells(o, over_old=1) for o in awkward)])
    report.table(["Not tuned on; the process has one seed", *header],
                 map(cells, [*held_out, together(held_out)]))


def print_many_rows(bench: Bench) -> None:
    function = simulators.borehole
    report.note(f"{function.name}, {MANY_ROWS} rows")
    run = train(bench, function, MANY_ROWS, 0)
    error = relative(run.summary["test"]["rmse"], function)
    fit = ["--optimizer", "bfgs", "--trials", "off", "--patience", 0]
    one = train(bench, function, MANY_ROWS, 0, *fit).seconds
    two = (train(bench, function, MANY_ROWS, 0, *fit, layout=training.TWO_RANKS).seconds
           if len(CPUS) > 1 else None)
    report.table(
        [f"Borehole, {MANY_ROWS:,} rows", "Value (target)"],
        [["RMSE over the deviation", report.judged(error, most=1.5e-5, style=".1e")],
         ["Seconds, with the trials", report.judged(run.seconds, most=60, style=".1f")],
         ["One BFGS fit on one rank, seconds", report.figure(one)],
         ["Its speed on two ranks, launch included", report.ratio(one, two, least=1.6)]])


def run(bench: Bench) -> None:
    print_few_rows(bench)
    print_many_rows(bench)
