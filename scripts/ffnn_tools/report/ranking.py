"""Putting runs in order, and the table that compares them."""

import csv
import io
import json
import math
from dataclasses import dataclass
from typing import Any, Optional, Union

from ffnn_tools.command import suggestion
from ffnn_tools.errors import Refusal
from ffnn_tools.report.runs import Run, badness

Cell = Union[str, int, float, None]

SHAPE_THE_LOSS = {"loss", "class-weight", "weight", "scale", "transform", "output-activation",
                  "target-weights"}
CHOOSE_THE_ROWS = {"data", "target", "validation", "validation-data", "split", "split-seed",
                   "partial-targets"}


@dataclass(frozen=True)
class Ranking:
    runs: list[Run]  # best first
    column: str  # of metrics.csv
    varied: list[str]  # the settings in which the runs differ


def setting_names(runs: list[Run]) -> list[str]:
    return list(dict.fromkeys(name for run in runs for name in run.settings))


def metric_names(runs: list[Run], rows: str) -> list[str]:
    return list(dict.fromkeys(name for run in runs for name in run.scores(rows)))


def default_metric(runs: list[Run], varied: list[str]) -> str:
    """What they monitored, unless that is a loss which means something else in each."""
    monitor = "loss" if "monitor" in varied else str(runs[0].settings["monitor"])
    if monitor == "loss" and SHAPE_THE_LOSS.intersection(varied):
        if runs[0].summary["task"] != "regression":
            return "log_loss"
        return "nrmse" if all("nrmse" in run.scores("validation") for run in runs) else "rmse"
    return monitor


def rank(runs: list[Run], metric: Optional[str]) -> Ranking:
    varied = [name for name in setting_names(runs)
              if any(run.settings.get(name) != runs[0].settings.get(name) for run in runs)]
    known = metric_names(runs, "validation")
    if metric is not None and metric not in known:
        hint = suggestion(metric, known, f"they have {', '.join(known) or 'none'}")
        raise Refusal(f"these runs have no validation metric '{metric}'; {hint}")
    by = metric or default_metric(runs, varied)
    by = by if by in known else "loss"

    def standing(run: Run) -> float:
        value = run.scores("validation").get(by) if known else run.best.get("train_loss")
        return math.inf if value is None else badness(by, value)

    return Ranking(sorted(runs, key=standing), f"val_{by}" if known else "train_loss", varied)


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
    return [{"rank": place, "run": run.name, "status": run.summary["status"],
             **{f"{prefix}_{name}": run.scores(rows).get(name) for prefix, rows, name in scored},
             "train_loss": run.best.get("train_loss"), "best_epoch": run.best.get("epoch"),
             "seconds": run.seconds, "samples_per_second": run.summary["samples_per_second"],
             **{name: setting_cell(run.settings.get(name)) for name in ranking.varied}}
            for place, run in enumerate(ranking.runs, 1)]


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
