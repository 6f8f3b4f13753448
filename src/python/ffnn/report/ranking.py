"""Putting runs in order. Only runs whose scores mean the same thing are ranked together."""

import csv
import io
import json
import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Optional, Union

from ffnn.tools.command import suggestion
from ffnn.tools.errors import Refusal
from ffnn.report.metrics import badness
from ffnn.report.runs import Run

Cell = Union[str, int, float, None]

# Any other setting, even one that is added later, is taken to change what a loss means.
LEAVE_THE_LOSS = {
    "features", "ignore", "trials", "try", "hidden", "activation", "layer-norm", "dropout",
    "optimizer", "lr", "momentum", "nesterov", "betas", "weight-decay", "sparsity", "average",
    "clip-norm", "schedule", "warmup", "epochs", "batch-size", "patience", "seed", "soft-clip",
    "bins", "validate-every", "monitor", "test-data"}
CHOOSE_THE_ROWS = ("data", "task", "target", "weight", "validation", "validation-data", "split",
                   "split-seed", "folds", "partial-targets", "missing", "not-missing")


def score(run: Run, column: str) -> Optional[float]:
    """`column` is named as in metrics.csv."""
    return run.scores("validation").get(column[4:]) if run.validates else run.best.get(column)


@dataclass(frozen=True)
class Group:
    runs: list[Run]  # best first
    column: str  # that they are ranked by


@dataclass(frozen=True)
class Ranking:
    groups: list[Group]  # those with validation rows first, and then the largest
    varied: list[str]  # the settings in which the runs differ

    @cached_property
    def runs(self) -> list[Run]:
        return [run for group in self.groups for run in group.runs]

    @cached_property
    def places(self) -> dict[str, int]:
        """By name. A run has none if it has no score, or nothing among the others to compare."""
        return {run.name: place for group in self.groups if group.runs[1:] or not self.groups[1:]
                for place, run in enumerate(group.runs, 1) if score(run, group.column) is not None}


def varied_settings(runs: list[Run]) -> list[str]:
    names = dict.fromkeys(name for run in runs for name in run.settings)
    return [name for name in names
            if any(run.settings.get(name) != runs[0].settings.get(name) for run in runs)]


def metric_names(runs: list[Run], rows: str) -> list[str]:
    return list(dict.fromkeys(name for run in runs for name in run.scores(rows)))


def partition(runs: list[Run], key: Callable[[Run], object]) -> list[list[Run]]:
    parts: dict[str, list[Run]] = {}
    for run in runs:
        parts.setdefault(json.dumps(key(run), sort_keys=True), []).append(run)
    return list(parts.values())


def by_rows(runs: list[Run]) -> list[list[Run]]:
    """Runs that were scored on the same rows with the same weights, which count in every metric.
    Unless all have a fingerprint of those, their settings must tell."""
    exact = all(run.summary.get("validation_fingerprint") for run in runs if run.validates)

    def rows(run: Run) -> object:
        if exact and run.validates:
            return run.summary["task"], run.summary["validation_fingerprint"]
        return [run.summary["validation_rows"], *map(run.settings.get, CHOOSE_THE_ROWS)]

    return partition(runs, rows)


def loss_definition(run: Run) -> object:
    """A training loss includes dropout. A mix of recipes has a loss of its own."""
    harmless = LEAVE_THE_LOSS if run.validates else LEAVE_THE_LOSS - {"dropout"}
    return ({name: value for name, value in run.settings.items() if name not in harmless},
            run.name if len(run.recipes) > 1 else None)


def losses_are_alike(runs: list[Run]) -> bool:
    return len(partition(runs, loss_definition)) == 1


def default_metric(runs: list[Run], trusts_loss: bool) -> str:
    """What they monitored, unless that is a loss which means something else in each."""
    known = metric_names(runs, "validation")
    monitors = {run.monitor for run in runs}
    monitor = monitors.pop() if len(monitors) == 1 else "loss"
    if monitor != "loss" and (monitor in known or not known):
        return monitor
    if trusts_loss:
        return "loss"
    if runs[0].summary["task"] != "regression":
        return "log_loss"
    has_nrmse = all("nrmse" in scores for run in runs if (scores := run.scores("validation")))
    return "nrmse" if has_nrmse and known else "rmse"


def rank_on_same_rows(runs: list[Run], by: str) -> list[Group]:
    by, column = (by, f"val_{by}") if runs[0].validates else ("loss", "train_loss")

    def standing(run: Run) -> float:
        value = score(run, column)
        return math.inf if value is None else badness(by, value)

    return [Group(sorted(alike, key=standing), column)
            for alike in (partition(runs, loss_definition) if by == "loss" else [runs])]


def rank(runs: list[Run], metric: Optional[str]) -> Ranking:
    known = metric_names(runs, "validation")
    if metric is not None and metric not in known:
        hint = suggestion(metric, known, f"they have {', '.join(known) or 'none'}")
        raise Refusal(f"these runs have no validation metric '{metric}'; {hint}")
    trusts_loss = losses_are_alike([run for run in runs if run.validates])
    groups = [group for same in by_rows(runs)
              for group in rank_on_same_rows(same, metric or default_metric(same, trusts_loss))]
    groups.sort(key=lambda group: (not group.runs[0].validates, -len(group.runs)))
    return Ranking(groups, varied_settings(runs))


def setting_cell(value: Any) -> Cell:
    if isinstance(value, list):
        return ", ".join(map(str, value))
    if value is None or (isinstance(value, (str, int, float)) and not isinstance(value, bool)):
        return value
    return json.dumps(value)


def table(ranking: Ranking) -> list[dict[str, Cell]]:
    """A row for each run. A setting's column is named as its option is, without the dashes."""
    scored = [(prefix, rows, name) for prefix, rows in (("val", "validation"), ("test", "test"))
              for name in metric_names(ranking.runs, rows)]
    return [{**({"group": number} if ranking.groups[1:] else {}),
             "rank": ranking.places.get(run.name), "run": run.name, "status": run.summary["status"],
             **{f"{prefix}_{name}": run.scores(rows).get(name) for prefix, rows, name in scored},
             "train_loss": run.best.get("train_loss"), "best_epoch": run.best.get("epoch"),
             "seconds": run.seconds, "samples_per_second": run.summary["samples_per_second"],
             **{name: setting_cell(run.settings.get(name)) for name in ranking.varied}}
            for number, group in enumerate(ranking.groups, 1) for run in group.runs]


def as_text(cell: Cell) -> Cell:
    """A spreadsheet runs a text that starts like a formula, unless an apostrophe comes first."""
    is_formula = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if is_formula else cell


def to_csv(ranking: Ranking) -> str:
    rows, text = table(ranking), io.StringIO()
    writer = csv.DictWriter(text, rows[0])
    writer.writerow({name: as_text(name) for name in rows[0]})
    writer.writerows({name: as_text(cell) for name, cell in row.items()} for row in rows)
    return text.getvalue()
