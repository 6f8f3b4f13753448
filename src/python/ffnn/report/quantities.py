"""Plots of how far off a regression is."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, MaxNLocator
from numpy.typing import NDArray

from ffnn.report.figures import COLOURS, FAINT, label

Target = dict[str, Any]  # one of sample.json's
Values = NDArray[np.float64]

NINETY_PERCENT = 1.6448536269514722  # deviations to each side of a normal distribution's mean
MOST_NAMED = 40
LOWEST_R2 = -1.0  # that the axis reaches, so that one failure does not flatten the rest
DOTS = {"linestyle": "", "marker": "o", "markersize": 3.5, "markeredgewidth": 0}


def series(target: Target, *names: str) -> Values:
    """[name][row], for the rows that have them all."""
    points = np.array([target[name] for name in names], float)
    return np.compress(np.isfinite(points).all(axis=0), points, axis=1)


def spans_decades(values: Values) -> bool:
    return bool(values.size and 0 < 1000 * values.min() < values.max()
                and 20 * np.median(values) < values.max())


def plot_predictions(axes: Axes, target: Target) -> None:
    points = series(target, "actual", "predicted")
    axes.plot(*points, color=COLOURS[0], alpha=0.5, **DOTS)
    if points.size:
        ends = [points.min(), points.max()]
        axes.plot(ends, ends, color=FAINT, linewidth=1, zorder=1)
    if spans_decades(points):
        axes.set(xscale="log", yscale="log")
    axes.set(xlabel="actual", ylabel="predicted")


def plot_residuals(axes: Axes, target: Target) -> None:
    """Against the prediction: against the actual value, even a perfect model's would slope."""
    actual, predicted = points = series(target, "actual", "predicted")
    as_ratio = spans_decades(points)
    axes.plot(predicted, actual / predicted if as_ratio else actual - predicted, color=COLOURS[0],
              alpha=0.5, gid="residuals-0", **DOTS)
    axes.axhline(1 if as_ratio else 0, color=FAINT, linewidth=1, zorder=1)
    if as_ratio:
        axes.set(xscale="log", yscale="log")
    axes.set(xlabel="predicted", ylabel=f"actual {'÷' if as_ratio else '−'} predicted")


def plot_intervals(axes: Axes, target: Target) -> None:
    """Each row's interval and actual value, less its prediction, so that they show however small
    the errors are. The narrowest come first."""
    points = series(target, "actual", "predicted", "deviation")
    actual, predicted, deviation = points[:, np.argsort(points[2], kind="stable")]
    places, reach = np.arange(len(actual)), NINETY_PERCENT * deviation
    residuals = actual - predicted
    missed = np.abs(residuals) > reach
    axes.fill_between(places, -reach, reach, step="mid", color=COLOURS[0], alpha=0.18, linewidth=0)
    for name, rows, shade in ("inside", ~missed, COLOURS[0]), ("outside", missed, COLOURS[1]):
        axes.plot(places[rows], residuals[rows], color=shade, gid=f"{name}-0", **DOTS, alpha=0.7,
                  label=f"{rows.sum()} {name}")
    axes.set(xlabel="rows, by the width of their interval", ylabel="actual − predicted", xticks=[])
    axes.legend(loc="best", handletextpad=0)


def nines(r2: Values) -> Values:
    return np.asarray(-np.log10(np.maximum(1 - r2, 1e-15)))


def plot_r2(axes: Axes, scores: dict[str, dict[str, Any]]) -> None:
    """In the targets' order. Where all are near 1, each further nine takes the same height."""
    r2 = np.array([one.get("r2") for one in scores.values()], float)
    places, are_close = np.arange(len(r2)), np.nanmin(r2) > 0.99
    heights = nines(r2) if are_close else np.maximum(r2, LOWEST_R2)
    for place, (rows, marker) in enumerate([(r2 >= LOWEST_R2, "o"), (r2 < LOWEST_R2, "v")]):
        axes.plot(places[rows], heights[rows], marker, color=COLOURS[place], gid=f"r2-{place}",
                  markersize=6 if len(r2) <= MOST_NAMED else 3)
    if are_close:
        axes.set_ylim(math.floor(np.nanmin(heights)) - 0.1, math.floor(np.nanmax(heights)) + 1.1)
        axes.yaxis.set_major_locator(MaxNLocator(6, integer=True))
        axes.yaxis.set_major_formatter(FuncFormatter(lambda count, _: "0." + "9" * round(count)))
    ticks = places[::-(-len(r2) // MOST_NAMED)]
    names = [label(name) for name in scores]
    axes.set_xticks(ticks)
    axes.set_xticklabels([names[tick] for tick in ticks], fontsize=9, rotation=40, ha="right")
    axes.set(xlim=(-1, len(r2)), ylabel="R²")
