"""Plots of metrics.csv against the epoch."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, LogLocator, NullLocator

from ffnn_tools.report.figures import FAINT, colour
from ffnn_tools.report.runs import RISING, Run

FEW_POINTS = 12  # get a dot each


def choose_scale(axes: Axes, columns: list[str]) -> None:
    """Logarithmic for errors that fall by more than a decade."""
    low, high = axes.dataLim.intervaly
    if columns[0] == "lr" or columns[0][4:] in RISING or not 0 < 10 * low < high:
        return
    axes.set_yscale("log")
    axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 300 * low else (1,)))
    axes.yaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    axes.yaxis.set_minor_locator(NullLocator())


def plot_run(axes: Axes, run: Run, column: str, place: int, dashed: bool) -> None:
    values, shade = np.array(run.column(column)), colour(place)
    axes.plot(run.column("epoch"), np.where(np.isfinite(values), values, np.nan),
              "--" if dashed else "-", color=shade, linewidth=1.1 if dashed else None,
              alpha=0.65 if dashed else 1, marker="." if len(values) <= FEW_POINTS else "")
    if column.startswith("val_") and column in run.best:
        axes.plot(run.best["epoch"], run.best[column], "o", color=shade, markersize=7,
                  markerfacecolor="white", markeredgewidth=1.8, zorder=3, gid=f"best-{place}")


def plot(axes: Axes, runs: list[Run], columns: list[str]) -> None:
    """The first column is drawn in full lines and any other in dashes, the best run on top."""
    for place, run in reversed(list(enumerate(runs))):
        for column in columns:
            plot_run(axes, run, column, place, column != columns[0])
    choose_scale(axes, columns)
    for place, run in enumerate(runs):
        for i, step in enumerate(run.summary["resumes"]):
            axes.axvline(run.epoch_of(step), color=colour(place) if runs[1:] else FAINT,
                         linestyle=":", linewidth=1.2, gid=f"resume-{place}-{i}")
    axes.locator_params("x", integer=True)
    axes.set(xlabel="epoch", xlim=(0, None))
