"""Default settings on a suite of tables, on one thread, beside CatBoost and recorded peers."""

import csv
import functools
import resource
import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean
from typing import Any

from benchmark import report, training
from benchmark.bench import Bench, Command, Table
from benchmark.peers import catboost_defaults
from benchmark.training import ONE_THREAD

Row = dict[str, str]

PEERS = ("realmlp", "catboost", "hist_boosting", "ffnn_0.1")  # columns of peers.csv


@dataclass(frozen=True)
class Targets:
    most_error: Mapping[str, float]  # the geometric mean of ffnn's ratio to a peer
    most_time: float  # over CatBoost's
    least_wins: float | None = None  # the share of the tables, over each of those peers


@dataclass(frozen=True)
class Result:
    recorded: Row
    test: dict[str, Any]
    cpu_seconds: float
    catboost_seconds: float
    recipes: str

    @property
    def error(self) -> float:
        return float(self.test["rmse"] if "rmse" in self.test else 1 - self.test["accuracy"])

    def over(self, peer: str) -> float:
        return self.error / float(self.recorded[peer])

    def beats(self, peer: str) -> bool:
        """The record has four digits, and a tie is no win."""
        return float(f"{self.error:.4g}") < float(self.recorded[peer])


def cpu_seconds_of_children() -> float:
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def table_in(folder: Path, name: str) -> Table:
    train, test = (next(folder.glob(f"{name}-{part}.csv*")) for part in ("train", "test"))
    return Table(name, "target", train, test)


@functools.cache
def catboost_seconds(table: Table, regression: bool) -> float:
    before = time.process_time()
    catboost_defaults.fit(table, regression)
    return time.process_time() - before


def recipes_of(summary: dict[str, Any]) -> str:
    used = ([member for member in summary["members"] or [] if member["share"]]
            or [trial for trial in summary["trials"] or [] if trial["result"] == "won"])
    return ", ".join(dict.fromkeys(one["recipe"] for one in used))


def measure(bench: Bench, table: Table, recorded: Row, options: Command) -> Result:
    report.note(table.name)
    before = cpu_seconds_of_children()
    summary = training.train(
        bench, table.train, ["--target", table.target, "--task", recorded["task"], "--test-data",
                             table.test, "--threads", 1, *options], ONE_THREAD).summary
    return Result(recorded, summary["test"], cpu_seconds_of_children() - before,
                  catboost_seconds(table, recorded["task"] == "regression"), recipes_of(summary))


def measure_all(bench: Bench, *options: object) -> list[Result]:
    if not bench.suite:
        report.paragraph("The suite is not run: it needs --suite DIR.")
        return []
    with open(bench.suite / "peers.csv", newline="") as file:
        return [measure(bench, table_in(bench.suite, row["table"]), row, options)
                for row in csv.DictReader(file)]


def print_tables(results: list[Result], targets: Targets) -> None:
    def wins(peer: str) -> str:
        least = targets.least_wins if peer in targets.most_error else None
        return report.judged(sum(r.beats(peer) for r in results), least and least * len(results),
                             style=".0f")

    ours, theirs = (sum(r.cpu_seconds for r in results), sum(r.catboost_seconds for r in results))
    report.table(
        ["Table", "Recipes", "Test error", *(f"Over {peer}" for peer in PEERS), "CPU s",
         "CatBoost's CPU s"],
        [*([r.recorded["table"], r.recipes, report.figure(r.error),
            *(f"{r.over(peer):.2f}" for peer in PEERS), report.figure(r.cpu_seconds),
            report.figure(r.catboost_seconds)] for r in results),
         ["All", "", "", *(report.judged(geometric_mean(r.over(peer) for r in results),
                                         most=targets.most_error.get(peer), style=".3f")
                           for peer in PEERS),
          report.judged(ours, most=targets.most_time * theirs, style=".0f"), report.figure(theirs)],
         ["Tables won", "", "", *map(wins, PEERS), "", ""]])
    if classifications := [r for r in results if "log_loss" in r.test]:
        print_classifications(classifications)


def print_classifications(results: list[Result]) -> None:
    error = geometric_mean(r.over("catboost") for r in results)
    log_loss = geometric_mean(r.test["log_loss"] / float(r.recorded["catboost_log_loss"])
                              for r in results)
    report.table([f"{len(results)} classifications", "Over CatBoost (target)"],
                 [["Error rate", report.judged(error, most=1, style=".3f")],
                  ["Log loss", report.judged(log_loss, most=1, style=".3f")]])


def run(bench: Bench) -> None:
    if results := measure_all(bench):
        print_tables(results, Targets({"realmlp": 0.97, "catboost": 0.78}, most_time=1))
