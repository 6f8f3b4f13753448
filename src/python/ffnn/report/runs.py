"""Reading run folders. While a run trains, metrics.csv is ahead of its other files."""

import math
import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from ffnn.tools import files
from ffnn.tools.errors import Refusal
from ffnn.report import documents
from ffnn.report.metrics import badness

Record = dict[str, float]  # a row of metrics.csv, with NaN for an empty cell

FIRST_COLUMNS = ["epoch", "step", "seconds", "lr", "train_loss"]


def column(records: list[Record], name: str) -> list[float]:
    return [record.get(name, math.nan) for record in records]


def total(members: list[dict[str, Any]], field: str) -> float:
    return float(sum(member.get(field) or 0 for member in members))


@dataclass(frozen=True)
class Run:
    name: str
    summary: dict[str, Any]
    settings: dict[str, Any]
    history: list[Record]
    sample: dict[str, Any]  # sample.json, or empty

    @property
    def members(self) -> list[dict[str, Any]]:
        return self.summary.get("members") or []

    @property
    def monitor(self) -> str:
        """--preset best leaves it unset, and mixes its recipes by their loss."""
        return str(self.settings.get("monitor") or "loss")

    @property
    def has_folds(self) -> bool:
        return bool(self.summary.get("folds") or self.history and "member" in self.history[0])

    @property
    def validates(self) -> bool:
        return self.has_folds or self.summary["validation_rows"] > 0

    @cached_property
    def recipes(self) -> dict[str, list[dict[str, Any]]]:
        """The members of each recipe, the one with the largest share first."""
        found: dict[str, list[dict[str, Any]]] = {}
        for member in self.members:
            found.setdefault(member["recipe"], []).append(member)
        return dict(sorted(found.items(), key=lambda item: -total(item[1], "share")))

    @cached_property
    def histories(self) -> dict[float, list[Record]]:
        """Each member's records, by its number. An ordinary run has only a member 0."""
        found: dict[float, list[Record]] = {}
        for record in self.history:
            found.setdefault(record.get("member", 0), []).append(record)
        return found

    @property
    def resumes(self) -> list[int]:
        """The steps at which it resumed. With folds, a step does not say which member it was."""
        return [] if self.has_folds else list(self.summary["resumes"])

    def called(self, rows: str) -> str:
        return "out-of-fold" if rows == "validation" and self.has_folds else rows

    def epoch_of(self, step: int) -> float:
        return float(step / max(self.summary["steps_per_epoch"], 1))

    def latest(self, name: str, saved: float) -> float:
        return max([saved, *column(self.history[-1:], name)])

    @property
    def epochs(self) -> float:
        return self.latest("epoch", self.epoch_of(self.summary["step"]))

    @property
    def seconds(self) -> float:
        return self.latest("seconds", self.summary["seconds"].get("total", 0))

    @cached_property
    def best(self) -> Record:
        """The record of the model that the run keeps: with no validation, the last.
        A model of several networks has none."""
        if self.has_folds:
            return {}
        if not self.history or not self.summary["validation_rows"]:
            return self.history[-1] if self.history else {}
        monitor = self.monitor
        candidates = [r for r in self.history if r["step"] == self.summary["best_step"]
                      or r["step"] > self.summary["step"]]
        return min(candidates, default={}, key=lambda record: (
            badness(monitor, record.get(f"val_{monitor}", math.nan)),
            badness("loss", record.get("val_loss", math.nan))))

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
    after_member = names[1:] if names[:1] == ["member"] else names
    if after_member[:len(FIRST_COLUMNS)] != FIRST_COLUMNS:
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
