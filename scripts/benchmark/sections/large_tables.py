"""Whether another batch or rate beats the default's on tables of millions of rows."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmark import datasets, report, training
from benchmark.bench import Bench
from benchmark.datasets import Columns
from benchmark.training import Run

TEST_ROWS = 200_000
MOST_GAIN = 0.01
# Times the default's batch, and times its rate.
NEIGHBOURS = ((1 / 4, 1), (4, 1), (1, 1 / 4), (1, 4))


def noisy_classes(rng: np.random.Generator, rows: int) -> Columns:
    """Two classes, drawn with odds that depend on 20 of 28 columns."""
    law = np.random.default_rng(1)
    x = rng.standard_normal((rows, 28), np.float32)
    units = np.tanh(x[:, :20] @ law.normal(0, 0.35, (20, 24)).astype(np.float32))
    log_odds = 1.5 * (units[:, :12] * units[:, 12:]) @ law.choice([-1, 1], 12) + x[:, 0] * x[:, 1]
    return {"x": x, "y": (log_odds > rng.logistic(size=rows)).astype(np.int32)}


def smooth_regression(rng: np.random.Generator, rows: int) -> Columns:
    """A smooth function of 10 columns, with noise that is a thousandth of its variance."""
    x = rng.uniform(-1, 1, (rows, 10)).astype(np.float32)
    waves = np.sin(x @ np.random.default_rng(2).normal(0, 0.9, (10, 8))).sum(axis=1)
    y = waves + 2 * x[:, 0] * np.exp(x[:, 1] * x[:, 2]) + rng.normal(0, 0.07, rows)
    return {"x": x, "y": y.astype(np.float32)}


def thresholds(rng: np.random.Generator, rows: int) -> Columns:
    """Four classes, from 60 rules on two of 12 numbers and on one of 3 one-hot categories."""
    law = np.random.default_rng(3)
    numbers = rng.standard_normal((12, rows), np.float32)
    levels = rng.integers(0, 6, (3, rows))
    scores = rng.gumbel(size=(4, rows))
    for _ in range(60):
        first, second = numbers[law.choice(12, 2, replace=False)] > law.normal(0, 0.7, (2, 1))
        is_chosen = (law.random(6) < 0.6)[levels[law.integers(3)]]
        scores[law.integers(4)] += law.normal(0, 3) * (first & second & is_chosen)
    flags = (levels[:, None] == np.arange(6)[:, None]).reshape(-1, rows)
    return {"x": np.vstack([numbers, flags]).T, "y": scores.argmax(axis=0).astype(np.int32)}


@dataclass(frozen=True)
class Case:
    draw: Callable[[np.random.Generator, int], Columns]
    rows: int

    def file(self, bench: Bench, rows: int) -> Path:
        return datasets.hdf5(bench, f"{self.draw.__name__}-{rows}",
                             lambda rng: self.draw(rng, rows))


CASES = (Case(noisy_classes, 4_000_000), Case(smooth_regression, 2_000_000),
         Case(thresholds, 3_000_000))


def train(bench: Bench, case: Case, options: list[object], name: str) -> Run:
    return training.train(bench, case.file(bench, case.rows),
                          ["--test-data", case.file(bench, TEST_ROWS), *options], name=name)


def loss_of(run: Run) -> float:
    test = run.summary["test"]
    return float(test["rmse"] ** 2 if "rmse" in test else test["log_loss"])


def rows_of(bench: Bench, case: Case) -> list[list[str]]:
    name = f"{case.draw.__name__.replace('_', ' ')}, {case.rows:,} rows"
    report.note(name)
    default = train(bench, case, [], "default")
    chosen = default.settings()
    batch, rate = chosen["batch-size"], chosen["lr"]
    rows = [[f"{name}: {chosen['optimizer']}, {chosen['epochs']} epochs", f"{batch} (default)",
             f"{rate:g}", f"{loss_of(default):.5g}", ""]]
    for batch_factor, rate_factor in NEIGHBOURS:
        other_batch, other_rate = round(batch * batch_factor), f"{rate * rate_factor:g}"
        loss = loss_of(train(bench, case, ["--config", default.folder / "settings.json",
                                           "--batch-size", other_batch, "--lr", other_rate], "run"))
        rows.append(["", str(other_batch), other_rate, f"{loss:.5g}",
                     report.judged(1 - loss / loss_of(default), most=MOST_GAIN, style=".1%")])
    return rows


def run(bench: Bench) -> None:
    report.paragraph(
        "The default is the winner of the trials. Each other run changes its batch or its rate, "
        "and keeps the rest, epochs included. The loss is the log loss or the mean squared error "
        f"on {TEST_ROWS:,} new rows, with one seed.")
    report.table(["Table", "Batch", "Rate", "Test loss", "Below the default's by (target)"],
                 [row for case in CASES for row in rows_of(bench, case)])
