"""Plots of metrics.csv against the epoch."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, LogLocator, NullLocator

from ffnn.report.figures import FAINT, colour
from ffnn.report.metrics import RISING
from ffnn.report.runs import Record, Run, column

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


def plot_records(axes: Axes, records: list[Record], name: str, shade: str, dashed: bool,
                 is_member: bool) -> None:
    values = np.array(column(records, name))
    axes.plot(column(records, "epoch"), np.where(np.isfinite(values), values, np.nan),
              "--" if dashed else "-", color=shade, linewidth=1.1 if dashed or is_member else None,
              alpha=0.65 if dashed or is_member else 1, gid=f"line-{len(axes.lines)}",
              marker="." if len(values) <= (1 if is_member else FEW_POINTS) else "")


def plot_run(axes: Axes, run: Run, name: str, place: int, dashed: bool) -> None:
    for records in run.histories.values():
        plot_records(axes, records, name, colour(place), dashed, run.has_folds)
    if name.startswith("val_") and name in run.best:
        axes.plot(run.best["epoch"], run.best[name], "o", color=colour(place), markersize=7,
                  markerfacecolor="white", markeredgewidth=1.8, zorder=3, gid=f"best-{place}")


def plot_recipes(axes: Axes, run: Run, columns: list[str]) -> None:
    """A colour for each recipe, as in their table."""
    places = {member["member"]: place for place, members in enumerate(run.recipes.values())
              for member in members}
    last = len(run.recipes)
    for number in sorted(run.histories, key=lambda number: -places.get(number, last)):
        for name in columns:
            plot_records(axes, run.histories[number], name,
                         colour(places[number]) if number in places else FAINT,
                         name != columns[0], True)


def plot(axes: Axes, runs: list[Run], columns: list[str]) -> None:
    """The first column is drawn in full lines and any other in dashes, the best run on top."""
    if len(runs) == 1 and runs[0].recipes:
        plot_recipes(axes, runs[0], columns)
    else:
        for place, run in reversed(list(enumerate(runs))):
            for name in columns:
                plot_run(axes, run, name, place, name != columns[0])
    choose_scale(axes, columns)
    for place, run in enumerate(runs):
        for i, step in enumerate(run.resumes):
            axes.axvline(run.epoch_of(step), color=colour(place) if runs[1:] else FAINT,
                         linestyle=":", linewidth=1.2, gid=f"resume-{place}-{i}")
    axes.locator_params("x", integer=True)
    axes.set(xlabel="epoch", xlim=(0, None))
