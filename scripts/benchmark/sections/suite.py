"""Default settings on a suite of tables, on one thread, beside CatBoost and recorded peers."""

import csv
import resource
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean

from benchmark import report, training
from benchmark.bench import CPUS, Bench, Table
from benchmark.peers import catboost_defaults
from benchmark.training import Layout

Row = dict[str, str]

# Columns of peers.csv, each with the most that the geometric mean of ffnn's ratio to it may be.
PEERS = {"realmlp": 0.97, "catboost": 0.78, "hist_boosting": None, "ffnn_0.1": None}


@dataclass(frozen=True)
class Result:
    recorded: Row
    error: float
    log_loss: float | None
    cpu_seconds: float
    catboost_seconds: float
    recipe: str

    def over(self, peer: str) -> float:
        return self.error / float(self.recorded[peer])


def cpu_seconds_of_children() -> float:
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def table_in(folder: Path, name: str) -> Table:
    train, test = (next(folder.glob(f"{name}-{part}.csv*")) for part in ("train", "test"))
    return Table(name, "target", train, test)


def measure(bench: Bench, table: Table, recorded: Row) -> Result:
    report.note(table.name)
    before = cpu_seconds_of_children()
    summary = training.train(
        bench, table.train, ["--target", table.target, "--task", recorded["task"], "--test-data",
                             table.test, "--threads", 1], Layout(CPUS[:1])).summary
    ours, before = cpu_seconds_of_children() - before, time.process_time()
    catboost_defaults.fit(table, recorded["task"] == "regression")
    test = summary["test"]
    winners = [trial["recipe"] for trial in summary["trials"] or [] if trial["result"] == "won"]
    return Result(recorded, test["rmse"] if "rmse" in test else 1 - test["accuracy"],
                  test.get("log_loss"), ours, time.process_time() - before, "".join(winners))


def print_tables(results: list[Result]) -> None:
    ours, theirs = (sum(r.cpu_seconds for r in results), sum(r.catboost_seconds for r in results))
    report.table(
        ["Table", "Recipe", "Test error", *(f"Over {peer}" for peer in PEERS), "CPU s",
         "CatBoost's CPU s"],
        [*([r.recorded["table"], r.recipe, report.figure(r.error),
            *(f"{r.over(peer):.2f}" for peer in PEERS), report.figure(r.cpu_seconds),
            report.figure(r.catboost_seconds)] for r in results),
         ["All", "", "", *(report.judged(geometric_mean(r.over(peer) for r in results), most=most)
                           for peer, most in PEERS.items()),
          report.judged(ours, most=theirs, style=".0f"), report.figure(theirs)]])


def print_classifications(results: list[Result]) -> None:
    error = geometric_mean(r.over("catboost") for r in results)
    log_loss = geometric_mean((r.log_loss or 0) / float(r.recorded["catboost_log_loss"])
                              for r in results)
    report.table([f"{len(results)} classifications", "Over CatBoost (target)"],
                 [["Error rate", report.judged(error, most=1, style=".3f")],
                  ["Log loss", report.judged(log_loss, most=1, style=".3f")]])


def run(bench: Bench) -> None:
    if not bench.suite:
        report.paragraph("Not run: it needs --suite DIR.")
        return
    with open(bench.suite / "peers.csv", newline="") as file:
        results = [measure(bench, table_in(bench.suite, row["table"]), row)
                   for row in csv.DictReader(file)]
    print_tables(results)
    if classifications := [r for r in results if r.log_loss is not None]:
        print_classifications(classifications)
