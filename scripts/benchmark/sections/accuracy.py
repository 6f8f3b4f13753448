"""The quality of the models that default settings give."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import geometric_mean, mean

from benchmark import datasets, race, report, tables, training
from benchmark.bench import Bench, Table
from benchmark.peers import sklearn_defaults
from benchmark.sections import folds, suite, surrogates
from benchmark.training import Layout, Run

TUNED = "--hidden 1024,512 --dropout 0.3 --label-smoothing 0.1 --validation 0 --epochs 40"
# Options, ranks, the target, and whether it is a mean over seeds or just one.
FASHION_RUNS = (("--precision fp32", 1, 0.9, True), ("--precision bf16", 1, 0.9, False),
                ("--precision fp32", 8, 0.9, False), ("--precision bf16", 8, 0.9, False),
                (TUNED, 1, 0.91, True))


@dataclass(frozen=True)
class Errors:
    """Mean test errors on one table."""

    metric: str
    ours: float
    mlp: float
    boosting: float
    seconds: float  # ffnn's


def table_runs(bench: Bench, table: Table, seeds: int) -> list[Run]:
    return [training.train(bench, table.train, ["--target", table.target, "--test-data", table.test,
                                                "--seed", seed])
            for seed in range(seeds)]


def errors(bench: Bench, table: Table, seeds: int) -> Errors:
    report.note(table.name)
    runs = table_runs(bench, table, seeds)
    tests = [run.summary["test"] for run in runs]
    regression = "rmse" in tests[0]
    ours = mean(test["rmse"] if regression else 1 - test["accuracy"] for test in tests)
    # A classifier with no mistakes counts half of one, so that every ratio is defined.
    floor = 0 if regression else 0.5 / tests[0]["rows"]
    ours, mlp, boosting = (max(error, floor) for error in (
        ours, *sklearn_defaults.mean_errors(table, regression, range(seeds))))
    return Errors("RMSE" if regression else "error rate", ours, mlp, boosting,
                  mean(run.seconds for run in runs))


def print_tables(bench: Bench, title: str, chosen: Sequence[Table]) -> None:
    found = {table.name: errors(bench, table, bench.seeds) for table in chosen}
    over_mlp = geometric_mean(e.ours / e.mlp for e in found.values())
    over_boosting = geometric_mean(e.ours / e.boosting for e in found.values())
    report.table(
        [f"{title}, mean of {bench.seeds} seeds", "ffnn", "MLP", "HistGradientBoosting",
         "Over MLP (target)", "Over boosting (target)", "ffnn, s"],
        [*([f"{name}, {e.metric}", *map(report.figure, (e.ours, e.mlp, e.boosting)),
            report.ratio(e.ours, e.mlp, most=1.1), report.ratio(e.ours, e.boosting),
            report.figure(e.seconds)] for name, e in found.items()),
         ["Geometric mean", "", "", "", report.judged(over_mlp, most=0.8),
          report.judged(over_boosting, most=1), ""]])


def print_fashion(bench: Bench) -> None:
    def row(options: str, ranks: int, target: float, averaged: bool) -> list[str]:
        report.note(f"Fashion-MNIST {options}, {ranks} ranks")
        runs = [training.train(bench, datasets.fashion(bench, "train"),
                               [*options.split(), "--test-data", datasets.fashion(bench, "t10k"),
                                "--seed", seed], Layout(ranks=ranks))
                for seed in range(bench.long_seeds if averaged else 1)]
        accuracy = mean(run.summary["test"]["accuracy"] for run in runs)
        return [f"`{options}`", str(ranks), str(len(runs)),
                report.judged(accuracy, target, style=".4f"),
                report.figure(mean(run.seconds for run in runs))]

    report.table(["Fashion-MNIST", "Ranks", "Seeds", "Test accuracy (target)", "Seconds"],
                 [row(*run) for run in FASHION_RUNS])


def run(bench: Bench) -> None:
    if bench.tables:
        print_tables(bench, "Tables named on the command line", bench.tables)
    print_tables(bench, "scikit-learn's tables", tables.bundled(bench))
    suite.run(bench)
    folds.run(bench)
    surrogates.run(bench)
    print_fashion(bench)
    race.run(bench)
