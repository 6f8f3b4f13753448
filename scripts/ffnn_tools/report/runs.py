"""Reading run folders. While a run trains, metrics.csv is ahead of its other files."""

import math
import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from ffnn_tools import files
from ffnn_tools.errors import Refusal
from ffnn_tools.report import documents

Record = dict[str, float]  # a row of metrics.csv, with NaN for an empty cell

RISING = ("accuracy", "balanced_accuracy", "f1_macro", "auc", "average_precision", "r2")
FIRST_COLUMNS = ["epoch", "step", "seconds", "lr", "train_loss", "val_loss"]


def badness(metric: str, value: float) -> float:
    """Lower is better, and an undefined value is worst."""
    return math.inf if math.isnan(value) else -value if metric in RISING else value


@dataclass(frozen=True)
class Run:
    name: str
    summary: dict[str, Any]
    settings: dict[str, Any]
    history: list[Record]
    sample: dict[str, Any]  # empty but for a regression

    def column(self, name: str) -> list[float]:
        return [record.get(name, math.nan) for record in self.history]

    def epoch_of(self, step: int) -> float:
        return float(step / max(self.summary["steps_per_epoch"], 1))

    def latest(self, name: str, saved: float) -> float:
        return max([saved, *self.column(name)[-1:]])

    @property
    def epochs(self) -> float:
        return self.latest("epoch", self.epoch_of(self.summary["step"]))

    @property
    def seconds(self) -> float:
        return self.latest("seconds", self.summary["seconds"].get("total", 0))

    @cached_property
    def best(self) -> Record:
        """The record of the model that the run keeps: with no validation, the last."""
        if not self.history or not self.summary["validation_rows"]:
            return self.history[-1] if self.history else {}
        monitor = self.settings["monitor"]
        candidates = [r for r in self.history if r["step"] == self.summary["best_step"]
                      or r["step"] > self.summary["step"]]
        return min(candidates, default={}, key=lambda record: (
            badness(monitor, record.get(f"val_{monitor}", math.nan)),
            badness("loss", record["val_loss"])))

    def scores(self, rows: str) -> Record:
        """The best model's metrics on the "validation" or "test" rows, where they are defined.
        The summary's are of the calibrated model, so they count unless a better epoch followed."""
        found = self.summary.get(rows) or {}
        if rows == "validation" and self.best.get("step", 0) > self.summary["step"]:
            found = {name[4:]: self.best[name] for name in self.best if name.startswith("val_")}
        return {name: value for name, value in found.items()
                if isinstance(value, float) and math.isfinite(value)}


def read_history(path: Path) -> list[Record]:
    *lines, _being_written = files.read(path).decode(errors="replace").split("\n")
    names = lines[0].strip().split(",") if lines else []
    if names[:len(FIRST_COLUMNS)] != FIRST_COLUMNS:
        raise Refusal(f"{path} is damaged: its header does not start {','.join(FIRST_COLUMNS)}")
    history = []
    for number, line in enumerate(lines[1:], 2):
        cells = line.strip().split(",")
        try:
            if len(cells) != len(names):
                raise ValueError(f"it has {len(cells)} cells, not {len(names)}")
            history.append({name: float(cell or "nan") for name, cell in zip(names, cells)})
        except ValueError as error:
            raise Refusal(f"{path} is damaged in line {number}: {error}") from error
    return history


def load(folder: Path, name: str) -> Run:
    if not (folder / "summary.json").exists():
        reason = "it has no summary.json" if folder.is_dir() else "there is no such folder"
        raise Refusal(f"{folder} is not a run folder: {reason}. Name the --out of ffnn_train")
    sample = folder / "sample.json"
    return Run(name,
               documents.read(folder / "summary.json", documents.SUMMARY),
               documents.read(folder / "settings.json", documents.SETTINGS),
               read_history(folder / "metrics.csv"),
               documents.read(sample, documents.SAMPLE) if sample.exists() else {})


def load_all(folders: list[Path]) -> list[Run]:
    """Each folder once, named by as much of its path as tells it from the others."""
    paths = {os.path.abspath(folder): folder for folder in folders}
    shared = os.path.commonpath([os.path.dirname(path) for path in paths])
    return [load(folder, os.path.relpath(path, shared)) for path, folder in paths.items()]
